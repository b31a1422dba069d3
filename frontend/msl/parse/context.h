// What every pass of the MSL front end shares: the dialect, the names, the limits, and the ways to give up.
//
// A name or a form is rejected only when no Metal library and no C++ could make it right. Otherwise it is unsupported.
#pragma once

#include "frontend/msl/parse/token.h"
#include "target/verdict.h"

enum {
    MSL_MAX_TEXT = 16 << 20,   // bytes
    MSL_MAX_TOKENS = 4 << 20,  // also the most that macros may make
    MSL_MAX_STEPS = 2 << 20,   // of one pass: expressions, statements and scalars copied, with calls inlined
    MSL_MAX_NESTING = 512,     // of brackets, statements and macros in the text
    MSL_MAX_DEPTH = 2048,      // of the trees, with calls and templates
    MSL_MAX_SCALARS = 1 << 16, // in one local variable
    MSL_MAX_MEMBERS = 1 << 14, // of one struct
    MSL_MAX_TYPE_DEPTH = 64,   // of arrays, pointers and structs within each other
    MSL_MAX_SIZE = 1 << 30,    // bytes in one type
    MSL_NAME_BUCKETS = 512,    // at first
};

// How a name is used.
typedef enum {
    USE_VARIABLE,
    USE_ANY_VARIABLE, // asked when neither the dialect nor any other scope knows the variable
    USE_FUNCTION,
    USE_TYPE,
    USE_MEMBER,
    USE_STRAY, // where the grammar has no place for a name
    USE_BYTES, // a member that is an array of char; any answer means that it is padding
} NameUse;

typedef struct {
    uint32_t version;    // as 30100
    bool checks_version; // what that version lacks is ill-formed
    bool ios;
    Words free_macros; // the indices of the function constants that stand for macros
    // For fault keys and padding: what a name stands for to whoever wrote the text, or NULL. The function may be NULL
    // too.
    const char *(*describe_name)(const void *context, const char *name, NameUse use);
    const void *context;
    const char *location_prefix; // in [[user]]; NULL until it is known
    const char *definitions;     // lines of "NAME BODY": the macros that the application defines. May be NULL
} MslDialect;

// A broken rule, or with no `rule` a construct that is not supported.
typedef struct {
    const Token *at;
    const char *rule, *construct, *message;
} Problem;

struct Msl {
    Diagnostics *diagnostics;
    Arena *arena;
    MslDialect dialect;
    Name **buckets;
    uint32_t bucket_count, name_count;
    Strings macros;  // that the text defines
    const Token *at; // where a diagnostic points
    uint32_t depth, depth_limit, steps;
    // Where each kind of problem goes, in `problem`, if it is not to end the judgement.
    jmp_buf *on_rejection, *on_unsupported;
    const Problem *problem;
    const Token *unmodelled_attribute; // the first; it blocks a proof, and hides no error
};

Msl *msl_begin(Diagnostics *diagnostics, MslDialect dialect);
// Both point at `msl->at`. `rule` and `construct` make the fault key, so they hold no user's name or number.
_Noreturn void msl_reject(Msl *msl, const char *rule, const char *construct, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
_Noreturn void msl_unsupported(Msl *msl, const char *format, ...) __attribute__((format(printf, 2, 3)));
_Noreturn void msl_raise(Msl *msl, const Problem *problem);
// Ends with `unknown`.
_Noreturn void msl_over_limit(Msl *msl, const char *what);
void msl_note(Msl *msl, const char *name, const char *message);
// A fact about Metal, not verified, on which the verdict rests.
void msl_assume(Msl *msl, const char *fact);
bool msl_is_free_macro(const Msl *msl, uint32_t index);
bool msl_lacks_version(const Msl *msl, uint32_t version);
void msl_require_version(Msl *msl, uint32_t version, const char *feature);
// The dialect's word for the name, or `otherwise`.
const char *msl_describe_name(const Msl *msl, const Name *name, NameUse use, const char *otherwise);

enum { CATCH_REJECTION = 1, CATCH_UNSUPPORTED = 2 };

// Runs `action(state, data)`, and returns the problem of a kind in `catches` that ended it, or NULL.
const Problem *msl_attempt(Msl *msl, uint32_t catches, void (*action)(void *, void *), void *state, void *data);

static inline void msl_step(Msl *msl) {
    if (++msl->steps > MSL_MAX_STEPS)
        msl_over_limit(msl, "size, with calls inlined");
}

// Brackets each recursion.
static inline void msl_descend(Msl *msl) {
    msl_step(msl);
    if (++msl->depth > msl->depth_limit)
        msl_over_limit(msl, "depth of nesting");
}

static inline void msl_ascend(Msl *msl) {
    msl->depth--;
}
