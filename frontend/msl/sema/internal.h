// What the parts of sema share.
#pragma once

#include "frontend/msl/sema/sema.h"

struct Template {
    const Syntax *parameters;
    uint32_t count; // with a pack as one
    bool is_variadic;
    const Syntax *declaration;
    Template *next; // the specializations of a struct
    Vector(Record *) instances;
};

typedef enum {
    SYMBOL_VARIABLE,
    SYMBOL_CONSTANT, // an enumerator, a static member, or a template's number
    SYMBOL_FIELD,
    SYMBOL_FUNCTION,
    SYMBOL_NUMBER_PARAMETER, // in a pattern
    SYMBOL_UNSUPPORTED,      // a variable whose declaration is
    SYMBOL_TYPE,
    SYMBOL_TEMPLATE,     // of a struct or an alias
    SYMBOL_TEXTURE_FORM, // a parameter that is a template; its `type` is a texture of that form, or the parameter
    SYMBOL_PACK,
    SYMBOL_LIBRARY, // made by a using-declaration
} SymbolKind;

typedef struct Frame Frame;

struct Symbol {
    SymbolKind kind;
    uint32_t scope;
    Name *name;
    const Token *at;
    Symbol *shadowed; // of the same name
    Symbol *previous; // declared before it
    const Frame *frame;
    bool is_pending; // a variable whose initializer is being checked
    union {
        Declaration *variable;
        const Expression *constant;
        uint32_t index; // of a field; of a parameter, plus 1
        Function *functions;
        const Problem *problem;
        QualifiedType type;
        Template *template;
        Vector(Symbol) pack;
    };
};

typedef struct Switch Switch;

// Where names are looked up: a function's body, a struct's body, a template's head, or the file.
struct Frame {
    Frame *caller;
    Symbol *outer; // the newest symbol when it began
    uint32_t scope;
    uint32_t pack_index; // plus 1, in an expansion
    Record *record;
    Function *function;
    const Token *horizon; // what the file declares after this token is not seen; NULL for no limit
    bool is_pattern;      // template parameters stand for themselves
    bool is_unevaluated;  // in sizeof or decltype
    bool is_alias;        // the head of a template of a type
    uint32_t returns;
    Switch *labels;
};

struct Sema {
    Msl *msl;
    Arena *arena;
    Unit *unit;
    Frame *frame, *globals;
    Symbol *declared;                 // the newest symbol in scope
    Vector(const Syntax *) templates; // of functions and structs
    Vector(Record *) stage_types;
    const Problem *deferred_rejection;
    uint32_t macro_reads; // by constant expressions, of the dialect's free macros
    bool uses_metal;      // `using namespace metal`
    bool uses_unmodelled; // a namespace of the library whose names are not listed
};

typedef Vector(const Expression *) Expressions;

// ---- Scopes and names.

void sema_enter_frame(Sema *sema, Frame *frame, Record *record, Function *function);
void sema_leave_frame(Sema *sema);
Symbol *sema_enter_scope(Sema *sema);
void sema_leave_scope(Sema *sema, const Symbol *outer);
// In the struct whose body is being checked, or else in the innermost scope.
Symbol *sema_declare(Sema *sema, SymbolKind kind, Name *name, const Token *at);
Symbol *sema_add_member(Sema *sema, Record *record, SymbolKind kind, Name *name);
Symbol *sema_lookup(const Sema *sema, const Name *name);
// Only in the scope where sema_declare() would put it.
Symbol *sema_lookup_here(const Sema *sema, const Name *name);
Symbol *sema_lookup_member(const Record *record, const Name *name);
bool sema_is_in_template(const Sema *sema);
// msl_attempt(), which also leaves the frames and scopes that a problem cut short.
const Problem *sema_attempt(Sema *sema, uint32_t catches, void (*action)(void *, void *), void *data);

// What a name refers to: a type, or else a symbol, or else something of the library's.
typedef struct {
    QualifiedType type;
    const Symbol *symbol;
    MetalName library;
    bool is_visible;    // a function of the library that is found without the help of its arguments
    bool is_float_only; // in fast:: or precise::
} Entity;

Entity sema_resolve(Sema *sema, const Syntax *name);
_Noreturn void sema_undeclared(Sema *sema, const Syntax *name);
void sema_using(Sema *sema, const Syntax *declaration);

// ---- Types and declarations.

QualifiedType sema_type(Sema *sema, const Syntax *syntax);
// Its name, type and attributes.
Declaration sema_declarator(Sema *sema, const Syntax *syntax);
// Instantiates it if need be; ill-formed if it has no definition.
Record *sema_complete(Sema *sema, const Type *type);
// Likewise for any type, with its elements.
void sema_require_complete(Sema *sema, const Type *type);
void sema_check_access(Sema *sema, const Record *record, const Syntax *member);
// Whether it is a class of the library whose default constructor gives it a value.
bool sema_has_library_defaults(const Type *type);
// Of the parts of an aggregate, which are never constructed one by one.
void sema_require_no_default_constructor(Sema *sema, const Type *type);
// Before a copy byte for byte: unsupported if C++ would call a function for the value or for a part of it.
void sema_require_plain_copy(Sema *sema, const Type *type, bool is_assignment);
// Unsupported for a type of which only the name is known, or a pointer to one.
void sema_require_modelled(Sema *sema, const Type *type);
Record *sema_new_record(Sema *sema, const char *name);
void sema_struct(Sema *sema, const Syntax *syntax);
void sema_struct_body(Sema *sema, Record *record, const Syntax *syntax);
void sema_enum(Sema *sema, const Syntax *syntax);
void sema_member(Sema *sema, const Syntax *syntax);
// In the file, a struct or a function. Returns the statement that a variable needs, or NULL.
Statement *sema_declaration(Sema *sema, const Syntax *syntax);
// What a variable or a parameter of that type starts as.
const Expression *sema_initialize(Sema *sema, const Type *type, const Expression *value, const char *construct);
Statement *sema_statement_node(Sema *sema, StatementKind kind, const Token *at);
Statement *sema_unsupported_statement(Sema *sema, const Problem *problem);
// A broken rule, or with no `rule` something unsupported, that counts only if no other rule is broken.
void sema_defer(Sema *sema, const char *rule, const char *construct, const char *message);

// `template` may be NULL.
void sema_function(Sema *sema, const Syntax *syntax, Template *template);
void sema_signature(Sema *sema, Function *function);
bool sema_same_parameters(const Function *a, const Function *b);
// NULL if it has none.
const Syntax *sema_default_argument(const Function *function, uint32_t index);
void sema_enter_function(Sema *sema, Frame *frame, Function *function);
void sema_check_body(Sema *sema, Function *function);
// The statements of a block, in the scope that is open.
Statement *sema_block(Sema *sema, const Syntax *block);

// ---- Templates.

void sema_template(Sema *sema, const Syntax *syntax);
// All of a template at file scope that does not depend on its parameters.
void sema_check_template(Sema *sema, const Syntax *template);
TemplateArguments sema_template_arguments(Sema *sema, const Syntax *arguments);
// An array's bound or a template's argument.
TemplateArgument sema_number_argument(Sema *sema, const Syntax *syntax);
// How many items the packs that a pattern names make of it.
uint32_t sema_pack_size(Sema *sema, const Syntax *pattern);
bool sema_is_dependent(const TemplateArgument *argument);
bool sema_same_argument(const TemplateArgument *a, const TemplateArgument *b);
// Whether `whole` starts with `start`.
bool sema_arguments_start_with(const TemplateArguments *whole, const TemplateArguments *start);
// Declares them in the current frame, and returns them with the defaults for those that are not known.
TemplateArguments sema_declare_arguments(Sema *sema, const Template *template, TemplateArguments arguments);
QualifiedType sema_template_type(Sema *sema, Template *template, const Syntax *name);
// `name` is a SYMBOL_TEXTURE_FORM with its arguments, and `form` is the symbol's type.
const Type *sema_texture_of_form(Sema *sema, const Type *form, const Syntax *name);
const Type *sema_library_template(Sema *sema, const MetalName *found, const Syntax *name);
void sema_instantiate_record(Sema *sema, Record *record);

typedef struct {
    Function *overloads;
    const Expression *self;         // or NULL
    const TemplateArguments *given; // or NULL
    const Expression **arguments;
    uint32_t count;
    bool is_conversion; // and so its argument may not go through another
    const Type *result; // that a conversion function is to make
} Call;

// NULL if the arguments cannot be deduced or substituted.
Function *sema_instantiate_function(Sema *sema, Function *function, const Call *call);
// For two instances.
bool sema_is_more_specialized(Sema *sema, const Function *a, const Function *b);

// ---- Expressions. What these make points at `msl->at`.

Expression *sema_node(Sema *sema, ExpressionKind kind, const Type *type, const Expression *left);
Expression *sema_constant(Sema *sema, const Type *type, uint64_t bits);
// An lvalue if the type is a reference.
Expression *sema_typed_node(Sema *sema, ExpressionKind kind, const Type *type);
const Expression *sema_expression(Sema *sema, const Syntax *syntax);
// With packs expanded.
Expressions sema_arguments(Sema *sema, const Syntax *arguments);
const Expression *sema_unevaluated(Sema *sema, const Syntax *syntax);
// `*this`, or NULL outside a member function.
const Expression *sema_self(Sema *sema);
const Expression *sema_field(Sema *sema, const Expression *object, uint32_t index);
const Expression *sema_dereference(Sema *sema, const Expression *pointer);
const Expression *sema_address(Sema *sema, const Expression *value);
const Expression *sema_index(Sema *sema, const Expression *index);
const Expression *sema_call_expression(Sema *sema, const Syntax *syntax);
// `object.name` or `object->name`, unless it is called.
const Expression *sema_select(Sema *sema, const Expression *object, const Syntax *member);

const Expression *sema_unary(Sema *sema, TokenKind operation, const Expression *operand);
// Also the assignments.
const Expression *sema_binary(Sema *sema, TokenKind operation, const Expression *left, const Expression *right);
const Expression *sema_increment(Sema *sema, TokenKind operation, const Expression *place, bool is_prefix);
const Expression *sema_conditional(Sema *sema, const Expression *test, const Expression *yes, const Expression *no);

typedef enum { IS_CONSTANT, MAY_BE_CONSTANT, NEVER_CONSTANT } Constness;

// Of an integer, a bool or an enum.
Constness sema_evaluate(Sema *sema, const Expression *expression, int64_t *value);
int64_t sema_constant_expression(Sema *sema, const Syntax *syntax);
// Whether an integer type has that value of the type `from`.
bool sema_scalar_holds(Scalar scalar, Scalar from, int64_t value);
int64_t sema_constant_value(Sema *sema, const Expression *expression);

// How well a value suits a parameter; less is better.
typedef enum { RANK_EXACT, RANK_QUALIFIED, RANK_PROMOTION, RANK_CONVERSION, RANK_SPLAT, RANK_USER, RANK_NONE } Rank;
typedef enum { CAST_C, CAST_STATIC, CAST_REINTERPRET, CAST_CONST } CastKind;

Rank sema_rank(Sema *sema, const Expression *value, const Type *to);
// Before a struct is copied from or to this place.
void sema_require_copyable(Msl *msl, const Expression *place);
// The rvalue, with packed vectors unpacked. Arrays and structs come back as they are.
const Expression *sema_load(Sema *sema, const Expression *value);
// An array becomes a pointer to its first element; anything else is loaded.
const Expression *sema_decay(Sema *sema, const Expression *value);
// An rvalue as another type, with no checks.
const Expression *sema_coerce(Sema *sema, const Expression *value, const Type *to);
// The implicit conversion; ill-formed if there is none. `construct` ends the fault key and says where it happens.
const Expression *sema_convert(Sema *sema, const Expression *value, const Type *to, const char *construct);
// An lvalue.
const Expression *sema_bind_reference(Sema *sema, const Expression *value, const Type *reference,
                                      const char *construct);
const Expression *sema_condition(Sema *sema, const Expression *value);
const Expression *sema_cast(Sema *sema, const Expression *value, const Type *to, CastKind kind);
const Expression *sema_as_type(Sema *sema, const Expression *value, const Type *to);

// `type(arguments)`.
// False if the struct is copied byte for byte.
bool sema_copy_by_constructor(Sema *sema, const Expression *value, const Expression **result);
const Expression *sema_construct(Sema *sema, const Type *type, const Expression **arguments, uint32_t count);
const Expression *sema_construct_from_list(Sema *sema, const Type *type, const Expression *list);
// Whether a constructor or a conversion function makes the type of the value; `result` may be NULL.
bool sema_convert_by_function(Sema *sema, const Expression *value, const Type *to, bool is_explicit,
                              const Expression **result);

// ---- Calls.

typedef struct {
    Function *function;
    Rank *ranks; // of the arguments, and then of the object
} Candidate;

// Fills in the ranks.
bool sema_is_viable(Sema *sema, const Call *call, Candidate *candidate);
// The best overload; it has no function if none is viable.
Candidate sema_choose(Sema *sema, const Call *call);
const Expression *sema_invoke(Sema *sema, Function *function, const Call *call);
_Noreturn void sema_reject_call(Sema *sema, const Call *call);
// A struct's overloaded operator, or NULL if there is none that fits. `right` may be NULL.
const Expression *sema_call_operator(Sema *sema, TokenKind operation, const Expression *left, const Expression *right);

typedef struct {
    const MetalFunction *function;
    const char *name;
    bool is_float_only;
    const Expression **arguments;
    uint32_t count;
    Rank ranks[MOST_LIBRARY_PARAMETERS]; // of the overload that is chosen, for FAMILY_MATH
} LibraryCall;

Availability sema_availability(const LibraryCall *call);
void sema_require_available(Msl *msl, const LibraryCall *call);
const Expression *sema_library_call(Sema *sema, LibraryCall *call);
const Expression *sema_atomic_call(Sema *sema, const LibraryCall *call);
const Expression *sema_texture_call(Sema *sema, const Expression *texture, const LibraryCall *call);
// With room for `count` items.
Expression *sema_library_node(Sema *sema, const LibraryCall *call, const Type *type, uint32_t count);
