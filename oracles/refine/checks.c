// The named checks on two traces whose atomics are matched. A new check is a name in comparison.h and a row here.
#include "ir/padding.h"
#include "oracles/refine/comparison.h"
#include "oracles/refine/interface.h"

static CheckResult fails_if(bool condition) {
    return condition ? CHECK_FAILS : CHECK_PASSES;
}

static CheckResult cell_differs(Comparison *comparison, Access cell, const Write *expected, const Write *actual) {
    comparison->violation.cell = cell;
    comparison->violation.expected = expected ? *expected : (Write){0};
    comparison->violation.actual = actual ? *actual : (Write){0};
    return CHECK_FAILS;
}

static const Write *last_write_before(const Trace *trace, Place place, uint32_t step) {
    const Write *write = memory_last_write(&trace->memory, place, UINT32_MAX);
    while (write && (write->steps > step ||
                     (write->steps == step && write->instruction == trace->steps.items[step].action.instruction)))
        write = memory_previous_write(&trace->memory, write);
    return write;
}

static CheckResult check_atomic_values(Comparison *comparison) {
    if (!comparison->reads_other_value)
        return CHECK_PASSES;
    const Violation *violation = &comparison->violation;
    Access cell = comparison->spirv.steps.items[violation->step].action.access;
    return cell_differs(comparison, cell, last_write_before(&comparison->spirv, cell.stored, violation->step),
                        last_write_before(&comparison->msl, cell.stored, violation->blocker));
}

// An atomic that the MSL never got to is a casualty of its bad ending, unless it is the cause: the MSL uses the result
// of an atomic that it lacks, or spins on another cell.
static CheckResult check_atomics(Comparison *comparison) {
    const Trace *spirv = &comparison->spirv, *msl = &comparison->msl;
    const Step *ours = trace_step(spirv, comparison->violation.step),
               *theirs = trace_step(msl, comparison->violation.next);
    if (!ours || msl->self.ending == ENDED_WELL || comparison->violation.blocker < msl->steps.count)
        return fails_if(ours);
    if (msl->self.ending == ENDED_UNINITIALISED)
        return fails_if(msl->self.program->atomics.count < spirv->self.program->atomics.count);
    return fails_if(msl->self.ending == ENDED_IN_A_CYCLE && theirs && theirs->action.atomic &&
                    theirs->action.atomic->kind == ours->action.atomic->kind &&
                    !action_same_cell(&theirs->action, &ours->action));
}

static CheckResult check_extra_atomics(Comparison *comparison) {
    return fails_if(comparison->violation.blocker < comparison->msl.steps.count);
}

// MSL's `?:`, `&&` and `||` branch, where SPIR-V's OpSelect and logical operations only pass an undefined value on.
// A helper's atomic is not made, so one that is out of range only gives such a value too.
static bool may_stop_at_harmless_choice(const Comparison *comparison) {
    const Invocation *spirv = &comparison->spirv.self, *msl = &comparison->msl.self;
    bool is_undefined =
        msl->ending == ENDED_UNINITIALISED || (msl->steers_by_undefined && spirv->program->world->runs_helpers);
    return is_undefined &&
           (spirv->has_undefined_condition || (msl->steers_by_undefined && spirv->program->drops_condition));
}

static CheckResult check_termination(Comparison *comparison) {
    Ending ending = comparison->msl.self.ending;
    return ending >= ENDED_OUT_OF_FUEL || may_stop_at_harmless_choice(comparison) ? CHECK_INCONCLUSIVE
                                                                                  : fails_if(ending != ENDED_WELL);
}

// Whether a step from `begin` and before `end` releases that class of memory.
static bool is_released(const Trace *trace, uint32_t class, uint32_t begin, uint32_t end) {
    for (const Step *step; begin < end && (step = trace_step(trace, begin)); begin++)
        if (step->action.covers & class && !(step->action.atomic && step->action.atomic->acquire_only))
            return true;
    return false;
}

static bool has_outcome(const Trace *trace) {
    const Memory *memory = &trace->memory;
    for (const Write *write = memory->writes.items; write < vector_end(&memory->writes); write++)
        if (memory_class(memory, &memory->cells.items[write->cell]) != MEMORY_WORKGROUP)
            return true;
    return trace->self.program->outputs.count;
}

// What is left in workgroup memory is lost unless an invocation loads it and has an outcome, and a private access is
// never released.
static bool may_be_read(const Trace *spirv, const Cell *cell) {
    const Memory *memory = &spirv->memory;
    const Cell *own = memory_find(memory, cell->access.stored);
    if (own && own->is_private)
        return false;
    if (spirv->self.reads_identity || memory_class(memory, cell) != MEMORY_WORKGROUP)
        return true;
    bool is_read = false;
    for (const Read *read = memory->reads.items; !is_read && read < vector_end(&memory->reads); read++)
        is_read = read->access.stored.object == cell->access.stored.object;
    for (const Step *step = spirv->steps.items; !is_read && step < vector_end(&spirv->steps); step++)
        is_read = step->action.atomic && step->action.access.stored.object == cell->access.stored.object;
    return is_read && has_outcome(spirv);
}

static bool ever_stores(const Memory *memory, Place place, uint32_t value) {
    const Write *write = memory_last_write(memory, place, UINT32_MAX);
    while (write && write->after != value && !write->inexact)
        write = memory_previous_write(memory, write);
    return write;
}

// The first store to the cell whose value one program releases and the other never stores, or NULL. When it is stored
// is a matter for the ordering check.
static const Write *find_unmatched_release(const Trace *trace, const Trace *other, const Cell *cell) {
    const Memory *memory = &trace->memory;
    const Write *found = NULL, *write = memory_last_write(memory, cell->access.stored, UINT32_MAX);
    for (uint32_t end = UINT32_MAX; write; end = write->steps, write = memory_previous_write(memory, write)) {
        // The MSL is free to give a value to what has none.
        bool matters = write->was_defined ? write->after != write->before && !write->was_inexact
                                          : trace->self.program->side == SIDE_SPIRV;
        if (matters && !write->inexact && invocation_instruction(&trace->self, write->instruction)->kind == IR_STORE &&
            is_released(trace, memory_class(memory, cell), write->steps, end) &&
            !ever_stores(&other->memory, cell->access.stored, write->after))
            found = write;
    }
    return found;
}

static CheckResult check_released(Comparison *comparison) {
    const Trace *spirv = &comparison->spirv, *sides[] = {spirv, &comparison->msl};
    for (uint32_t side = 0; side < 2 && spirv->self.program->synchronizes && match_signals_others(spirv); side++) {
        const Memory *memory = &sides[side]->memory;
        for (const Cell *cell = memory->cells.items; cell < vector_end(&memory->cells); cell++) {
            const Write *write = find_unmatched_release(sides[side], sides[!side], cell);
            if (!write || !is_released(spirv, memory_class(memory, cell), 0, UINT32_MAX) || !may_be_read(spirv, cell))
                continue;
            const Write *other =
                memory_last_write(&sides[!side]->memory, cell->access.stored, write - memory->writes.items + 1);
            other = other && ever_stores(memory, cell->access.stored, other->after) ? NULL : other;
            return cell_differs(comparison, cell->access, side ? other : write, side ? write : other);
        }
    }
    return CHECK_PASSES;
}

static CheckResult check_discard(Comparison *comparison) {
    return fails_if(comparison->spirv.self.discarded != comparison->msl.self.discarded);
}

// A write to padding is only a note. Most are left out of the IR, but not those through a pointer that is a variable.
static bool is_padding(const IrProgram *program, const Access *access) {
    const World *world = program->world;
    return access->stored.object == access->named.object && access->stored.object < world->objects.count &&
           padding_covers(&world->objects.items[access->stored.object], access->stored.offset, access->size);
}

// `program` is the SPIR-V's, or NULL.
static const Cell *find_difference(const IrProgram *program, Memory *spirv, Memory *msl) {
    Memory *sides[] = {spirv, msl};
    for (uint32_t side = 0; side < 2; side++) {
        for (const Write *write = sides[side]->writes.items; write < vector_end(&sides[side]->writes); write++) {
            const Cell *cell = &sides[side]->cells.items[write->cell];
            if (write->previous || memory_class(sides[side], cell) == MEMORY_WORKGROUP ||
                (side && program && is_padding(program, &cell->access)))
                continue;
            Cell expected = memory_peek(sides[0], cell), actual = memory_peek(sides[1], cell);
            if (value_differs(program ? value_relax(program, cell_value(&expected)) : cell_value(&expected),
                              cell_value(&actual)))
                return cell;
        }
    }
    return NULL;
}

const Cell *checks_find_difference(Memory *spirv, Memory *msl) {
    return find_difference(NULL, spirv, msl);
}

const Cell *checks_find_final_difference(Comparison *comparison) {
    return find_difference(comparison->spirv.self.program, &comparison->spirv.memory, &comparison->msl.memory);
}

static CheckResult check_memory(Comparison *comparison) {
    const Cell *cell = checks_find_final_difference(comparison);
    if (!cell)
        return CHECK_PASSES;
    return cell_differs(comparison, cell->access,
                        memory_last_write(&comparison->spirv.memory, cell->access.stored, UINT32_MAX),
                        memory_last_write(&comparison->msl.memory, cell->access.stored, UINT32_MAX));
}

static CheckResult check_outputs(Comparison *comparison) {
    const Invocation *spirv = &comparison->spirv.self, *msl = &comparison->msl.self;
    for (uint32_t i = 0; !spirv->discarded && i < spirv->program->outputs.count; i++) {
        const IrOutput *ours = comparison->violation.output = &spirv->program->outputs.items[i];
        const IrOutput *theirs = ir_find_output(msl->program, ours->is_built_in, ours->index, ours->lane);
        Value expected = spirv->slots[ours->slot];
        if (!expected.poison && !theirs && !interface_may_lack(spirv->program, msl->program, ours, &(const char *){0}))
            return CHECK_FAILS;
        if (expected.poison || !theirs || theirs->width != ours->width)
            continue;
        Value actual = msl->slots[theirs->slot];
        if (actual.poison || value_differs(value_relax(spirv->program, expected), actual))
            return CHECK_FAILS;
    }
    return CHECK_PASSES;
}

bool checks_end_alike(Comparison *comparison) {
    Violation found = comparison->violation;
    bool alike = check_discard(comparison) == CHECK_PASSES && check_memory(comparison) == CHECK_PASSES &&
                 check_outputs(comparison) == CHECK_PASSES;
    comparison->violation = found;
    return alike;
}

CheckResult checks_run(Comparison *comparison) {
    static CheckResult (*const checks[CHECK_COUNT])(Comparison *) = {
        [CHECK_ATOMIC_VALUES] = check_atomic_values,
        [CHECK_ATOMICS] = check_atomics,
        [CHECK_EXTRA_ATOMICS] = check_extra_atomics,
        [CHECK_TERMINATION] = check_termination,
        [CHECK_RELEASED] = check_released,
        [CHECK_DISCARD] = check_discard,
        [CHECK_MEMORY] = check_memory,
        [CHECK_OUTPUTS] = check_outputs,
        [CHECK_ORDERING] = ordering_check,
    };
    if (comparison->spirv.self.has_chosen) {
        comparison->violation.check = CHECK_TERMINATION;
        return comparison->msl.self.ending == ENDED_OUT_OF_RANGE ? CHECK_FAILS : CHECK_INCONCLUSIVE;
    }
    // The texel layout does not depend on the matching, and comparison_run() checks it once for all.
    for (Check check = CHECK_TEXEL_LAYOUT + 1; check < CHECK_COUNT; check++) {
        CheckResult result = checks[check](comparison);
        comparison->violation.check = check;
        if (result != CHECK_PASSES)
            return result;
    }
    return CHECK_PASSES;
}
