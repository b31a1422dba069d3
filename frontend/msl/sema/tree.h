// The typed tree that sema makes. Every name is resolved, every template instantiated, and every load and conversion
// is a node of its own. What cannot be typed because it is not modelled is a STATEMENT_UNSUPPORTED.
#pragma once

#include "frontend/msl/parse/syntax.h"
#include "ir/shape.h"

typedef struct Expression Expression;
typedef struct Statement Statement;
typedef struct Function Function;
typedef struct Template Template;

// `[[name]]` or `[[name(argument)]]`.
typedef struct {
    const Token *name;
    const Token *argument; // the first token, or NULL
    bool has_number;       // the argument is this constant
    uint32_t number;
} Attribute;

typedef Vector(Attribute) Attributes;

// A variable, a parameter or a member.
typedef struct {
    const Token *at;
    Name *name; // or NULL
    const Type *type;
    uint32_t qualifiers;
    Attributes attributes;
    const Syntax *syntax;
    uint32_t number;               // of a variable or a parameter, among all in the unit
    const Expression *initializer; // of a variable, or NULL; an lvalue for a reference
    const Type *viewed_as;         // of a `void*`: the struct that it is first cast to point to
    uint32_t offset;               // of a member
    bool is_padding;               // likewise: bytes that a translator put between the real members
} Declaration;

typedef Vector(Declaration) Declarations;

// A type, or else a number.
typedef struct {
    QualifiedType type;
    int64_t number;
    const Type *number_type; // NULL if it was deduced
    uint8_t parameter;       // in a pattern: the number, plus 1, of the parameter that stands here
    bool dependent;          // in a pattern: a number from which nothing is deduced
    bool known;
} TemplateArgument;

// Those of a pack come last.
typedef Vector(TemplateArgument) TemplateArguments;

typedef enum { RECORD_DECLARED, RECORD_OPEN, RECORD_COMPLETE } RecordState;

// The classes and enums of library_object.c.
typedef enum {
    LIBRARY_NONE,
    LIBRARY_RAY,
    LIBRARY_SETTINGS, // intersection_params
    LIBRARY_QUERY,
    LIBRARY_STRUCTURE,
    LIBRARY_HALF_MATRIX,
    LIBRARY_FLOAT_MATRIX,
    LIBRARY_FIRST_ENUM,
    LIBRARY_OBJECT_COUNT = LIBRARY_FIRST_ENUM + 5
} LibraryObject;

struct Record {
    LibraryObject library;
    Type *type;
    RecordState state;
    Declarations fields;
    Vector(Symbol *) members; // the fields too, and the template's parameters
    Function *constructors, *conversions;
    uint32_t size, alignment;
    bool has_unknown_layout;
    bool has_const_member, has_atomic_member; // at any depth
    bool has_own_copy, has_own_assignment;    // it or a part has a copy constructor, or an `operator=`, with a body
    Shape *shape;                             // once it was asked for
    uint8_t stage_type;                       // a StageType
    Template *template;
    TemplateArguments arguments;
};

struct Function {
    Name *name;
    const Token *at;
    const Syntax *syntax;    // its definition, if it has one
    const Syntax *prototype; // its first declaration
    Function *next;          // overload
    Declarations parameters;
    QualifiedType result;
    Record *record;
    uint32_t self_qualifiers;
    TokenKind stage; // TOKEN_KERNEL, TOKEN_VERTEX, TOKEN_FRAGMENT, or 0
    bool is_checked;
    const Statement *body; // a block, which in a constructor starts with the members' initializers; or NULL
    bool returns_last;     // its only return is its last statement
    const Token *discard;  // a call of discard_fragment() in it or in what it calls
    Vector(Declaration *) threadgroup_variables;
    // A template, or one of its instances. An explicit specialization has only the arguments that it spells out.
    Template *template;
    TemplateArguments arguments;
    bool is_specialization;
    Function *pattern;
    Vector(Function *) instances;
};

// The comments name the members that each kind uses.
typedef enum {
    EXPRESSION_CONSTANT,   // bits
    EXPRESSION_ZERO,       // of any type
    EXPRESSION_UNSET,      // a value that was never written
    EXPRESSION_IS_DEFINED, // variable: a function constant
    // Places.
    EXPRESSION_VARIABLE,    // variable
    EXPRESSION_SELF,        // `*this`
    EXPRESSION_DEREFERENCE, // left
    EXPRESSION_FIELD,       // left, index
    EXPRESSION_ELEMENT,     // left, right: of an array, a matrix or a vector
    EXPRESSION_SWIZZLE,     // left, lanes
    EXPRESSION_COLUMNS,     // left: a matrix, as an array
    EXPRESSION_TEMPORARY,   // left, copied to memory of its own
    // Conversions of `left`.
    EXPRESSION_LOAD,
    EXPRESSION_ADDRESS, // also of an array's first element
    EXPRESSION_CONVERT, // lane by lane, by value; one lane fills all. Also of pointers, and to void.
    EXPRESSION_BITCAST,
    EXPRESSION_DIAGONAL, // a scalar, to a matrix
    // Operators. The operands of the first two have one type.
    EXPRESSION_UNARY,          // operation, left
    EXPRESSION_BINARY,         // operation, left, right
    EXPRESSION_MATRIX_PRODUCT, // left, right
    EXPRESSION_ADVANCE,        // operation, left (a pointer), right
    EXPRESSION_LOGICAL,        // operation, left, right, which may not be evaluated
    EXPRESSION_CONDITIONAL,    // left ? right : third
    EXPRESSION_COMMA,          // left, right
    EXPRESSION_ASSIGN,         // left, right
    EXPRESSION_UPDATE,         // left = third, after right is evaluated. It yields the old value if it is no lvalue.
    EXPRESSION_UPDATE_OPERAND, // in such a `third`; index: 0 for the old value of left, 1 for the value of right
    // Values made of `items`.
    EXPRESSION_LANES,     // the lanes of each, one after another
    EXPRESSION_AGGREGATE, // one for each of the first members or elements; any other, or a NULL, is zero
    EXPRESSION_CALL,      // function, left (the object, or NULL)
    EXPRESSION_CONSTRUCT, // function
    EXPRESSION_LIBRARY,   // library, left (a texture or an atomic's pointer, and then the items go by Operand)
    EXPRESSION_LIST,      // a braced list. Sema turns each into something else.
} ExpressionKind;

// Positions among the items of an atomic function or a texture's member. What a call lacks is NULL.
typedef enum {
    OPERAND_EXPECTED,
    OPERAND_VALUE,
    OPERAND_ORDER,
    OPERAND_FAILURE_ORDER,
    OPERAND_SAMPLER,
    OPERAND_COORDINATE,
    OPERAND_FACE,
    OPERAND_LAYER,
    OPERAND_LEVEL, // or the sample, of a multisampled texture
    OPERAND_REFERENCE,
    OPERAND_OPTION,
    OPERAND_SECOND_OPTION,
    OPERAND_OFFSET,
    OPERAND_COMPONENT,
    OPERAND_COUNT
} Operand;

struct Expression {
    uint8_t kind;
    uint8_t operation; // a TokenKind
    bool is_lvalue : 1;
    bool is_xvalue : 1;         // it lies in memory, as an lvalue does, and binds to references as an rvalue
    bool is_lane : 1;           // a lane or a swizzle of a vector: nothing may refer to it
    bool repeats_lanes : 1;     // a swizzle that cannot be written
    bool is_copy_of_lvalue : 1; // an rvalue here but not to C++: a choice of lvalues, or a variable in its initializer
    bool is_zero_literal : 1;   // and so a null pointer
    bool may_overflow : 1;      // signed arithmetic
    bool in_quad : 1;           // a quad_ function, rather than its simd_ twin
    uint8_t qualifiers;         // of the memory
    uint32_t count;             // of items
    const Type *type;
    const Token *at;
    const Expression *left, *right;
    union {
        const Expression *third;
        const Expression **items;
    };
    union {
        uint64_t bits;
        uint32_t index;
        uint8_t lanes[4];
        Declaration *variable;
        const Function *function;
        const MetalFunction *library;
        const Syntax *syntax; // of a list
    };
};

typedef enum {
    STATEMENT_BLOCK,       // body: a list
    STATEMENT_VARIABLE,    // variable
    STATEMENT_EXPRESSION,  // value
    STATEMENT_IF,          // value, body, otherwise
    STATEMENT_LOOP,        // value (or NULL), step (or NULL), body; a `do` tests after its body
    STATEMENT_SWITCH,      // value, body: a block in which the cases stand
    STATEMENT_CASE,        // number, unless it is `default`
    STATEMENT_JUMP,        // `break` or `continue`
    STATEMENT_RETURN,      // value, or NULL
    STATEMENT_UNSUPPORTED, // problem
} StatementKind;

struct Statement {
    StatementKind kind;
    const Token *at; // its first token, which tells `do`, `default` and `break` from their kin
    Statement *next;
    const Expression *value;
    Statement *body;
    union {
        Statement *otherwise;
        const Expression *step;
        const Declaration *variable;
        const Problem *problem;
        int64_t number;
    };
};

// A translation unit.
typedef struct {
    Statement *globals;           // a list of its variables
    Vector(Function *) functions; // those that are no templates, in order
    uint32_t variable_count;
    Words function_constants;   // their indices
    const Problem *unsupported; // the first construct that sema had to pass over, or NULL
    bool calls_rint, calls_round, takes_constant_address;
    bool calls_simd;                                   // a function of SIMD-groups, as against quad-groups
    const Type *library_objects[LIBRARY_OBJECT_COUNT]; // each is made when it is first named
} Unit;

// NULL if there is none.
const Attribute *msl_find_attribute(const Attributes *attributes, const char *name);
// Unsupported if it has none.
uint32_t msl_attribute_number(Msl *msl, const Attribute *attribute);

// A copy of `type` in the arena.
const Type *msl_new_type(Msl *msl, Type type);
const Type *msl_pointer_type(Msl *msl, const Type *element, uint32_t qualifiers);
const Type *msl_array_type(Msl *msl, const Type *element, uint32_t count);
// Unsupported for a type whose layout is not known.
uint32_t msl_size_of(Msl *msl, const Type *type);
uint32_t msl_alignment_of(Msl *msl, const Type *type);
// For messages.
const char *msl_type_text(Msl *msl, const Type *type);
