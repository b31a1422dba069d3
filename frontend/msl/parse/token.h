// The tokens of MSL, and the two stages that make them: the lexer and the preprocessor.
#pragma once

#include "base/vector.h"
#include "frontend/msl/library/library.h"

// X(name, spelling). Kin stand together, since the parser tests ranges of them.
// clang-format off
#define MSL_PUNCTUATORS(X) \
    X(OPEN, "(") X(CLOSE, ")") X(OPEN_BRACKET, "[") X(CLOSE_BRACKET, "]") X(OPEN_BRACE, "{") X(CLOSE_BRACE, "}") \
    X(SEMICOLON, ";") X(COMMA, ",") X(DOT, ".") X(ARROW, "->") X(ELLIPSIS, "...") X(SCOPE, "::") X(COLON, ":") \
    X(QUESTION, "?") X(HASH, "#") X(PASTE, "##") X(TILDE, "~") X(NOT, "!") X(INCREMENT, "++") X(DECREMENT, "--") \
    X(LOGICAL_OR, "||") X(LOGICAL_AND, "&&") X(EQUAL, "==") X(NOT_EQUAL, "!=") X(LESS, "<") X(GREATER, ">") \
    X(LESS_EQUAL, "<=") X(GREATER_EQUAL, ">=") X(PLUS, "+") X(MINUS, "-") X(STAR, "*") X(SLASH, "/") X(PERCENT, "%") \
    X(AMPERSAND, "&") X(BAR, "|") X(CARET, "^") X(SHIFT_LEFT, "<<") X(SHIFT_RIGHT, ">>") X(PLUS_ASSIGN, "+=") \
    X(MINUS_ASSIGN, "-=") X(STAR_ASSIGN, "*=") X(SLASH_ASSIGN, "/=") X(PERCENT_ASSIGN, "%=") \
    X(AMPERSAND_ASSIGN, "&=") X(BAR_ASSIGN, "|=") X(CARET_ASSIGN, "^=") X(SHIFT_LEFT_ASSIGN, "<<=") \
    X(SHIFT_RIGHT_ASSIGN, ">>=") X(ASSIGN, "=")
// clang-format on

// clang-format off
#define MSL_KEYWORDS(X) \
    X(CONST, "const") X(VOLATILE, "volatile") X(THREAD, "thread") X(DEVICE, "device") X(CONSTANT, "constant") \
    X(THREADGROUP, "threadgroup") X(IMAGEBLOCK, "threadgroup_imageblock") X(RAY_DATA, "ray_data") \
    X(OBJECT_DATA, "object_data") X(RESTRICT, "__restrict") X(STATIC, "static") X(INLINE, "inline") \
    X(CONSTEXPR, "constexpr") X(EXPLICIT, "explicit") X(TYPEDEF, "typedef") X(KERNEL, "kernel") X(VERTEX, "vertex") \
    X(FRAGMENT, "fragment") X(ATTRIBUTE, "__attribute__") X(ALIGNAS, "alignas") X(TYPENAME, "typename") \
    X(STRUCT, "struct") X(CLASS, "class") X(ENUM, "enum") X(UNSIGNED, "unsigned") X(SIGNED, "signed") \
    X(AUTO, "auto") X(DECLTYPE, "decltype") X(TEMPLATE, "template") X(USING, "using") X(NAMESPACE, "namespace") \
    X(OPERATOR, "operator") X(STATIC_ASSERT, "static_assert") X(PUBLIC, "public") X(PRIVATE, "private") X(IF, "if") \
    X(ELSE, "else") X(FOR, "for") X(WHILE, "while") X(DO, "do") X(SWITCH, "switch") X(CASE, "case") \
    X(DEFAULT, "default") X(BREAK, "break") X(CONTINUE, "continue") X(RETURN, "return") X(TRUE, "true") \
    X(FALSE, "false") X(NULLPTR, "nullptr") X(THIS, "this") X(SIZEOF, "sizeof") X(STATIC_CAST, "static_cast") \
    X(REINTERPRET_CAST, "reinterpret_cast") X(CONST_CAST, "const_cast")
// clang-format on

typedef enum {
    TOKEN_END,
    TOKEN_IDENTIFIER,
    TOKEN_NUMBER,
    TOKEN_STRING,   // or a character literal
    TOKEN_STRAY,    // a byte that starts no token
    TOKEN_RESERVED, // a keyword of C++ or Metal that the parser does not read
#define X(name, spelling) TOKEN_##name,
    MSL_PUNCTUATORS(X) MSL_KEYWORDS(X)
#undef X
        TOKEN_KIND_COUNT
} TokenKind;

typedef struct Msl Msl;
typedef struct Macro Macro;
typedef struct Symbol Symbol;
typedef struct Name Name;

// An identifier or a keyword. Equal spellings share one.
struct Name {
    const char *text;
    Name *next; // in its hash bucket
    uint32_t length, hash;
    TokenKind kind;
    Macro *macro;
    const MetalName *library; // NULL until msl_library_name() is asked
    // For the parser: a Category in the present scope, and what any struct has made of the name.
    uint8_t category;
    bool is_member, is_member_type, is_member_template;
    // For sema.
    Symbol *symbol;        // the innermost declaration
    const Symbol *expired; // the last declaration whose scope has ended
};

// What a pragma says of contraction. The safe math mode, like `contract(on)`, allows it within a statement.
typedef enum { FLOAT_MODE_FAST, FLOAT_MODE_SAFE, FLOAT_MODE_EXACT } FloatMode;

typedef struct {
    union {
        Name *name;       // of an identifier or a keyword
        const char *text; // of any other token
    };
    uint32_t line, column; // of a macro's tokens: where it was used
    uint16_t length;
    uint8_t kind;
    bool is_word : 1;
    bool starts_line : 1;
    bool follows_space : 1;
    bool painted : 1; // names a macro that was being expanded, and so never expands
    uint8_t float_mode : 2;
} Token;

typedef Vector(Token) Tokens;

Name *msl_intern(Msl *msl, const char *text, uint32_t length);
void msl_intern_keywords(Msl *msl);
// An empty vector whose room, unlike that of others, is not zeroed.
Tokens msl_room_for_tokens(Msl *msl, uint32_t count);
// Ends with TOKEN_END.
Tokens msl_lex(Msl *msl, const char *text);
// Likewise, and one more comes before the first token. `>>` comes out as two `>`, the second with no space before it,
// since it may close two templates.
const Token *msl_preprocess(Msl *msl, Tokens source);
// The value of an integer literal, and the suffix that follows it. False for any other number, or past 64 bits.
bool msl_read_integer(const Token *token, uint64_t *value, const char **suffix);
// The condition of an #if, with its macros expanded. It ends with TOKEN_END.
bool msl_evaluate_condition(Msl *msl, const Token *tokens);
// A binary operator on signed numbers. False for a division that has no value.
bool msl_apply_operator(TokenKind operation, int64_t a, int64_t b, int64_t *result);
// How tightly a binary operator binds, from 1 for `||`; 0 for any other token.
uint32_t msl_precedence(TokenKind kind);
const char *msl_token_text(Msl *msl, const Token *token);
const char *msl_kind_spelling(TokenKind kind);
// The name under which an operator is declared; `[` and `(` stand for the pairs, and TOKEN_END for a conversion.
Name *msl_operator_name(Msl *msl, TokenKind operation);
// Never NULL.
const MetalName *msl_library_name(Msl *msl, Name *name);

static inline bool msl_spells(const Token *token, const char *word) {
    return token->is_word && token->name->text[0] == word[0] && strcmp(token->name->text, word) == 0;
}
