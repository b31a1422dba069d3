#include "ir/mattering.h"
#include "oracles/symbolic/execute.h"

enum { MOST_CHOICES = 64 };

static uint32_t object_of(const Terms *terms, Term region, uint32_t *choices) {
    const Node *node = term_node(terms, region);
    if (node->kind == TERM_REGION)
        return node->bits == CARRIED_OBJECT ? SEVERAL_OBJECTS : node->bits < FIRST_LOCAL ? node->bits : FIRST_LOCAL;
    if ((node->kind != TERM_DECISION && node->kind != TERM_CHOICE) || ++*choices > MOST_CHOICES)
        return SEVERAL_OBJECTS;
    uint32_t first = object_of(terms, node->parts[1], choices);
    return first == object_of(terms, node->parts[2], choices) ? first : SEVERAL_OBJECTS;
}

bool uses_result_matters(Execution *msl, const IrInstruction *it) {
    if (!msl->matters)
        msl->matters = ir_find_mattering(msl->terms->arena, msl->program, &msl->work);
    return msl->matters[it - msl->program->instructions.items];
}

// Float operations are many, and count only where the SPIR-V asks something of one.
static bool is_compared_operation(const Execution *execution, const IrInstruction *it) {
    uint32_t asked = (execution->spirv ? execution->spirv : execution)->program->promises.asked;
    if (it->detail == OP_FADD || it->detail == OP_FSUB || it->detail == OP_FMUL)
        return asked & GUARANTEE_NO_CONTRACTION;
    return it->guarantees & GUARANTEE_ROUNDING;
}

void uses_record(Execution *execution, const State *state, const IrInstruction *it, const Symbol in[3]) {
    Terms *terms = execution->terms;
    Use use = {it, execution->block->loop, state->guard};
    switch (it->kind) {
    case IR_PURE:
        if (!is_compared_operation(execution, it) || (execution->spirv && !uses_result_matters(execution, it)))
            return;
        use.result = term_operation(terms, it->detail, it->width, in[0].bits, in[1].bits, in[2].bits);
        use.result = execution->ignores_guards ? use.result : term_restrict(terms, use.result, state->guard);
        use.operands[0] = in[0].bits;
        use.operands[1] = in[1].bits;
        break;
    case IR_LOAD:
    case IR_STORE:
    case IR_ATOMIC:
    case IR_TEXTURE_FENCE:
        use.object = object_of(terms, in[0].region, &(uint32_t){0});
        use.region = in[0].region;
        use.offset = in[0].bits;
        break;
    case IR_BARRIER: break;
    default: return;
    }
    if (state->discarded || use.object == FIRST_LOCAL)
        return;
    if (it->kind == IR_ATOMIC || it->kind == IR_BARRIER)
        use.count = execute_get(execution, state, SLOT_COUNT);
    vector_push(terms->arena, &execution->uses, use);
}
