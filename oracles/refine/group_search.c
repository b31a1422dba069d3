#include "oracles/refine/group_search.h"

#include "oracles/interpret/draw.h"

enum { MOST_INVOCATIONS = 1024, MOST_VALUES = 1 << 21, MOST_REPAIRS = 8, SPECIALIZED_SIZE = 16, PARTING_TRIALS = 12 };

typedef struct {
    Draw draw;
    const World *world;
    GroupShape shape;
    bool keeps_defaults; // of specialization constants
} GroupDraw;

static bool is_subgroup_input(const IrInstruction *it) {
    return it->kind == IR_INPUT && it->detail == INPUT_BUILT_IN && it->index >= SpvBuiltInSubgroupSize &&
           it->index <= SpvBuiltInSubgroupLocalInvocationId;
}

bool group_uses_subgroups(const IrProgram *program) {
    for (const IrInstruction *it = program->instructions.items; it < vector_end(&program->instructions); it++) {
        GroupKind kind = it->kind == IR_OPAQUE ? program->opaques.items[it->index].group.kind : GROUP_NONE;
        if ((kind > GROUP_DERIVATIVE && kind != GROUP_HELPER) || (is_subgroup_input(it) && !it->is_dead) ||
            (it->kind == IR_BARRIER && it->detail == WAIT_SUBGROUP))
            return true;
    }
    return false;
}

// All invocations reach a barrier in the entry block.
static bool works_together(const IrProgram *program) {
    for (IrValue i = 0; i < program->instructions.count; i++) {
        const IrInstruction *it = &program->instructions.items[i];
        if ((it->kind == IR_OPAQUE && program->opaques.items[it->index].convergent) ||
            (it->kind == IR_BARRIER && it->detail == WAIT_WORKGROUP && i >= program->blocks.items[0].end))
            return true;
    }
    return false;
}

static bool has_free_size(const World *world, uint32_t axis) {
    const WorldConstant *constant =
        world->local_size_spec_id[axis] < 0 ? NULL : world_constant(world, (uint32_t)world->local_size_spec_id[axis]);
    return constant && constant->free && constant->width == 32;
}

// False if the stage has no such group, or it is too large to run.
static bool choose_shape(const Search *search, uint32_t trial, GroupShape *shape) {
    // Software drivers have the first size, and so can confirm a witness. Apple's GPUs have the second.
    static const uint32_t subgroup_sizes[] = {8, 32, 8, 4, 32, 64};
    const World *world = search->spirv->world;
    *shape = (GroupShape){{2, 2, 1}, subgroup_sizes[trial % COUNT_OF(subgroup_sizes)], true};
    if (world->stage != SpvExecutionModelGLCompute)
        return world->stage == SpvExecutionModelFragment;
    shape->is_quad = false;
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < 3 && count <= MOST_INVOCATIONS; axis++)
        count *= shape->size[axis] = world->local_size[axis] ? world->local_size[axis] : 1;
    bool shares_id = world->local_size_spec_id[0] == world->local_size_spec_id[1] ||
                     world->local_size_spec_id[0] == world->local_size_spec_id[2];
    if (count == 1 && has_free_size(world, 0) && !shares_id)
        count = shape->size[0] = SPECIALIZED_SIZE;
    return count <= MOST_INVOCATIONS &&
           count * (search->spirv->instructions.count + search->msl->instructions.count) <= MOST_VALUES;
}

// The dispatch has this one workgroup, of the shape's size.
static void draw_for_group(void *context, Input *input, uint64_t current) {
    GroupDraw *it = context;
    InputKey key = input->key;
    draw_input(&it->draw, input, current);
    if (key.kind == INPUT_BUILT_IN && (key.index == SpvBuiltInWorkgroupId || key.index == SpvBuiltInNumWorkgroups))
        input->value = 0;
    if (key.kind == INPUT_SPECIALIZED && it->keeps_defaults)
        input->value = 0;
    for (uint32_t axis = 0; axis < 3 && !it->shape.is_quad; axis++) {
        if (it->world->local_size_spec_id[axis] != (int32_t)key.index)
            continue;
        if (key.kind == INPUT_SPECIALIZED || key.kind == INPUT_SPECIALIZATION)
            input->value = key.kind == INPUT_SPECIALIZED ? 1 : it->shape.size[axis];
    }
}

static Inputs *draw_inputs(Search *search, uint32_t trial, GroupShape shape) {
    static const Style styles[] = {STYLE_DISTINCT, STYLE_SHADING, STYLE_TINY, STYLE_MIXED, STYLE_SIGNS};
    GroupDraw *draw = arena_new(search->arena, GroupDraw);
    *draw =
        (GroupDraw){{{random_mix(trial + 1)}, styles[trial % COUNT_OF(styles)], &search->numbers, .addresses = true},
                    search->spirv->world,
                    shape,
                    trial % 4 != 3};
    draw->draw.drawn = trial * 7;
    draw->draw.world = draw->world;
    draw->draw.has_quad = shape.is_quad;
    if (shape.is_quad && trial % 3)
        draw->draw.style = STYLE_SHADING;
    Inputs *inputs = arena_new(search->arena, Inputs);
    *inputs = (Inputs){search->arena, draw_for_group, draw};
    for (uint32_t axis = 0; axis < 3 && !shape.is_quad; axis++) {
        uint32_t id = (uint32_t)draw->world->local_size_spec_id[axis];
        if (has_free_size(draw->world, axis)) {
            inputs_get(inputs, (InputKey){INPUT_SPECIALIZED, 1, id}, USE_INTEGER, 0);
            inputs_get(inputs, (InputKey){INPUT_SPECIALIZATION, 32, id}, USE_INTEGER, 0);
        }
    }
    return inputs;
}

// Many invocations need more room than one, so that is tried first. False if there is nothing left to change.
static bool repair(Inputs *inputs, const Invocation *failed) {
    GroupDraw *it = inputs->context;
    Input *culprit = failed->culprit ? &inputs->entries.items[failed->culprit - 1] : NULL;
    if (!it->draw.large && failed->ending == ENDED_OUT_OF_RANGE) {
        it->draw.large = true;
        for (Input *input = inputs->entries.items; input < vector_end(&inputs->entries); input++)
            if (input->key.kind == INPUT_PROPERTY)
                draw_input(&it->draw, input, 0);
        return true;
    }
    if (!culprit || culprit->key.kind == INPUT_BUILT_IN)
        return false;
    for (uint32_t axis = 0; axis < 3; axis++)
        if ((culprit->key.kind == INPUT_SPECIALIZED || culprit->key.kind == INPUT_SPECIALIZATION) &&
            it->world->local_size_spec_id[axis] == (int32_t)culprit->key.index)
            return false;
    draw_again(&it->draw, culprit);
    return true;
}

static void run_once(Search *search, GroupRun *run, const GroupRun *settings) {
    *run = *settings;
    scheduler_run(run);
    search->spent += run->spent;
}

// Which atomics contend is known only afterwards, so a run with any is made again.
static void run_for_any_order(Search *search, GroupRun *run, GroupRun settings) {
    run_once(search, run, &settings);
    if (run->failed || run->conflicts.has_race || !run->rests_on_order)
        return;
    settings.contended = arena_copy(settings.arena, &run->conflicts.contended, sizeof(Words));
    run_once(search, run, &settings);
}

static Comparison *compare_runs(Arena *arena, GroupRuns *runs) {
    const GroupRun *msl = &runs->msl;
    uint32_t first = msl->failed ? msl->failed->member->index : 0;
    uint32_t end = runs->shape.is_quad && !msl->failed ? QUAD_SIZE : first + 1;
    for (runs->shown = first; runs->shown < end; runs->shown++) {
        Comparison *comparison = arena_new(arena, Comparison);
        comparison->spirv = (Trace){runs->spirv.invocations[runs->shown], .memory = runs->spirv.memory};
        comparison->msl = (Trace){msl->invocations[runs->shown], .memory = msl->memory};
        comparison->group = runs;
        bool fails = checks_run(comparison) == CHECK_FAILS;
        // A translator may have only a wider barrier for a narrow one; guarantees_convergence.c judges that.
        if (msl->parting.barrier ? !runs->spirv.program->has_narrow_barrier : fails)
            return comparison;
    }
    return NULL;
}

static GroupRuns *run_spirv(Search *search, Inputs *inputs, GroupShape shape) {
    Arena *arena = &search->runs[search->spare];
    arena_reset(arena);
    GroupRuns *runs = arena_new(arena, GroupRuns);
    runs->shape = shape;
    run_for_any_order(search, &runs->spirv, (GroupRun){search->spirv, arena, inputs, search->fuel, &runs->shape});
    return runs;
}

static GroupRun settings_for_msl(const Search *search, const GroupRuns *runs) {
    return (GroupRun){search->msl,      runs->spirv.arena, runs->spirv.inputs,
                      search->fuel * 4, &runs->shape,      .has_garbage = search->spirv->synchronizes};
}

static Comparison *run_msl(Search *search, GroupRuns *runs) {
    static const Schedule schedules[] = {SCHEDULE_ASCENDING, SCHEDULE_DESCENDING, SCHEDULE_LOCKSTEP};
    if (runs->spirv.failed || runs->spirv.conflicts.has_race)
        return NULL;
    GroupRun settings = settings_for_msl(search, runs);
    run_for_any_order(search, &runs->msl, settings);
    Comparison *found = runs->msl.conflicts.has_race ? NULL : compare_runs(settings.arena, runs);
    bool rests_on_order = runs->msl.rests_on_order;
    for (size_t i = 0; i < COUNT_OF(schedules) && rests_on_order && !found; i++) {
        settings.schedule = schedules[i];
        run_once(search, &runs->msl, &settings);
        found = compare_runs(settings.arena, runs);
    }
    return found;
}

Comparison *group_search_compare(Search *search, Inputs *inputs, GroupShape shape) {
    return run_msl(search, run_spirv(search, inputs, shape));
}

// NULL if the group is too large.
static GroupRuns *next_defined_run(Search *search, uint64_t most_spent) {
    GroupShape shape;
    uint32_t trial = search->groups_drawn++;
    if (!choose_shape(search, trial, &shape))
        return NULL;
    Inputs *inputs = draw_inputs(search, trial, shape);
    GroupRuns *runs = run_spirv(search, inputs, shape);
    for (uint32_t attempt = 0; runs->spirv.failed && attempt < MOST_REPAIRS && search->spent < most_spent &&
                               repair(inputs, runs->spirv.failed);
         attempt++)
        runs = run_spirv(search, inputs, shape);
    return runs;
}

Comparison *group_search_next(Search *search, uint32_t trials, uint64_t fuel) {
    uint64_t most_spent = search->spent + fuel;
    Comparison *found = NULL;
    for (GroupRuns *runs;
         !found && trials-- && search->spent < most_spent && (runs = next_defined_run(search, most_spent));)
        found = run_msl(search, runs);
    return found;
}

bool search_groups(Search *search, uint32_t count, uint64_t fuel) {
    if (!search->found && (works_together(search->spirv) || works_together(search->msl)))
        search_keep(search, group_search_next(search, count, fuel));
    return search->found;
}

const GroupRun *group_search_parting(Search *search) {
    uint64_t most_spent = search->spent + MOST_VALUES;
    GroupRuns *runs;
    for (uint32_t trial = 0;
         trial < PARTING_TRIALS && search->spent < most_spent && (runs = next_defined_run(search, most_spent));
         trial++) {
        GroupRun settings = settings_for_msl(search, runs);
        if (!runs->spirv.failed)
            run_once(search, &runs->msl, &settings);
        if (runs->msl.parting.barrier)
            return &runs->msl;
    }
    return NULL;
}
