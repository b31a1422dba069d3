// What SPIRV-Headers' grammar says of each opcode. The tables are generated at build time.
#pragma once

#include "spirv/module.h"

// "OpAtomicSMax"; "an unknown opcode" for one that the grammar lacks.
const char *spirv_opcode_name(SpvOp opcode);
// The name of a value of an operand kind, as in ("BuiltIn", 28) or ("GLSL.std.450", 4); "unknown" if it has none.
const char *spirv_enumerant_name(const char *kind, uint32_t value);
bool spirv_has_type(SpvOp opcode);
bool spirv_has_id(SpvOp opcode);

// Which operands are ids: those whose bit is in `mask`, and then every `stride`th from `next` up to `end`.
typedef struct {
    uint32_t mask, next, end, stride;
} SpirvIds;

SpirvIds spirv_ids(const SpirvModule *module, const SpirvInstruction *instruction);

// Takes the first of the ids out of the set; NULL if there is none.
static inline uint32_t *spirv_next_id(SpirvIds *ids, const SpirvInstruction *instruction) {
    uint32_t index = ids->next;
    if (ids->mask) {
        index = __builtin_ctz(ids->mask);
        ids->mask &= ids->mask - 1;
    } else if (index < ids->end) {
        ids->next += ids->stride;
    } else {
        return NULL;
    }
    return &instruction->operands[index];
}

// A loop in which `id` points to each operand that is an id, in order, and may be written through. The result type and
// the result id are not among them. The outer loop only declares the state, so `break` works.
#define SPIRV_FOR_EACH_ID(id, module, instruction)                                                 \
    for (SpirvIds id##_ids = spirv_ids(module, instruction); id##_ids.stride; id##_ids.stride = 0) \
        for (uint32_t * id; (id = spirv_next_id(&id##_ids, instruction));) // NOLINT(bugprone-macro-parentheses)

// The same walk, for a function that recurses.
void spirv_visit_ids(const SpirvModule *module, SpirvInstruction *instruction,
                     void (*visit)(uint32_t *id, void *context), void *context);
