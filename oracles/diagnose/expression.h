// Terms as a reader of the shader would see them.
#pragma once

#include "ir/program.h"
#include "oracles/symbolic/term.h"

// What a TERM_APPLY stands for. `arguments` is the `call` of the instruction that gave it.
typedef struct {
    const IrOpaque *opaque;
    Term arguments;
} Call;

// The comparison that a condition tests, if it tests one; else the term itself.
Term expression_subject(const Terms *terms, Term term);
// Its operands or arguments, and how many there are, up to `most`.
uint32_t expression_operands(const Terms *terms, Term term, Term *operands, uint32_t most);
// Its outermost operations, as in "(input 0.x * 2) + ubo.bias". `calls` is indexed by term.
const char *expression_text(Arena *arena, const Terms *terms, const World *world, const Call *calls, Term term);
