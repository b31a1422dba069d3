// Tells an error that Apple's compiler would give too from one that a gap in the stand-in might have caused. When in
// doubt it is the latter. Only a program's first error is ever judged, so none is the echo of another.
#include "oracles/native/host/program.h"

#include <ctype.h>
#include <fnmatch.h>

// Errors of the C++ under MSL, about types that the stand-in cannot have got wrong.
static const char *const language_errors[] = {
    "Metal rule: *",
    "* is unavailable: Metal rule: *",
    "address of property expression requested",
    "array subscript is not an integer",
    "cannot take the address of an rvalue of type *",
    "cannot initialize a variable of type * with an rvalue of type 'void'",
    "cannot initialize a variable of type *[*]* with an ?value of type *",
    "assigning to * from incompatible type 'void'",
    "member reference base type * is not a structure or union",
    "member reference type * is a pointer; did you mean to use '->'?",
    "member reference type * is not a pointer*",
    "indirection requires pointer operand *",
    "subscripted value is not an array, pointer, or vector",
    "no viable overloaded operator[[]] for type *[*]*",
    "expression is not assignable",
    "default initialization of an object of const type *",
    "unexpected type name *: expected expression",
    "unexpected namespace name *: expected expression",
    "cannot assign to variable * with const-qualified type *",
    "redefinition of parameter *",
    "duplicate member *",
    "duplicate case value *",
    "'break' statement not in loop or switch statement",
    "'continue' statement not in loop statement",
    "no matching function for call to 'atomic_*_explicit'",
    "no matching member function for call to 'atomic_*'",
};

// About vectors, which the message names by the stand-in's template: one converts implicitly only to its own type.
static const char *const vector_errors[] = {
    "no viable conversion from *vec<* to *",
    "assigning to * from incompatible type *vec<*",
};

// A grammar error counts only on a line that is plain C++, which one with an attribute may not be.
static const char *const grammar_errors[] = {
    "expected expression",       "expected '[]);]'", "expected ';' after *", "expected ';' at end of declaration*",
    "extraneous ')' before ';'",
};

// Between two of Metal's address spaces: OpenCL's generic one is an artefact of the pass.
static const char *const address_space_errors[] = {
    "*cast from * converts between mismatching address spaces",
    "cannot initialize a variable of type *[*]* with an ?value of type *",
    "*changes address space*",
};

static bool matches_any(const char *message, const char *const *patterns, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], message, 0) == 0)
            return true;
    return false;
}

// The token on that line which the message quotes first; 0 if there is none.
static uint32_t quoted_token(const Tokens *tokens, uint32_t line, const char *message) {
    const char *quoted = strchr(message, '\'');
    size_t length = quoted ? strcspn(quoted + 1, "'") : 0;
    for (uint32_t i = 1; length && i < tokens->count; i++)
        if (tokens->items[i].line == line && strncmp(tokens->items[i].text, quoted + 1, length) == 0 &&
            tokens->items[i].text[length] == '\0')
            return i;
    return 0;
}

// Metal's library has lower-case names and upper-case macros, and none like _12.
static bool is_foreign_name(const char *name) {
    bool upper = false, lower = false;
    for (const char *next = name; *next; next++) {
        upper |= isupper((unsigned char)*next) != 0;
        lower |= islower((unsigned char)*next) != 0;
    }
    return (upper && lower) || fnmatch("_[0-9]*", name, 0) == 0 || fnmatch("_m[0-9]*", name, 0) == 0;
}

static bool module_names(const SpirvModule *module, const char *name, SpvOp opcode) {
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        const SpirvInstruction *label = module->instructions.items[i];
        if (label->opcode != SpvOpName || spirv_definition(module, OPERAND(label, target))->opcode != opcode)
            continue;
        const char *text = spirv_string(label, 1);
        if (strcspn(text, "(") == strlen(name) && strncmp(text, name, strlen(name)) == 0)
            return true;
    }
    return false;
}

static bool is_surely_undeclared(const Program *program, uint32_t index) {
    const Tokens *tokens = &program->tokens;
    const char *name = tokens->items[index].text;
    // The library has no variable that is indexed, has members or is assigned to.
    bool is_object = token_is_any(tokens, index + 1, ". [") ||
                     (token_is(tokens, index + 1, "=") && !token_is(tokens, index + 2, "="));
    return is_foreign_name(name) || is_object ||
           (module_names(program->request->module, name, SpvOpVariable) && !token_is_any(tokens, index + 1, "( < :"));
}

static bool declares_struct(const Tokens *tokens, const char *quoted) {
    for (uint32_t i = 0; i + 2 < tokens->count; i++) {
        const char *found = token_is(tokens, i, "struct") ? strstr(quoted, tokens->items[i + 1].text) : NULL;
        if (found && strchr(":'", found[-1]) && found[strlen(tokens->items[i + 1].text)] == '\'')
            return true;
    }
    return false;
}

static bool is_about_a_name(const Program *program, uint32_t line, const char *message, const char *notes) {
    const Tokens *tokens = &program->tokens;
    uint32_t index = quoted_token(tokens, line, message);
    if (!index)
        return false;
    const char *name = tokens->items[index].text;
    if (fnmatch("use of undeclared identifier *", message, 0) == 0)
        return is_surely_undeclared(program, index);
    if (fnmatch("unknown type name *", message, 0) == 0)
        return is_foreign_name(name);
    if (fnmatch("no member named * in '*", message, 0) == 0)
        return !strchr(message, '<') && declares_struct(tokens, strstr(message, " in '"));
    // Functions may differ by address space alone, which the stand-in erases.
    if (fnmatch("redefinition of '*", message, 0) == 0)
        return !token_is(tokens, index + 1, "(") && !token_is(tokens, index - 1, "struct");
    return fnmatch("no matching function for call to *", message, 0) == 0 && !strstr(notes, "template") &&
           (is_foreign_name(name) || module_names(program->request->module, name, SpvOpFunction));
}

// Clang words it differently when a name has one function and no overloads.
static bool misses_only_candidate(const char *message, const char *notes) {
    return fnmatch("too * arguments to function call*", message, 0) == 0 &&
           (fnmatch("standin:*: note: 'atomic_*' declared here*", notes, 0) == 0 ||
            fnmatch("program*: note: '*' declared here*", notes, 0) == 0);
}

static bool is_plain_line(const Tokens *tokens, uint32_t line) {
    for (uint32_t i = 0; i < tokens->count; i++)
        if (tokens->items[i].line == line && (tokens->items[i].depth == 0 || token_opens_attribute(tokens, i)))
            return false;
    return true;
}

static uint32_t count_address_spaces(const char *message) {
    return (strstr(message, "__global") != NULL) + (strstr(message, "__local") != NULL) +
           (strstr(message, "__constant") != NULL) + (strstr(message, "'__private") != NULL);
}

CompilationStatus program_classify(const Program *program, Pass pass, uint32_t line, const char *message,
                                   const char *notes) {
    if (pass == PASS_ADDRESS_SPACES) {
        bool mismatch = matches_any(message, address_space_errors, COUNT_OF(address_space_errors)) &&
                        !strstr(message, "__generic") &&
                        (strstr(message, "address space") || count_address_spaces(message) > 1);
        // The first pass has accepted the call, so only an address space can be wrong with it.
        bool bad_call = fnmatch("no matching function for call to *", message, 0) == 0 &&
                        strstr(notes, "address space") && !strstr(notes, "__generic") && !strstr(notes, "standin");
        return mismatch || bad_call ? COMPILATION_REJECTED : COMPILATION_ACCEPTED;
    }
    bool certain =
        matches_any(message, language_errors, COUNT_OF(language_errors)) ||
        (matches_any(message, vector_errors, COUNT_OF(vector_errors)) && !strstr(message, "packed") &&
         !strstr(message, "matrix")) ||
        (matches_any(message, grammar_errors, COUNT_OF(grammar_errors)) && is_plain_line(&program->tokens, line)) ||
        is_about_a_name(program, line, message, notes) || misses_only_candidate(message, notes);
    return certain ? COMPILATION_REJECTED : COMPILATION_UNSURE;
}
