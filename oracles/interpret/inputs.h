// The inputs of concrete runs. Each is chosen when a run first asks for it and is kept, so that both programs see the
// same value, and what was asked for is the witness.
#pragma once

#include "base/vector.h"
#include "ir/input.h"

#include <stdbool.h>

// How the asking program will read the value.
typedef enum {
    USE_INTEGER,
    USE_FLOAT,
    USE_HALVES,
    USE_WIDE_LOW,
    USE_WIDE_HIGH,
    USE_DOUBLE_LOW,
    USE_DOUBLE_HIGH
} InputUse;

typedef struct {
    InputKey key;
    InputUse use;
    uint64_t value;
    bool active; // of a change or an interference: whether it happens at all
} Input;

// Sets the value of a new input. `current` is what the cell holds, for a change or an interference;
// for a texel, a value that it had best have, or 0; for a sampler, what is asked of it.
typedef void InputChooser(void *context, Input *input, uint64_t current);

typedef struct {
    Arena *arena;
    InputChooser *choose;
    void *context;
    uint32_t first_calm_step; // from this step on no change happens, and none is asked for; 0 if there is no such step
    Vector(Input) entries;
    Words index; // open addressing; each is a position in `entries` plus 1
} Inputs;

// The pointer lasts until the next call.
Input *inputs_get(Inputs *inputs, InputKey key, InputUse use, uint64_t current);
// NULL if no run has asked for it.
const Input *inputs_find(const Inputs *inputs, InputKey key);

// An input's position plus 1, by which values remember where they came from.
static inline uint32_t inputs_origin(const Inputs *inputs, const Input *input) {
    return (uint32_t)(input - inputs->entries.items) + 1;
}
