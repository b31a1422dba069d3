// The mutator's entry points: choosing features and operators, keeping to the size limit, generating and trimming.
#include "fuzzers/mutate/operators.h"

enum {
    DEFAULT_TARGET = 170,
    BROAD_PERCENT = 150,   // of each size, for a module with no atomics
    ATTEMPTS = 40,         // operators tried for one mutation
    CEILING_PERCENT = 150, // of the target size: a module above that has no larger mutant
    SHRINKING_STEPS = 12,
    ADOPT_PERCENT = 22, // mutations that may bring in a feature that the module lacks
};

typedef struct {
    bool (*apply)(Mutation *mutation);
    uint32_t weight;
    Features needs; // any of these; 0 for none
    bool grows;
} Operator;

static const Operator operators[] = {
    {operator_add_atomic, 110, FEATURE(ATOMIC), true},
    {operator_add_load, 70, 0, true},
    {operator_add_store, 50, 0, true},
    {operator_use_again, 25, 0, true},
    {operator_repeat, 55, 0, true},
    {operator_add_barrier, 30, FEATURE(BARRIER), true},
    {operator_add_operation, 200, FEATURES_OPERATION & ~FEATURE(MATRIX), true},
    {operator_add_operation, 50, FEATURE(MATRIX), true},
    {operator_add_assumption, 10, FEATURE(INTEGER_MATH), true},
    {operator_change_precision, 40, FEATURE(PRECISION)},
    {operator_load_part, 150, FEATURE(WHOLE), true},
    {operator_store_part, 90, FEATURE(WHOLE), true},
    {operator_add_varying, 140, FEATURE(VARYING), true},
    {operator_use_built_in, 140, FEATURE(BUILT_IN) | FEATURE(DISTANCE) | FEATURE(VIEW) | FEATURE(BARYCENTRIC), true},
    {operator_use_stage_variable, 120, FEATURE(VARYING) | FEATURE(MESH) | FEATURE(TASK), true},
    {operator_change_mode, 15, FEATURE(BUILT_IN)},
    {operator_use_image, 250, FEATURES_TEXTURE, true},
    {operator_add_ray_query, 150, FEATURE(RAY_QUERY), true},
    {operator_add_specialization, 150, FEATURE(SPEC_OPERATION), true},
    {operator_change_opcode, 70},
    {operator_change_operand, 90},
    {operator_change_index, 50},
    {operator_change_pointer, 70},
    {operator_change_order, 30, FEATURE(ORDER)},
    {operator_copy_operand, 70, FEATURE(COPY) | FEATURE(LOCAL), true},
    {operator_choose_pointer, 70, FEATURE(VARIABLE_POINTER), true},
    {operator_hoist, 40},
    {operator_wrap_in_branch, 40, FEATURE(BRANCH), true},
    {operator_wrap_in_switch, 25, FEATURE(SWITCH), true},
    {operator_add_exit, 25, FEATURE(BRANCH), true},
    {operator_add_exit, 100, FEATURE(JUMP), true},
    {operator_add_switch, 30, FEATURE(JUMP), true},
    {operator_split_return, 15, FEATURE(JUMP), true},
    {operator_add_discard, 50, FEATURE(DISCARD) | FEATURE(DEMOTE), true},
    {operator_add_interlock, 30, FEATURE(INTERLOCK), true},
    {operator_wrap_in_loop, 55, FEATURE(LOOP), true},
    {operator_add_exchange_loop, 25, FEATURE(COMPARE_EXCHANGE), true},
    {operator_outline, 55, FEATURE(CALL) | FEATURE(POINTER_PARAMETER), true},
    {operator_qualify, 50, FEATURE(QUALIFIER)},
    {operator_rename, 25, FEATURE(NAME)},
    {operator_change_option, 70},
    {operator_remove, 70},
};

// How a module's size bears on the choice of operators.
typedef enum { PRESSURE_GROW, PRESSURE_NONE, PRESSURE_SHRINK } Pressure;

static uint32_t weight_of(const Mutation *mutation, const Operator *entry, Pressure pressure) {
    if (entry->needs && !(entry->needs & mutation->allowed))
        return 0;
    if (entry->apply == operator_remove)
        return pressure == PRESSURE_GROW ? 0 : pressure == PRESSURE_SHRINK ? 10 * entry->weight : entry->weight;
    if (pressure == PRESSURE_SHRINK && entry->grows)
        return entry->weight / 3;
    bool finds_cells = !mutation_is_broad(mutation) &&
                       (entry->apply == operator_add_atomic || entry->apply == operator_change_pointer);
    return mutation_lacks(mutation, finds_cells && pressure != PRESSURE_GROW ? FEATURES_CELL : entry->needs)
               ? 4 * entry->weight
               : entry->weight;
}

static const Operator *pick_operator(Mutation *mutation, Pressure pressure) {
    uint32_t ends[COUNT_OF(operators)];
    uint32_t total = 0;
    for (uint32_t i = 0; i < COUNT_OF(operators); i++)
        ends[i] = total += weight_of(mutation, &operators[i], pressure);
    uint32_t drawn = mutation_below(mutation, total);
    uint32_t chosen = 0;
    while (drawn >= ends[chosen])
        chosen++;
    return &operators[chosen];
}

// False for a module in which no code can go.
static bool begin(Mutation *mutation, SpirvModule *module, Random *random, const MutateSettings *settings) {
    *mutation = (Mutation){module, random, settings};
    analysis_run(&mutation->analysis, module);
    mutation->allowed = mutation->analysis.features;
    return mutation->analysis.open.count != 0;
}

static void apply_operator(Mutation *mutation, Pressure pressure) {
    for (uint32_t attempt = 0; attempt < ATTEMPTS; attempt++) {
        uint32_t count = mutation->module->instructions.count;
        const Operator *entry = pick_operator(mutation, pressure);
        if (mutation->analysis.atomics.count || mutation_is_broad(mutation) ? entry->apply(mutation)
                                                                            : operator_add_atomic(mutation))
            break;
        // The analysis does not know what a failed operator left behind, so no other operator may rely on it.
        if (mutation->module->instructions.count != count) {
            Features allowed = mutation->allowed;
            mutation_sweep(mutation->module);
            begin(mutation, mutation->module, mutation->random, mutation->settings);
            mutation->allowed = allowed;
        }
    }
}

static void tidy(Mutation *mutation) {
    if (mutation->untidy)
        mutation_sweep(mutation->module);
    mutation_settle_options(mutation);
}

static bool fits(const SpirvModule *module, const MutateSettings *settings) {
    return !settings->max_words || spirv_word_count(module) <= settings->max_words;
}

static bool finish(SpirvModule *module, Random *random, const MutateSettings *settings) {
    while (!fits(module, settings))
        if (!mutate_trim(module, random_below(random, mutate_trim_steps(module))))
            return false;
    spirv_compact_ids(module);
    return true;
}

static uint32_t scaled(uint32_t instructions, Features features) {
    return features & FEATURE(ATOMIC) ? instructions : instructions * BROAD_PERCENT / 100;
}

SpirvModule *mutate_generate(Arena *arena, uint64_t seed, uint32_t instructions, const MutateSettings *settings) {
    Random random = {random_mix(seed)};
    Features features = features_draw(&random, &settings->scope, area_draw(&random, &settings->scope, 0));
    SpirvModule *module = mutation_new_shader(arena, &random, features);
    Mutation mutation;
    begin(&mutation, module, &random, settings);
    mutation.allowed = features;
    mutation_furnish_shader(&mutation);
    instructions = scaled(instructions, features);
    for (uint32_t step = 0; !step || (module->instructions.count < instructions && step < instructions); step++) {
        begin(&mutation, module, &random, settings);
        mutation.allowed = features;
        apply_operator(&mutation, PRESSURE_GROW);
        if (mutation.untidy)
            mutation_sweep(module);
    }
    // Options are drawn for what the module has come to hold.
    begin(&mutation, module, &random, settings);
    for (uint32_t i = features & FEATURE(ATOMIC) ? 3 : 3 + random_below(&random, 4); i > 0; i--)
        operator_change_option(&mutation);
    tidy(&mutation);
    finish(module, &random, settings);
    return module;
}

static uint32_t target_of(const Mutation *mutation) {
    uint32_t target = mutation->settings->target_instructions;
    return scaled(target ? target : DEFAULT_TARGET, mutation->analysis.features);
}

// A mutation uses the features that its module has, and at times adopts others from the module's area.
static void allow_features(Mutation *mutation) {
    const MutateScope *scope = &mutation->settings->scope;
    Random *random = mutation->random;
    Area area = area_draw(random, scope, mutation->allowed);
    if (!scope_areas(scope, mutation->allowed))
        mutation->allowed |= features_draw(random, scope, area) & ~FEATURES_STAGE;
    // Often a second feature comes with the first: faults sit where two meet.
    for (uint32_t percent = ADOPT_PERCENT; random_percent(random, percent); percent = 50)
        mutation->allowed |= features_draw_one(random, scope, area);
    mutation->allowed = (mutation->allowed | (area == AREA_ATOMICS ? 0 : FEATURE(FLOAT))) & ~scope->without;
}

// Removes statements until the mutant is no larger than its parent, or else takes the mutation back.
static void shrink_to(Mutation *mutation, const SpirvModule *parent) {
    SpirvModule *module = mutation->module;
    for (uint32_t step = 0; step < SHRINKING_STEPS && module->instructions.count > parent->instructions.count; step++) {
        begin(mutation, module, mutation->random, mutation->settings);
        uint32_t attempt = 0;
        while (attempt < ATTEMPTS && !operator_remove(mutation))
            attempt++;
        mutation_sweep(module);
    }
    if (module->instructions.count > parent->instructions.count) {
        *module = *parent;
        begin(mutation, module, mutation->random, mutation->settings);
    }
}

bool mutate_module(SpirvModule *module, Random *random, const MutateSettings *settings) {
    Mutation mutation;
    if (!begin(&mutation, module, random, settings))
        return false;
    bool is_too_large = module->instructions.count > (uint64_t)target_of(&mutation) * CEILING_PERCENT / 100;
    const SpirvModule *parent = is_too_large ? spirv_clone(module->arena, module) : NULL;
    allow_features(&mutation);
    apply_operator(&mutation, module->instructions.count > target_of(&mutation) ? PRESSURE_SHRINK : PRESSURE_NONE);
    if (parent) {
        mutation_sweep(module);
        shrink_to(&mutation, parent);
    }
    tidy(&mutation);
    return finish(module, random, settings);
}

bool mutate_crossover(SpirvModule *module, const SpirvModule *donor, Random *random, const MutateSettings *settings) {
    Mutation mutation;
    if (!begin(&mutation, module, random, settings) || module->instructions.count > target_of(&mutation) * 5 / 4 ||
        !mutation_splice(&mutation, donor))
        return mutate_module(module, random, settings);
    tidy(&mutation);
    return finish(module, random, settings);
}

bool mutate_suits(const SpirvModule *module, const MutateScope *scope) {
    Features features = 0;
    for (uint32_t i = 0; (scope->focus || scope->without) && i < module->instructions.count; i++)
        features |= features_of(module, module->instructions.items[i]);
    return !(features & scope->without) && (!scope->focus || scope_areas(scope, features));
}

uint32_t mutate_trim_steps(const SpirvModule *module) {
    // An analysis changes no instruction.
    SpirvModule view = *module;
    Mutation mutation;
    begin(&mutation, &view, NULL, NULL);
    return mutation_removable(&mutation).count;
}

bool mutate_trim(SpirvModule *module, uint32_t step) {
    Mutation mutation;
    begin(&mutation, module, NULL, NULL);
    Words positions = mutation_removable(&mutation);
    if (step >= positions.count)
        return false;
    mutation_remove(&mutation, positions.items[step]);
    mutation_sweep(module);
    return true;
}
