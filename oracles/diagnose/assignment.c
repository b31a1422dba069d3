// Outputs are copied out of variables when the entry point returns. So the run is made again with a log of its loads
// and stores of variables, and those copies are followed back.
#include "oracles/diagnose/assignment.h"

// The operand that it stores, or 0 for a load.
static IrValue stored_value(const IrInstruction *it) {
    return it->kind == IR_SET ? it->operands[0] : it->kind == IR_STORE ? it->operands[1] : 0;
}

// Moves `position` back to the last store to the slot; NULL if there is none.
static const IrInstruction *find_store(const Invocation *run, uint32_t slot, uint32_t *position) {
    while ((*position)-- > 0) {
        SlotUse use = run->slot_uses->items[*position];
        if (use.slot == slot && stored_value(invocation_instruction(run, use.instruction)))
            return invocation_instruction(run, use.instruction);
    }
    return NULL;
}

// The store before `position` whose value that one copies; NULL if it is no copy.
static const IrInstruction *find_source(const Invocation *run, const IrInstruction *store, uint32_t *position) {
    while ((*position)-- > 0) {
        SlotUse use = run->slot_uses->items[*position];
        if (use.instruction == stored_value(store))
            return find_store(run, use.slot, position);
    }
    return NULL;
}

uint32_t assignment_of_output(const Trace *trace, const IrOutput *output) {
    const Invocation *like = &trace->self;
    SlotUses uses = {0};
    Trace again = {{like->program, like->arena, like->inputs, like->fuel, .slot_uses = &uses},
                   trace->atomic_changes,
                   trace->changes,
                   trace->has_garbage};
    trace_run(&again);
    if (again.self.slots[output->slot].bits != like->slots[output->slot].bits)
        return 0;
    uint32_t position = uses.count;
    const IrInstruction *store = find_store(&again.self, output->slot, &position);
    store = store ? find_source(&again.self, store, &position) : NULL;
    if (!store || like->program->side == SIDE_SPIRV)
        return store ? store->place : 0;
    uint32_t returned_at = store->place;
    while (store && store->place == returned_at)
        store = find_source(&again.self, store, &position);
    return store ? store->place : returned_at;
}
