#include "oracles/symbolic/induction.h"

#include "oracles/symbolic/claim.h"

void induction_begin_pass(Execution *execution) {
    Induction *induction = execution->induction;
    induction->has_learned = false;
    induction->visits = (Words){0};
    for (IrBlock block = 0; block < execution->program->blocks.count; block++)
        induction->loops[block].identity = 0;
}

void induction_summarize(Execution *execution, IrBlock header) {
    for (; header != IR_NONE; header = execution->program->blocks.items[header].outer)
        execution->induction->loops[header].is_summarized = true;
    execution->induction->has_learned = true;
}

Term induction_around(const Execution *execution, IrBlock loop) {
    for (; execution->induction && loop != IR_NONE; loop = execution->program->blocks.items[loop].outer)
        if (execution->induction->loops[loop].identity)
            return execution->induction->loops[loop].identity;
    return 0;
}

static Term *part_of(Symbol *symbol, Part part) {
    return part == PART_BITS ? &symbol->bits : part == PART_POISON ? &symbol->poison : &symbol->region;
}

static Term read_part(Execution *execution, const State *state, uint32_t slot, Part part) {
    Symbol symbol = state_get(state, slot);
    if (part == PART_BITS && !execution->terms->is_coarse &&
        term_restrict(execution->terms, symbol.poison, state->guard) == TERM_TRUE)
        return 0;
    if (part == PART_REGION && !symbol.region)
        return execution->device;
    return term_restrict(execution->terms, *part_of(&symbol, part), state->guard);
}

static void write_part(Execution *execution, State *state, const Carried *carried, Term term) {
    Symbol symbol = state_get(state, carried->slot);
    symbol.region = symbol.region ? symbol.region : execution->device;
    *part_of(&symbol, carried->part) = term;
    state_set(execution->terms, state, carried->slot, symbol);
}

// Loops correspond if they are entered on the same paths, within corresponding loops, and in the same order where
// several are.
static Term identify(Execution *execution, IrBlock header, Term guard) {
    Terms *terms = execution->terms;
    Words *visits = &execution->induction->visits;
    vector_reserve(terms->arena, visits, guard + 1);
    visits->count = visits->capacity;
    Term around = induction_around(execution, execution->program->blocks.items[header].outer);
    return term_make(terms,
                     (Node){TERM_PAIR, .parts = {around}, .bits = (uint64_t)guard << 32 | visits->items[guard]++});
}

// The term that stands for the part, made of its name.
static Term stand_in(Terms *terms, const Carried *carried) {
    if (carried->width)
        return carried->name;
    if (carried->part == PART_REGION)
        return term_make(terms, (Node){TERM_REGION, .parts = {carried->name}, .bits = CARRIED_OBJECT});
    return term_make(terms, (Node){TERM_MEMORY, .parts = {carried->name}, .bits = carried->slot - SLOT_MEMORIES});
}

// A value is named after what it was on entry, and its poison after the value.
static void name_part(Execution *execution, const Summary *loop, State *state, Carried *carried) {
    Terms *terms = execution->terms;
    bool is_poison = carried->part == PART_POISON;
    Term after = is_poison ? state_get(state, carried->slot).bits : carried->first;
    Term element = term_constant(terms, 32, loop->identity), detail = term_constant(terms, 32, after);
    carried->name = term_input(terms, INPUT_CARRIED, carried->label * 2 + is_poison,
                               carried->width ? carried->width : 32, element, detail);
    write_part(execution, state, carried, stand_in(terms, carried));
}

void induction_enter(Execution *execution, IrBlock header, State *state) {
    Summary *loop = &execution->induction->loops[header];
    loop->identity = identify(execution, header, state->guard);
    loop->entered = state->guard;
    loop->repeats = TERM_FALSE;
    loop->exit = NULL;
    for (Carried *it = loop->carried.items; it < vector_end(&loop->carried); it++) {
        it->first = read_part(execution, state, it->slot, it->part);
        if (!it->first && it->width && execution->terms->is_coarse)
            it->first = term_constant(execution->terms, it->width, 0);
        it->next = 0;
    }
    for (Part part = PART_BITS; part <= PART_REGION; part++)
        for (Carried *it = loop->carried.items; it < vector_end(&loop->carried); it++)
            if (it->part == part)
                name_part(execution, loop, state, it);
    execution->work += loop->carried.count;
}

void induction_leave(Execution *execution, IrBlock loop, Edge edge, State *state) {
    for (; loop != IR_NONE && !ir_in_loop(execution->program, edge.to, loop);
         loop = execution->program->blocks.items[loop].outer) {
        Summary *summary = &execution->induction->loops[loop];
        if (summary->identity && !summary->exit) {
            summary->exit = state_fork(execution->terms, state, state->guard);
            summary->exit_edge = edge;
        }
    }
}

static bool stays(Execution *execution, const State *start, const State *back, uint32_t slot, Part part) {
    Symbol before = state_get(start, slot), after = state_get(back, slot);
    if (part != PART_POISON && !after.bits)
        return true;
    before.region = before.region ? before.region : execution->device;
    // A division by zero is undefined in SPIR-V, and only gives poison in MSL. Such a round need not be followed.
    if (part == PART_POISON && execution->spirv && before.poison == TERM_FALSE &&
        claim_is_excused(execution, term_and(execution->terms, back->guard, after.poison), after.poison))
        return true;
    return term_same(execution->terms, *part_of(&before, part), *part_of(&after, part), back->guard);
}

static void carry_changes(Execution *execution, Summary *loop, const State *start, const State *back, uint32_t slot) {
    Symbol after = state_get(back, slot);
    for (Part part = PART_BITS; part <= PART_REGION; part++)
        if (!stays(execution, start, back, slot, part))
            vector_push(execution->induction->arena, &loop->carried,
                        (Carried){slot, part, term_node(execution->terms, *part_of(&after, part))->width});
}

bool induction_repeat(Execution *execution, IrBlock header, const State *start, State *back) {
    Terms *terms = execution->terms;
    Induction *induction = execution->induction;
    Summary *loop = &induction->loops[header];
    if (!back)
        return false;
    loop->repeats = back->guard;
    // With the known changes undone, any difference that is left is new.
    State *rest = state_fork(terms, back, back->guard);
    for (Carried *it = loop->carried.items; it < vector_end(&loop->carried); it++) {
        it->next = read_part(execution, back, it->slot, it->part);
        write_part(execution, rest, it, stand_in(terms, it));
    }
    const IrProgram *program = execution->program;
    uint32_t known = loop->carried.count, end = execute_slot(execution, program->first_value_slot);
    for (uint32_t slot = 0; (slot = state_next_difference(start, rest, slot, end)) < end; slot++)
        carry_changes(execution, loop, start, rest, slot);
    // Values do not outlast a round, but for those that come before its start.
    for (uint32_t position = 0; position < loop->start; position++) {
        const IrBasicBlock *block = &program->blocks.items[program->blocks.items[header].body.items[position]];
        for (IrValue i = block->first; i < block->end; i++)
            if (program->instructions.items[i].slot != IR_NONE)
                carry_changes(execution, loop, start, rest,
                              execute_slot(execution, program->instructions.items[i].slot));
    }
    induction->has_learned |= loop->carried.count > known;
    return loop->carried.count > known;
}
