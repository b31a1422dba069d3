// The syntax tree of MSL. It says what was written: no name is resolved and nothing has a type.
#pragma once

#include "frontend/msl/parse/context.h"

// The comments name the members that each kind uses. A member in the plural is a list.
typedef enum {
    SYNTAX_NAME, // of anything: scope, name, arguments (a template's)
    // Types.
    SYNTAX_QUALIFIED, // type, qualifiers
    SYNTAX_POINTER,   // type, and the pointer's own qualifiers. `at` is the `*`, `&` or `&&`.
    SYNTAX_ARRAY,     // type, bound
    SYNTAX_INTEGER,   // spelled with `signed` or `unsigned`; `operation` is the Scalar
    SYNTAX_AUTO,
    SYNTAX_DECLTYPE, // operand
    // Expressions.
    SYNTAX_LITERAL,     // a number, a string, a character, `true`, `false`, `nullptr` or `this`
    SYNTAX_PREFIX,      // operation, operand
    SYNTAX_POSTFIX,     // likewise
    SYNTAX_BINARY,      // operation, left, right; also assignments and the comma
    SYNTAX_CONDITIONAL, // condition, body, otherwise
    SYNTAX_SUBSCRIPT,   // left, right
    SYNTAX_MEMBER,      // operand, name, arguments (a template's). `operation` is `.` or `->`.
    SYNTAX_CALL,        // operand (which may be a type), arguments
    SYNTAX_CAST,        // type, value. `operation` is the keyword, `(`, or `{` for `type{...}`.
    SYNTAX_SIZEOF,      // operand
    SYNTAX_PACK_SIZE,   // operand
    SYNTAX_LIST,        // arguments, in braces
    SYNTAX_ARGUMENTS,   // arguments, in parentheses after a variable or a member
    SYNTAX_DESIGNATOR,  // name, value
    SYNTAX_EXPANSION,   // operand, before `...`
    // Statements.
    SYNTAX_BLOCK,        // statements
    SYNTAX_DECLARATIONS, // statements
    SYNTAX_EXPRESSION,   // value, or none
    SYNTAX_IF,           // condition, body, otherwise
    SYNTAX_LOOP,         // setup, condition, step, body. `at` is the `for`, `while` or `do`.
    SYNTAX_SWITCH,       // condition, body
    SYNTAX_CASE,         // value, or none for `default`. Its statement is the next in the list.
    SYNTAX_JUMP,         // `break` or `continue`
    SYNTAX_RETURN,       // value, or none
    SYNTAX_PROBLEM,      // problem: what could not be read. Nothing follows it in its function.
    // Declarations.
    SYNTAX_VARIABLE,      // also a parameter, a member or an enumerator: name, type, value, attributes
    SYNTAX_ALIAS,         // name, type
    SYNTAX_FUNCTION,      // name, type (a signature), body, attributes, initializers. `operation` is the stage.
    SYNTAX_SIGNATURE,     // type (the result), parameters, qualifiers, pattern, free_names
    SYNTAX_STRUCT,        // name, members, attributes, pattern
    SYNTAX_ENUM,          // name, type, members
    SYNTAX_TEMPLATE,      // operand (the declaration), parameters: variables, with no type for a type
    SYNTAX_USING,         // operand: a name, or with IS_NAMESPACE a namespace
    SYNTAX_STATIC_ASSERT, // condition
    SYNTAX_ATTRIBUTE,     // value, if it is one that takes an expression. `at` is its name, or `alignas`.
} SyntaxKind;

enum {
    HAS_ARGUMENTS = 1 << 0, // `<...>`, even if empty
    HAS_BODY = 1 << 1,      // of a struct
    IS_GLOBAL = 1 << 2,     // `::name`
    IS_TYPE = 1 << 3,       // a name that the parser took for a type's
    IS_ELABORATED = 1 << 4, // `struct name`
    IS_NAMESPACE = 1 << 5,
    IS_PACK = 1 << 6,
    IS_TEMPLATE = 1 << 7, // a template's parameter that is a template; its `pattern` is its own head
    IS_CLASS = 1 << 8,    // `enum class`
    IS_STATIC = 1 << 9,
    IS_CONSTEXPR = 1 << 10,
    IS_EXPLICIT = 1 << 11,
    IS_TYPEDEF = 1 << 12,
    IS_CONSTRUCTOR = 1 << 13,
    IS_CONVERSION = 1 << 14,
    IS_DEFAULTED = 1 << 15,
    IS_PARENTHESIZED = 1 << 16,
    IS_PRIVATE = 1 << 17, // a member
};

typedef struct Syntax Syntax;

struct Syntax {
    uint8_t kind;
    uint8_t operation; // a TokenKind
    uint16_t qualifiers;
    uint32_t flags;
    const Token *at;
    Syntax *next; // in a list
    union {
        Name *name;
        const Problem *problem; // also of a SYNTAX_BLOCK that is a function's body and holds a SYNTAX_PROBLEM
    };
    union {
        Syntax *children[4];
        struct {
            union {
                Syntax *left, *operand, *scope, *type, *condition;
            };
            union {
                Syntax *right, *arguments, *value, *bound, *body, *statements, *members, *parameters;
            };
            union {
                // `free_names` are those in the body that neither a scope nor the library had when it was read.
                Syntax *otherwise, *attributes, *step, *free_names;
            };
            union {
                Syntax *setup, *initializers, *pattern; // the last: a specialization's name, with its arguments
            };
        };
    };
};

static inline bool syntax_is_type(const Syntax *syntax) {
    return syntax->kind == SYNTAX_NAME ? syntax->flags & IS_TYPE : syntax->kind <= SYNTAX_DECLTYPE;
}

// The declarations of the text.
const Syntax *msl_parse(Msl *msl, const char *text);
