#include "oracles/symbolic/execute.h"

static Term make_call(Execution *execution, const IrInstruction *it) {
    const IrOpaque *opaque = &execution->program->opaques.items[it->index];
    Term list = 0;
    for (uint32_t i = opaque->count; i-- > 0;) {
        Symbol argument = execution->values[opaque->arguments[i]];
        Term own = argument.region == execution->device ? argument.bits : argument.region;
        list = term_make(execution->terms, (Node){TERM_PAIR, .parts = {own, list}});
    }
    return term_make(execution->terms, (Node){TERM_APPLY, .parts = {list}, .bits = opaque->function});
}

void log_instruction(Execution *execution, const State *state, IrValue index, const Symbol operands[3]) {
    const IrInstruction *it = &execution->program->instructions.items[index];
    Executed entry = {index, state->guard, it->kind < IR_REQUIRE ? execution->values[index].bits : operands[0].bits};
    if (it->kind == IR_STORE || it->kind == IR_ATOMIC) {
        entry.value = operands[1].bits;
        entry.address = term_make(execution->terms, (Node){TERM_PAIR, .parts = {operands[0].region, operands[0].bits}});
    }
    entry.call = it->kind == IR_OPAQUE ? make_call(execution, it) : 0;
    vector_push(execution->terms->arena, execution->log, entry);
}
