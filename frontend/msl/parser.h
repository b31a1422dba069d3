// What the parts of the parser share: symbols, structs, functions and templates. Each function that is named for a
// rule of the grammar reads it from `msl->token`.
#pragma once

#include "frontend/msl/context.h"

enum { MSL_MAX_TEMPLATE_PARAMETERS = 8 };

// A type, or else a number.
typedef struct {
    QualifiedType type;
    int64_t number;
    uint8_t parameter; // in a pattern: the number, plus 1, of the parameter that stands here
    bool dependent;    // in a pattern: a number from which nothing is deduced
    bool known;
} TemplateArgument;

typedef struct {
    TemplateArgument items[MSL_MAX_TEMPLATE_PARAMETERS];
    uint32_t count;
} TemplateArguments;

typedef struct {
    Name *name;            // or NULL
    const Token *type;     // of a number; NULL for a type parameter
    const Token *fallback; // the default argument, or NULL
} TemplateParameter;

typedef struct Template Template;

struct Template {
    TemplateParameter parameters[MSL_MAX_TEMPLATE_PARAMETERS];
    uint32_t count;
    bool is_variadic;
    const Name *name;
    const Token *body;    // a struct's opening brace (NULL if only declared), or an alias's type
    const Token *pattern; // of a struct's specialization: its `<`
    Template *next;       // the specializations of a struct
    Vector(Record *) instances;
};

// `[[name]]` or `[[name(argument)]]`.
typedef struct {
    const Token *name;
    const Token *argument; // or NULL
} Attribute;

typedef Vector(Attribute) Attributes;

// A variable, a parameter or a member, as declared.
typedef struct {
    const Token *at;
    Name *name; // or NULL
    const Type *type;
    uint32_t qualifiers;
    Attributes attributes;
    const Token *fallback; // a parameter's default argument
    uint32_t offset;       // of a member
    bool is_padding;       // likewise: bytes that a translator put between the real members
} Declaration;

typedef Vector(Declaration) Declarations;

typedef struct {
    QualifiedType type;
    TokenKind stage; // TOKEN_KERNEL, TOKEN_VERTEX, TOKEN_FRAGMENT, or 0
    bool is_typedef, is_static, is_explicit, is_constexpr;
    uint32_t alignment;
    Attributes attributes;
} Specifiers;

typedef enum { RECORD_DECLARED, RECORD_OPEN, RECORD_COMPLETE } RecordState;

struct Record {
    Type *type;
    RecordState state;
    Declarations fields;
    Vector(Symbol *) members; // the fields too, and the template's parameters
    Function *constructors, *conversions;
    uint32_t size, alignment;
    Shape *shape; // once it was asked for
    Template *template;
    const TemplateArguments *arguments;
};

struct Function {
    Name *name;
    Function *next; // overload
    const Token *at, *start;
    const Token *initializers; // a constructor's, after the colon
    const Token *body;         // NULL if only declared
    Declarations parameters;
    QualifiedType result;
    Record *record;
    uint32_t self_qualifiers;
    TokenKind stage;
    bool is_static, is_explicit, is_constructor, is_defaulted;
    bool returns_last; // its only return is its last statement
    bool was_read, is_running;
    // A template, or one of its instances if it has `arguments`. An explicit specialization has only those that
    // it spells out.
    Template *template;
    const TemplateArguments *arguments;
    bool is_specialization;
    Function *pattern;
    Vector(Function *) instances;
};

typedef enum {
    SYMBOL_VALUE,
    SYMBOL_FIELD,
    SYMBOL_FUNCTION,
    SYMBOL_TYPE,
    SYMBOL_STRUCT_TEMPLATE,
    SYMBOL_ALIAS_TEMPLATE,
    SYMBOL_NUMBER_PARAMETER, // in a pattern
} SymbolKind;

struct Symbol {
    SymbolKind kind;
    Name *name;
    const Token *at;
    Symbol *shadowed; // of the same name
    Symbol *previous; // declared before it
    const Frame *frame;
    uint32_t scope;
    bool is_pending;    // a variable whose initializer is being read: only its type is known
    IrValue is_defined; // of a function constant
    union {
        Value value;
        uint32_t index; // of a field or a parameter
        Function *functions;
        QualifiedType type;
        Template *template;
    };
};

typedef struct Switch Switch;

// Where names are looked up: a function that is being inlined, a struct's body, a template's head, or the file.
struct Frame {
    Frame *caller;
    const Token *resume; // in the caller
    bool greater_closes; // likewise
    Symbol *outer;       // the newest symbol when it began
    uint32_t scope;
    Record *record;
    const Token *horizon; // what the file declares after this token is not seen; NULL for no limit
    bool is_pattern;      // template parameters stand for themselves
    Function *function;
    Value self, result;
    IrBlock exit, break_target, continue_target;
    Switch *current_switch;
};

// ---- Tokens.

static inline bool msl_at(const Msl *msl, TokenKind kind) {
    return msl->token->kind == kind;
}

static inline bool msl_accept(Msl *msl, TokenKind kind) {
    if (msl->token->kind != kind)
        return false;
    msl->token++;
    return true;
}

static inline bool msl_spells(const Token *token, const char *word) {
    return token->is_word && token->name->text[0] == word[0] && strcmp(token->name->text, word) == 0;
}

// Ill-formed where no C++ could go on so, and otherwise unsupported.
_Noreturn void msl_unexpected(Msl *msl, const char *wanted);
// Always unsupported, but for the end of the text.
_Noreturn void msl_unreadable(Msl *msl, const char *what);
_Noreturn void msl_undeclared(Msl *msl, const Token *name);
_Noreturn void msl_undeclared_type(Msl *msl, const Token *name);
_Noreturn void msl_reject_keyword(Msl *msl, const Token *keyword);
void msl_expect(Msl *msl, TokenKind kind);
// The token after the bracket that matches the one at `open`.
const Token *msl_skip_brackets(Msl *msl, const Token *open);
// The first comma, closing bracket, `>`, `=` or semicolon that is not inside brackets or angles.
const Token *msl_skip_argument(Msl *msl, const Token *token);

// ---- Scopes.

// Reading goes on at `start`, and comes back when the frame is left.
void msl_enter_frame(Msl *msl, Frame *frame, Record *record, const Token *start);
void msl_leave_frame(Msl *msl);
Symbol *msl_enter_scope(Msl *msl);
void msl_leave_scope(Msl *msl, const Symbol *outer);
// In the struct whose body is being read, or else in the innermost scope.
Symbol *msl_declare(Msl *msl, SymbolKind kind, Name *name, const Token *at);
Symbol *msl_add_member(Msl *msl, Record *record, SymbolKind kind, Name *name);
Symbol *msl_lookup(const Msl *msl, const Name *name);
// Only in the scope where msl_declare() would put it.
Symbol *msl_lookup_here(const Msl *msl, const Name *name);
Symbol *msl_lookup_member(const Record *record, const Name *name);
void msl_begin_unreached(Msl *msl);
void msl_end_unreached(Msl *msl);
// Runs `action`. False, with the parser as it was, if it gives up in the way that `handler` catches.
bool msl_attempt(Msl *msl, jmp_buf **handler, void (*action)(Msl *, void *), void *data);

// ---- Types and declarations.

// Skips `metal::` and `::`.
const Token *msl_skip_namespace(const Token *token);
// Reads nothing, and returns false, unless a type is named here.
bool msl_type_name(Msl *msl, QualifiedType *type);
// Whether a declaration, or a type in a cast, starts here.
bool msl_at_type(Msl *msl);
void msl_attributes(Msl *msl, Attributes *attributes);
const Attribute *msl_find_attribute(const Attributes *attributes, const char *name);
uint32_t msl_attribute_number(Msl *msl, const Attribute *attribute);
// What comes before a type's name, or after it.
void msl_modifiers(Msl *msl, Specifiers *specifiers);
Specifiers msl_specifiers(Msl *msl);
// Stops before a function's parameters.
Declaration msl_declarator(Msl *msl, const Specifiers *specifiers);
QualifiedType msl_type_id(Msl *msl);
// The name under which an operator is declared; `[` and `(` stand for the pairs, and TOKEN_END for a conversion.
Name *msl_operator_name(Msl *msl, TokenKind operation);
// From the keyword `operator`. Of a conversion function it reads no more than that.
Name *msl_operator_declarator(Msl *msl);

// In the file, a struct or a function.
void msl_declaration(Msl *msl);
// With the head of its template, if it has one, already read.
void msl_function_declaration(Msl *msl, Template *template);
bool msl_same_parameters(const Function *a, const Function *b);
// Whether a constructor or a conversion function is declared here.
bool msl_at_special_member(Msl *msl);
// Reads the function at `function->start` up to its body.
void msl_signature(Msl *msl, Function *function);
// Gives a variable or a parameter its storage and its value; `initial` may be NULL.
Value msl_variable(Msl *msl, const Declaration *declaration, const Value *initial, const char *construct);
const Type *msl_struct_specifier(Msl *msl);
void msl_struct_template(Msl *msl, Template *template);
const Type *msl_enum_specifier(Msl *msl);
Record *msl_new_record(Msl *msl, const char *name);
void msl_struct_body(Msl *msl, Record *record);
void msl_add_field(Msl *msl, Declaration field, uint32_t alignment);
// Instantiates it if need be; ill-formed if it has no definition.
Record *msl_complete(Msl *msl, const Type *type);

// ---- Templates.

Template *msl_template_head(Msl *msl);
void msl_template_arguments(Msl *msl, TemplateArguments *arguments);
// An array's bound or a template's argument.
TemplateArgument msl_number_argument(Msl *msl, bool greater_closes);
void msl_declare_arguments(Msl *msl, const Template *template, const TemplateArguments *arguments);
QualifiedType msl_template_type(Msl *msl, const Symbol *symbol);
void msl_instantiate_record(Msl *msl, Record *record);
// NULL if the arguments cannot be deduced or substituted.
Function *msl_instantiate_function(Msl *msl, Function *function, const TemplateArguments *given, const Value *arguments,
                                   uint32_t count);
// For two instances.
bool msl_is_more_specialized(const Function *a, const Function *b);
bool msl_same_arguments(const TemplateArguments *a, const TemplateArguments *b, uint32_t count);

// ---- The library's types and constants.

// Fills in `library_type` and `library_template`.
void msl_classify(Msl *msl, Name *name);
const Type *msl_library_template(Msl *msl, const Name *name, const TemplateArguments *arguments);
// `scope` is an enum, or NULL.
bool msl_library_constant(Msl *msl, const Type *scope, const Name *name, Value *value);

// ---- Expressions, calls and statements.

typedef Vector(Value) Values;

Value msl_expression(Msl *msl);
// An assignment expression or a braced list.
Value msl_initializer(Msl *msl);
// A name, with its call or its construction if one follows.
Value msl_name_expression(Msl *msl);
// After `.` or `->`.
Value msl_member_expression(Msl *msl, const Value *object);
int64_t msl_constant_expression(Msl *msl);
// From the opening parenthesis.
Values msl_arguments(Msl *msl);

Value msl_unary(Msl *msl, TokenKind operation, const Value *operand);
Value msl_binary(Msl *msl, TokenKind operation, const Value *left, const Value *right);
// The type of `c ? a : b`.
const Type *msl_common_type(Msl *msl, const Value *a, const Value *b);

// `type(arguments)`.
Value msl_construct(Msl *msl, const Type *type, const Value *arguments, uint32_t count);
Value msl_construct_from_list(Msl *msl, const Type *type, const Value *list);
// A value that a constructor or a conversion function makes of the other; with no `result`, only whether one does.
bool msl_convert_by_function(Msl *msl, const Value *value, const Type *to, bool is_explicit, Value *result);

typedef struct {
    Function *overloads;
    const Value *self;              // or NULL
    const TemplateArguments *given; // or NULL
    const Value *arguments;
    uint32_t count;
    bool is_conversion; // and so its argument may not go through another
} Call;

// The best overload, or NULL if none is viable. `worst` (which may be NULL) receives its worst rank.
Function *msl_resolve(Msl *msl, const Call *call, Rank *worst);
Value msl_invoke(Msl *msl, Function *function, const Call *call);
// Both of those; ill-formed if no overload is viable.
Value msl_call(Msl *msl, const Call *call);
// Inlines the body, given a variable for each parameter.
Value msl_run(Msl *msl, Function *function, const Value *self, const Value *parameters);
// Checks a function that nobody calls.
void msl_check_function(Msl *msl, Function *function);
// Checks a template that nobody has used, as far as its arguments do not matter.
void msl_check_template(Msl *msl, Function *function);
// A struct's overloaded operator; false if there is none that fits.
bool msl_call_operator(Msl *msl, TokenKind operation, const Value *left, const Value *right, Value *result);

// From the opening brace, in the scope of the parameters.
void msl_function_body(Msl *msl);
