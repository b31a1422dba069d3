// What becomes of a fault when its repro gets another opcode, image or MSL version.
#pragma once

#include "reduce/fault.h"

#include <jansson.h>

// "fails" if the module has that fault, and otherwise the verdict's word.
const char *variants_outcome(Arena *arena, Worker *worker, bool strict, const SpirvModule *module,
                             const OracleResult *fault, Effort effort);
// The `variants` of a record: an array of axes, which the caller releases.
json_t *variants_judge(Arena *arena, Worker *worker, bool strict, const SpirvModule *repro, const OracleResult *fault);

typedef enum { VARIANTS_PROVED, VARIANTS_FAILING } VariantGroup;

Strings variants_named(Arena *arena, const json_t *axes, VariantGroup group);
// Its `name`, its `outcome` and, if it has another fault, that one's `key`. NULL if there is no such variant.
const json_t *variants_find(const json_t *axes, const char *name);
