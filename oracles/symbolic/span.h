// Which fields of a local a pointer can reach, going by the indices that made it.
#pragma once

#include "ir/program.h"

// Wherever the pointer is not poison, its offset is one of least, least + step, ... most.
typedef struct {
    uint64_t least, most, step;
    uint64_t count; // of the offsets that it can have, or more; 0 if nothing is known
} Span;

Span span_of_pointer(const IrProgram *program, IrValue pointer);

static inline bool span_has(const Span *span, uint64_t offset) {
    return !span->count || (offset >= span->least && offset <= span->most && (offset - span->least) % span->step == 0);
}
