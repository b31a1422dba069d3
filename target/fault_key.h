// A name for a fault that holds no identifier, line or value, so that it lasts through reduction.
#pragma once

#include "base/arena.h"

#include <stdbool.h>

// X(name, word)
#define FAULT_CLASSES(X)                                                \
    X(NONE, "")                                                         \
    X(WRONG_VALUE, "wrong-value")                                       \
    X(WRONG_ADDRESS, "wrong-address")                                   \
    X(LOST_WRITE, "lost-write")                                         \
    X(EXTRA_WRITE, "extra-write")                                       \
    X(LOST_ATOMICITY, "lost-atomicity")                                 \
    X(SYNCHRONIZATION, "synchronization")                               \
    X(HANG, "hang")                                                     \
    X(OUT_OF_RANGE, "out-of-range")                                     \
    X(UNINITIALISED, "uninitialised")                                   \
    X(MOVED_LOAD, "moved-load")                                         \
    X(INTERFACE, "interface")                                           \
    X(LOST_GUARANTEE, "lost-guarantee")                                 \
    X(DIVERGENT, "divergent") /* in signatures, for any of the above */ \
    X(STRICT, "strict")                                                 \
    X(ILL_FORMED, "ill-formed")                                         \
    X(CRASH, "crash")

typedef enum {
#define X(name, word) FAULT_##name,
    FAULT_CLASSES(X)
#undef X
        FAULT_CLASS_COUNT
} FaultClass;

// Zeroed, it is the key of no fault, and its strings are NULL.
typedef struct {
    FaultClass category;
    const char *event;     // what went wrong: the event, the language rule, the note or the kind of crash
    const char *construct; // where in the MSL or in the translator; may be ""
    const char *text;      // "CLASS/EVENT/CONSTRUCT", as users see and store it
} FaultKey;

const char *fault_class_word(FaultClass category);
// The key holds copies of both strings.
FaultKey fault_key_make(Arena *arena, FaultClass category, const char *event, const char *construct);
FaultKey fault_key_copy(Arena *arena, FaultKey key);
// The inverse of `text`. The key of no fault if the text starts with no class.
FaultKey fault_key_parse(Arena *arena, const char *text);
bool fault_key_equal(FaultKey left, FaultKey right);
// Whether it has that class, that event unless NULL, and that construct unless NULL.
bool fault_key_is(FaultKey key, FaultClass category, const char *event, const char *construct);
