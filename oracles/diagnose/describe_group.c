// The witness of a counterexample that several invocations make.
#include "oracles/diagnose/group.h"
#include "spirv/grammar.h"

enum { MOST_SHRINKING_FUEL = 1 << 22, MOST_QUAD_LINES = 24, APPLE_SUBGROUP_SIZE = 32 };
enum { SCHEDULE_TRIALS = 6, SCHEDULE_FUEL = 1 << 20 };

// Keeps the change if the same check still fails, and the SPIR-V is still defined.
static bool try_size(Search *search, Comparison **found, uint32_t position, uint64_t value) {
    Inputs *inputs = (*found)->spirv.self.inputs;
    Input old = inputs->entries.items[position];
    inputs->entries.items[position].value = value;
    Comparison *smaller = group_search_compare(search, inputs, (*found)->group->shape);
    if (!smaller || smaller->violation.check != (*found)->violation.check) {
        inputs->entries.items[position] = old;
        return false;
    }
    *found = smaller;
    search->spare = !search->spare;
    return true;
}

// Only sizes are shrunk: the values tell the invocations apart.
static Comparison *shrink_sizes(Search *search, Comparison *found) {
    const Inputs *inputs = found->spirv.self.inputs;
    uint64_t most_spent = search->spent + MOST_SHRINKING_FUEL;
    for (uint32_t i = 0; i < inputs->entries.count; i++) {
        Input input = inputs->entries.items[i];
        bool is_bytes = input.key.detail == PROPERTY_BYTES;
        if (input.key.kind != INPUT_PROPERTY || (!is_bytes && input.key.detail > PROPERTY_Z))
            continue;
        for (uint64_t size = 1; search->spent < most_spent; size *= 4) {
            uint64_t value = !is_bytes ? size - 1 : size > 1 ? size * BUFFER_GRANULE : 0;
            if (value >= input.value || try_size(search, &found, i, value))
                break;
        }
    }
    return found;
}

static void copy_input(void *context, Input *input, uint64_t current) {
    input->value = inputs_get(context, input->key, input->use, current)->value;
}

// Those that are the same for all members.
static Inputs *shared_inputs(Arena *arena, const Invocation *invocation) {
    Inputs *shared = arena_new(arena, Inputs), *all = invocation->inputs;
    *shared = (Inputs){arena, copy_input, all};
    for (uint32_t i = 0; i < all->entries.count; i++) {
        Input input = all->entries.items[i];
        IrInstruction read = {IR_INPUT,
                              input.key.kind,
                              input.key.width,
                              input.use == USE_FLOAT,
                              .index = input.key.index,
                              .bits = input.key.element};
        if (!member_input(invocation, &read, &(Value){0}))
            inputs_get(shared, input.key, input.use, 0);
    }
    return shared;
}

static bool has_scalar(const WitnessInvocation *invocation, WitnessScalar scalar) {
    for (const WitnessScalar *it = invocation->scalars.items; it < vector_end(&invocation->scalars); it++)
        if (it->kind == scalar.kind && it->index == scalar.index && it->lane == scalar.lane)
            return true;
    return false;
}

// An input that differs between the members goes to each of them, and for a quad on a line too.
static void describe_input(Arena *arena, const GroupRun *run, const IrInstruction *it, WitnessGroup *group,
                           Strings *lines) {
    bool is_location = it->detail == INPUT_LOCATION;
    WitnessScalar scalar = {is_location ? SCALAR_LOCATION : SCALAR_BUILT_IN, it->index, (uint32_t)it->bits};
    Value value;
    if (!member_input(run->invocations, it, &value) || value.inexact || has_scalar(group->invocations.items, scalar))
        return;
    Text text = {arena};
    if (is_location)
        text_format(&text, "input %u", it->index);
    else
        text_append(&text, spirv_enumerant_name("BuiltIn", it->index));
    text_format(&text, it->is_float ? ".%c =" : " =", "xyzw"[it->bits % 4]);
    for (uint32_t i = 0; i < group->invocations.count; i++) {
        member_input(&run->invocations[i], it, &value);
        scalar.value = !is_location && it->index == SpvBuiltInSubgroupSize ? run->shape->subgroup_size : value.bits;
        vector_push(arena, &group->invocations.items[i].scalars, scalar);
        text_format(&text, "%s %g", i ? "," : "",
                    it->is_float ? bits_to_float(scalar.value, it->width) : (double)scalar.value);
    }
    if (run->shape->is_quad && lines->count < MOST_QUAD_LINES)
        vector_push(arena, lines, text_string(&text));
}

static void describe_members(Arena *arena, const GroupRuns *runs, WitnessGroup *group, Strings *lines) {
    for (uint32_t i = 0; i < group_count(&runs->shape); i++)
        vector_push(arena, &group->invocations, (WitnessInvocation){0});
    for (uint32_t axis = 0; axis < 3 && !runs->shape.is_quad; axis++)
        describe_input(
            arena, &runs->spirv,
            &(IrInstruction){IR_INPUT, INPUT_BUILT_IN, 32, .index = SpvBuiltInLocalInvocationId, .bits = axis}, group,
            lines);
    for (const GroupRun *run = &runs->spirv; run; run = run == &runs->spirv ? &runs->msl : NULL)
        for (const IrInstruction *it = run->program->instructions.items; it < vector_end(&run->program->instructions);
             it++)
            if (it->kind == IR_INPUT && !it->is_dead)
                describe_input(arena, run, it, group, lines);
}

// describe_witness() lists the first value of a cell that an atomic reads only if the trace has that step.
static void list_atomics(Trace *trace) {
    const Memory *memory = &trace->memory;
    for (const Write *write = memory->writes.items; write < vector_end(&memory->writes); write++) {
        const IrInstruction *it = invocation_instruction(&trace->self, write->instruction);
        if (it->kind == IR_ATOMIC && !write->previous)
            vector_push(memory->arena, &trace->steps,
                        (Step){{IR_ATOMIC, write->instruction, &trace->self.program->atomics.items[it->index],
                                memory->cells.items[write->cell].access}});
    }
}

static Witness *describe_runs(Arena *arena, const Comparison *comparison) {
    static const char *const turns[] = {
        [SCHEDULE_LOCKSTEP] = "in the MSL they take turns, one access each",
        [SCHEDULE_ASCENDING] = "in the MSL each runs until it must wait, from the first to the last",
        [SCHEDULE_DESCENDING] = "in the MSL each runs until it must wait, from the last to the first"};
    const GroupRuns *runs = comparison->group;
    WitnessGroup *group = arena_new(arena, WitnessGroup);
    bool has_subgroups = group_uses_subgroups(runs->spirv.program) || group_uses_subgroups(runs->msl.program);
    *group =
        (WitnessGroup){.subgroup_size = has_subgroups ? runs->shape.subgroup_size : 0, runs->shown, runs->msl.schedule};
    Strings lines = {0};
    vector_push(arena, &lines,
                runs->shape.is_quad
                    ? "one quad runs: invocations 0 and 1 side by side, and 2 and 3 below them"
                    : arena_format(arena, "one workgroup runs, of %u invocations", group_count(&runs->shape)));
    if (has_subgroups)
        vector_push(arena, &lines,
                    arena_format(arena, "subgroups have %u lanes, and are filled in order", group->subgroup_size));
    if (group->schedule != SCHEDULE_ANY)
        vector_push(arena, &lines, turns[group->schedule]);
    describe_members(arena, runs, group, &lines);

    Trace spirv = comparison->spirv, msl = comparison->msl;
    spirv.self.inputs = msl.self.inputs = shared_inputs(spirv.self.arena, &spirv.self);
    list_atomics(&spirv);
    Witness *witness = describe_witness(arena, &spirv, &msl);
    for (uint32_t i = 0; i < witness->lines.count; i++)
        vector_push(arena, &lines, witness->lines.items[i]);
    witness->lines = lines;
    witness->group = group;
    witness->needs_others = true;
    return witness;
}

Witness *describe_group(Search *search, Arena *arena) {
    search->found = shrink_sizes(search, search->found);
    Witness *witness = describe_runs(arena, search->found);
    GroupShape shape = search->found->group->shape;
    bool is_other_size = witness->group->subgroup_size && shape.subgroup_size != APPLE_SUBGROUP_SIZE;
    shape.subgroup_size = APPLE_SUBGROUP_SIZE;
    if (is_other_size && group_search_compare(search, search->found->spirv.self.inputs, shape))
        witness->lines.items[1] =
            arena_format(arena, "%s; with %d the outcomes differ too", witness->lines.items[1], APPLE_SUBGROUP_SIZE);
    return witness;
}

Witness *describe_schedule(Search *search, Arena *arena) {
    Comparison *found = search->spirv->world->stage == SpvExecutionModelGLCompute
                            ? group_search_next(search, SCHEDULE_TRIALS, SCHEDULE_FUEL)
                            : NULL;
    if (!found || found->violation.check != CHECK_MEMORY)
        return NULL;
    search_keep(search, found);
    Witness *witness = describe_group(search, arena);
    Explanation outcome = explain_group(search->found->spirv.self.arena, search->found);
    vector_push(
        arena, &witness->lines,
        arena_format(arena, "in the end %s in the SPIR-V, and %s in the MSL", outcome.expected, outcome.actual));
    return witness;
}
