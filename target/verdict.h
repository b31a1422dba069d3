// What the oracle concludes about one translation.
#pragma once

#include "target/fault_key.h"
#include "target/witness.h"

#include <setjmp.h>

// X(name, word, exit status)
#define VERDICTS(X)                    \
    X(EQUIVALENT, "equivalent", 0)     \
    X(BOUNDED, "bounded", 0)           \
    X(DIVERGENT, "divergent", 1)       \
    X(ILL_FORMED, "ill-formed", 1)     \
    X(CRASH, "crash", 1)               \
    X(DECLINED, "declined", 125)       \
    X(UNSUPPORTED, "unsupported", 125) \
    X(UNKNOWN, "unknown", 125)         \
    X(INVALID, "invalid", 2)

typedef enum {
#define X(name, word, status) VERDICT_##name,
    VERDICTS(X)
#undef X
        VERDICT_COUNT
} Verdict;

const char *verdict_word(Verdict verdict);
int verdict_exit_status(Verdict verdict);
bool verdict_is_proof(Verdict verdict);
bool verdict_is_finding(Verdict verdict);

// The dearest step that the oracle took.
typedef enum { STEP_FRONT_END, STEP_TERMS, STEP_CONCRETE, STEP_SOLVER } OracleStep;

// Something wrong by the letter and relied on everywhere: a finding only under --strict.
typedef struct {
    const char *name; // "texture-cast"
    const char *message;
    uint32_t line; // in the MSL, or 0
} Note;

// Who does what in a run of several invocations: a column for each, and a row for each step, in order.
typedef struct {
    const char *caption; // NULL if there is no table
    Strings columns;
    Strings cells; // row by row; "" where an invocation does nothing
} Interleaving;

// Strings are NULL, and numbers 0, where they do not apply.
typedef struct {
    Verdict verdict;
    // Of a finding. Divergent: wrong-value, wrong-address, lost-write, extra-write, lost-atomicity, synchronization,
    // hang, out-of-range, uninitialised, strict. Ill-formed: the rule's name. Crash: signal, sanitizer, timeout,
    // out-of-memory, internal-error.
    const char *kind;
    FaultKey key;         // of a finding
    const char *message;  // one line
    const char *why;      // the cause, in plain words
    const char *expected; // the SPIR-V's outcome
    const char *actual;   // the MSL's
    uint32_t instruction; // position in the module of the instruction at fault, plus 1
    uint32_t line;        // in the MSL, from 1
    uint32_t column;
    const Witness *witness;
    Interleaving interleaving;
    Strings assumes; // unverified facts that the verdict rests on
    Vector(Note) notes;
    OracleStep step;
    uint64_t effort; // steps of symbolic and concrete execution; unlike time, it is the same on a busy machine
} OracleResult;

// How a front end gives up from deep inside: it fills in the result and jumps back to the oracle. All memory is in
// the arena, so nothing leaks.
typedef struct {
    Arena *arena;
    OracleResult *result;
    jmp_buf jump;
    Strings limits;
} Diagnostics;

// Ends with `unsupported`, `unknown` or `invalid`. An unsupported construct is named without ids or user names, so
// that messages can be counted.
_Noreturn void diagnostics_stop(Diagnostics *diagnostics, Verdict verdict, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// Ends with `ill-formed`. The key is "ill-formed/RULE/CONSTRUCT".
_Noreturn void diagnostics_reject(Diagnostics *diagnostics, const char *rule, const char *construct, uint32_t line,
                                  uint32_t column, const char *format, ...) __attribute__((format(printf, 6, 7)));
// Each name, and each fact, is kept once.
void diagnostics_note(Diagnostics *diagnostics, const char *name, uint32_t line, const char *message);
void diagnostics_assume(Diagnostics *diagnostics, const char *fact);
// Something that a proof does not cover, which makes it `bounded`. Each is kept once.
void diagnostics_limit(Diagnostics *diagnostics, const char *what);
