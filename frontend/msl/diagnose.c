// Giving up, and the border between `ill-formed` and `unsupported`: a name or a form is rejected only when no Metal
// library and no C++ could make it right.
#include "frontend/infer/names.h"
#include "frontend/msl/bind.h"

#include "base/text.h"

#include <ctype.h>

// The rules that C++ checks in a template before it knows the arguments. A call's name may be found later.
static bool holds_for_any_arguments(const Msl *msl, const char *rule) {
    return !strcmp(rule, "syntax") || !strcmp(rule, "jump") ||
           (!strcmp(rule, "undeclared") && msl->at->kind == TOKEN_IDENTIFIER && msl->at[1].kind != TOKEN_OPEN);
}

void msl_reject(Msl *msl, const char *rule, const char *construct, const char *format, ...) {
    if (msl->on_rejection)
        longjmp(*msl->on_rejection, 1);
    if (msl->is_trial && !holds_for_any_arguments(msl, rule))
        longjmp(*msl->on_unsupported, 1);
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(msl->arena, format, arguments);
    va_end(arguments);
    diagnostics_reject(msl->diagnostics, rule, construct, msl->at->line, msl->at->column, "%s", message);
}

void msl_unsupported(Msl *msl, const char *format, ...) {
    if (msl->on_unsupported)
        longjmp(*msl->on_unsupported, 1);
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(msl->arena, format, arguments);
    va_end(arguments);
    msl->diagnostics->result->line = msl->at->line;
    msl->diagnostics->result->column = msl->at->column;
    diagnostics_stop(msl->diagnostics, VERDICT_UNSUPPORTED, "MSL: %s", message);
}

void msl_over_limit(Msl *msl, const char *what) {
    diagnostics_stop(msl->diagnostics, VERDICT_UNKNOWN, "the MSL is past the limit on %s", what);
}

void msl_note(Msl *msl, const char *name, const char *message) {
    if (!msl->unreached)
        diagnostics_note(msl->diagnostics, name, msl->at->line, message);
}

void msl_assume(Msl *msl, const char *fact) {
    if (!msl->on_rejection)
        diagnostics_assume(msl->diagnostics, fact);
}

void msl_note_write(Msl *msl, uint32_t qualifiers) {
    if (msl->discard_is_read && (qualifiers & SPACE_DEVICE))
        msl_note(msl, "unguarded-write-after-discard",
                 "a write follows discard_fragment(), and some GPUs run on and carry it out");
}

void msl_require_version(Msl *msl, uint32_t version, const char *feature) {
    if (msl->version < version && msl->target->version.basis == BASIS_STATED)
        msl_reject(msl, "version", feature, "%s: MSL %u.%u is needed, and this is MSL %u.%u", feature, version / 10000,
                   version / 100 % 100, msl->version / 10000, msl->version / 100 % 100);
}

void msl_unreadable(Msl *msl, const char *what) {
    msl->at = msl->token;
    if (msl_at(msl, TOKEN_END))
        msl_reject(msl, "syntax", "early end", "the text ends in the middle of %s", what);
    if (msl_spells(msl->token, "double"))
        msl_reject(msl, "not-a-type", "double", "MSL has no `double`");
    if (msl_at(msl, TOKEN_RESERVED))
        msl_unsupported(msl, "the keyword `%s`", msl->token->name->text);
    msl_unsupported(msl, "this form of %s", what);
}

static bool ends_with(const char *text, const char *end) {
    size_t length = strlen(text), end_length = strlen(end);
    return length >= end_length && strcmp(text + length - end_length, end) == 0;
}

// Such a word may be an operator, a qualifier or a macro of the compiler's.
static bool may_be_syntax(const char *word) {
    return text_starts_with(word, "__") || text_starts_with(word, "METAL_") || ends_with(word, "_eq");
}

void msl_unexpected(Msl *msl, const char *wanted) {
    const Token *token = msl->at = msl->token;
    const char *construct;
    switch (token->kind) {
    case TOKEN_END: construct = "early end"; break;
    case TOKEN_CLOSE:
    case TOKEN_CLOSE_BRACKET:
    case TOKEN_CLOSE_BRACE:
    case TOKEN_SEMICOLON:
    case TOKEN_COMMA:
    case TOKEN_DOT: construct = "missing operand or bracket"; break;
    case TOKEN_NUMBER: construct = "stray number"; break;
    case TOKEN_STRAY: construct = "stray character"; break;
    case TOKEN_IDENTIFIER:
        if (may_be_syntax(token->name->text))
            msl_unsupported(msl, "the word `%s`", token->name->text);
        construct =
            names_role(NULL, token->name->text) == NAME_BACKING ? "stray suffix of a backing buffer" : "stray name";
        break;
    default:
        if (token->kind >= TOKEN_IF && token->kind <= TOKEN_RETURN)
            construct = "stray keyword";
        else if (token->kind >= TOKEN_LOGICAL_OR && token->kind <= TOKEN_ASSIGN && !strcmp(wanted, "an expression"))
            construct = "missing operand or bracket";
        else
            msl_unreadable(msl, "an expression or a statement");
    }
    msl_reject(msl, "syntax", construct, "expected %s before %s%s%s", wanted, token->kind ? "`" : "",
               msl_token_text(msl, token), token->kind ? "`" : "");
}

void msl_reject_keyword(Msl *msl, const Token *keyword) {
    msl->at = keyword;
    msl_reject(msl, "syntax", "keyword as a name", "`%s` is a keyword, and stands where a name is declared",
               msl_token_text(msl, keyword));
}

void msl_expect(Msl *msl, TokenKind kind) {
    if (!msl_accept(msl, kind))
        msl_unexpected(msl, arena_format(msl->arena, "`%s`", msl_kind_spelling(kind)));
}

static bool is_generated(const char *text) {
    return (text[0] == '_' && isdigit((unsigned char)text[1])) || text_starts_with(text, "m_");
}

// Metal's functions and types are all in lower case, and its macros all in upper case.
static bool has_mixed_case(const char *text) {
    bool lower = false, upper = false;
    for (; *text; text++) {
        lower |= *text >= 'a' && *text <= 'z';
        upper |= *text >= 'A' && *text <= 'Z';
    }
    return lower && upper;
}

static bool is_glsl_word(const char *text) {
    static const char *const words[] = {"mod", "inversesqrt", "inverse", "radians", "degrees", "barrier", "equal"};
    if (text_is_among(text, words, COUNT_OF(words)))
        return true;
    const char *stem = text + (strchr("iubd", text[0]) != NULL);
    return (text_starts_with(stem, "vec") || text_starts_with(stem, "mat")) && isdigit((unsigned char)stem[3]);
}

static bool may_be_library_constant(const char *text) {
    static const char *const prefixes[] = {"memory_", "thread_scope", "os_log", "simd", "max_", "dynamic_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(text, prefixes[i]))
            return true;
    return isupper((unsigned char)text[0]) && text[1] && !has_mixed_case(text);
}

static const char *describe_variable(const Value *value) {
    if (value->qualifiers & SPACE_THREADGROUP)
        return "workgroup variable";
    if (value->origin && value->origin->kind != ORIGIN_LOCAL)
        return "resource";
    return "variable of the caller";
}

// What kind of thing the name was meant to be, or NULL if it may be the library's.
static const char *describe_undeclared(Msl *msl, const Token *token) {
    const Name *name = token->name;
    const char *text = name->text;
    bool is_call = token[1].kind == TOKEN_OPEN || token[1].kind == TOKEN_LESS;
    bool is_type = token[1].kind == TOKEN_SCOPE || token[1].is_word || token[1].kind == TOKEN_OPEN_BRACE;
    if (may_be_syntax(text))
        return NULL;
    if (text_starts_with(text, "gl_"))
        return strcmp(text, "gl_HelperInvocation") == 0 ? "helper invocation flag" : "built-in";
    NameRole role = names_role(msl->world, text);
    if (role == NAME_HELPER)
        return is_call || is_type ? "helper" : "helper variable";
    if (role == NAME_BACKING && !is_call && !is_type)
        return "backing buffer";
    if (token[1].kind != TOKEN_OPEN && !is_type) {
        if (role == NAME_WORKGROUP || role == NAME_RESOURCE)
            return role == NAME_WORKGROUP ? "workgroup variable" : "resource";
        if (name->symbol && name->symbol->kind == SYMBOL_VALUE)
            return describe_variable(&name->symbol->value);
        if (name->expired && name->expired->kind == SYMBOL_VALUE)
            return "out-of-scope variable";
    }
    if (is_generated(text))
        return token[1].kind == TOKEN_OPEN ? "function" : is_type ? "type" : "temporary";
    if (is_glsl_word(text) || (has_mixed_case(text) && !text_starts_with(text, "MTL") && text[0] != '_'))
        return is_call   ? (islower((unsigned char)text[0]) ? "GLSL function" : "function")
               : is_type ? "type"
                         : "variable";
    bool may_be_type = is_type || token[1].kind == TOKEN_GREATER || token[1].kind == TOKEN_STAR ||
                       token[1].kind == TOKEN_AMPERSAND || (token[1].kind == TOKEN_CLOSE && token[2].is_word);
    return is_call || may_be_type || may_be_library_constant(text) ? NULL : "variable";
}

void msl_undeclared(Msl *msl, const Token *name) {
    msl->at = name;
    const char *construct = describe_undeclared(msl, name);
    if (!construct)
        msl_unsupported(msl, "the library name `%s`", name->name->text);
    msl_reject(msl, "undeclared", construct, "`%s` is not declared in this scope", name->name->text);
}

void msl_undeclared_type(Msl *msl, const Token *name) {
    const char *text = name->name->text;
    msl->at = name;
    if (msl_lookup(msl, name->name))
        msl_reject(msl, "not-a-type", "hidden type", "`%s` does not name a type here", text);
    if (is_generated(text) || is_glsl_word(text) ||
        (has_mixed_case(text) && !text_starts_with(text, "MTL") && text[0] != '_'))
        msl_reject(msl, "undeclared", names_role(NULL, text) == NAME_HELPER ? "helper" : "type",
                   "the type `%s` is not declared", text);
    msl_unsupported(msl, "the library name `%s`", text);
}
