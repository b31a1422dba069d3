// What a witness says that one of the two programs leaves in a setup's memory.
#pragma once

#include "oracles/native/setup.h"

typedef struct {
    uint32_t offset, size;
    Range range;
} InexactCell;

typedef struct {
    uint8_t *memory;
    bool *open; // for each word, whether it may hold anything and is not to be compared
    Vector(InexactCell) inexact;
} Prediction;

// With `only_written`, every word that the witness has neither program write is open.
Prediction predict(Arena *arena, const Setup *setup, bool msl, bool only_written);

static inline uint32_t word_at(const uint8_t *memory, uint32_t offset) {
    uint32_t word;
    memcpy(&word, memory + offset, sizeof word);
    return word;
}

// The values that the word at that offset may have.
Range prediction_range(const Prediction *prediction, uint32_t offset);
bool prediction_allows(const Prediction *prediction, uint32_t offset, uint32_t word);
// Whether the two programs are sure to leave different words there.
bool predictions_differ_at(const Prediction *expected, const Prediction *actual, uint32_t offset);
bool predictions_differ(const Setup *setup, const Prediction *expected, const Prediction *actual);
// Whether the witness of a fault of that kind has both programs end with the same buffers and texels, while they have
// workgroup memory in which to differ. The oracle marks it `needs_others`, as only another invocation could look there.
bool predict_hides_in_workgroup(Arena *arena, const Setup *setup, const char *kind);
