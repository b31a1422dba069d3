// The state of one run of the MSL front end, and the ways in which it gives up.
//
// There is no syntax tree. The parser checks and lowers as it reads, and reads a function's body again for each
// call, so it always knows which names are types. Code that never runs is read into an unreachable block.
#pragma once

#include "frontend/msl/value.h"

enum {
    MSL_MAX_TEXT = 16 << 20,   // bytes
    MSL_MAX_TOKENS = 4 << 20,  // also the most that macros may make
    MSL_MAX_STEPS = 2 << 20,   // expressions, statements and scalars copied, with calls inlined
    MSL_MAX_DEPTH = 512,       // of expressions, statements, types, macros, templates and calls together
    MSL_MAX_SCALARS = 1 << 16, // in one local variable
    MSL_MAX_MEMBERS = 1 << 14, // of one struct
    MSL_MAX_TYPE_DEPTH = 64,   // of arrays, pointers and structs within each other
    MSL_MAX_SIZE = 1 << 30,    // bytes in one type
    MSL_NAME_BUCKETS = 512,    // at first
};

typedef struct Frame Frame;
typedef struct Function Function;
typedef struct Binder Binder;

struct Msl {
    Diagnostics *diagnostics;
    Arena *arena;
    const Target *target;
    const World *world;
    IrBuilder *ir;
    uint32_t version; // as 30100
    bool ios;

    Name **buckets;
    uint32_t bucket_count, name_count;
    const Token *token;  // the next one to read
    const Token *at;     // where a diagnostic points
    bool greater_closes; // in template arguments, outside any brackets
    uint32_t depth, steps;
    jmp_buf *on_rejection;   // if not NULL, where a broken rule goes instead of ending the judgement
    jmp_buf *on_unsupported; // likewise

    Frame *frame, *globals;
    Symbol *declared; // the newest symbol in scope
    Vector(Function *) functions;
    Vector(Function *) templates; // function templates, and members of struct templates
    bool is_trial;                // a template that nothing uses is being read
    uint32_t unreached;           // not 0 while reading code that never runs
    IrBlock resumption;           // where the code that does run goes on

    Binder *binder;
    IrValue discarded;    // a variable, in a fragment function whose discards run on
    bool discard_is_read; // the text so far holds a discard that does not run on
};

// All three point at `msl->at`. `rule` and `construct` make the fault key, so they hold no user's name or number.
_Noreturn void msl_reject(Msl *msl, const char *rule, const char *construct, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
_Noreturn void msl_unsupported(Msl *msl, const char *format, ...) __attribute__((format(printf, 2, 3)));
void msl_note(Msl *msl, const char *name, const char *message);
// Ends with `unknown`.
_Noreturn void msl_over_limit(Msl *msl, const char *what);
// Ill-formed below that version of MSL, if the options give a version.
void msl_require_version(Msl *msl, uint32_t version, const char *feature);

// A fact about Metal, not verified, on which the rejection that follows rests.
void msl_assume(Msl *msl, const char *fact);
// Call it before each write to shared memory.
void msl_note_write(Msl *msl, uint32_t qualifiers);

static inline void msl_step(Msl *msl) {
    if (++msl->steps > MSL_MAX_STEPS)
        msl_over_limit(msl, "size, with calls inlined");
}

// Brackets each recursion.
static inline void msl_descend(Msl *msl) {
    msl_step(msl);
    if (++msl->depth > MSL_MAX_DEPTH)
        msl_over_limit(msl, "depth of nesting");
}

static inline void msl_ascend(Msl *msl) {
    msl->depth--;
}
