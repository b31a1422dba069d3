// Seeded properties of the mutator: validity, determinism, limits, options and breadth.
#include "fuzzers/mutate/classify.h"
#include "fuzzers/mutate/mutate.h"
#include "spirv/load.h"
#include "spirv/tools.h"
#include "tests/unit.h"

static const MutateSettings defaults = {0}, atomics = {.scope.focus = AREA(ATOMICS)};

static int set_up(void **state) {
    static Arena arena;
    *state = &arena;
    return 0;
}

static int tear_down(void **state) {
    arena_free(*state);
    return 0;
}

static void assert_valid(const SpirvModule *module) {
    Error error;
    if (!spirv_validate(module, &error))
        fail_msg("%s\n%s", error.message, spirv_disassemble(module->arena, module));
}

static bool same(const SpirvModule *a, const SpirvModule *b) {
    Words first = spirv_write(a->arena, a);
    Words second = spirv_write(b->arena, b);
    return first.count == second.count && !memcmp(first.items, second.items, first.count * sizeof *first.items);
}

static uint32_t count_opcode(const SpirvModule *module, SpvOp opcode) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < module->instructions.count; i++)
        count += module->instructions.items[i]->opcode == opcode;
    return count;
}

static uint32_t code_size(const SpirvModule *module) {
    uint32_t start = 0;
    while (module->instructions.items[start]->opcode != SpvOpFunction)
        start++;
    return module->instructions.count - start;
}

static Features features_in(const SpirvModule *module) {
    Features features = 0;
    for (uint32_t i = 0; i < module->instructions.count; i++)
        features |= features_of(module, module->instructions.items[i]);
    return features;
}

static SpirvModule *load(Arena *arena, const char *path) {
    Error error;
    SpirvModule *module = spirv_load(arena, path, NULL, &error);
    if (!module)
        fail_msg("%s", error.message);
    return module;
}

static Strings seed_paths(Arena *arena) {
    Strings paths = {0};
    assert_true(file_list(arena, SOURCE_DIR "/corpus/seeds", false, &paths, NULL));
    assert_true(paths.count > 0);
    return paths;
}

// Mutates and crosses the module step by step, validating each result. Returns how many steps changed it.
static uint32_t walk(SpirvModule *module, const SpirvModule *donor, uint64_t seed, uint32_t steps) {
    Random random = {seed};
    uint32_t changes = 0;
    for (uint32_t step = 0; step < steps; step++) {
        SpirvModule *old = spirv_clone(module->arena, module);
        assert_true(step % 6 == 5 ? mutate_crossover(module, donor, &random, &defaults)
                                  : mutate_module(module, &random, &defaults));
        assert_valid(module);
        changes += !same(old, module);
    }
    return changes;
}

static void seeds_are_valid_and_hold_no_minimum_or_maximum(void **state) {
    static const SpvOp banned[] = {SpvOpAtomicSMin, SpvOpAtomicUMin,    SpvOpAtomicSMax,
                                   SpvOpAtomicUMax, SpvOpAtomicFMinEXT, SpvOpAtomicFMaxEXT};
    Strings paths = seed_paths(*state);
    for (uint32_t i = 0; i < paths.count; i++) {
        SpirvModule *seed = load(*state, paths.items[i]);
        assert_valid(seed);
        for (uint32_t j = 0; j < COUNT_OF(banned); j++)
            assert_int_equal(count_opcode(seed, banned[j]), 0);
    }
}

static void mutants_of_seeds_are_valid(void **state) {
    Strings paths = seed_paths(*state);
    for (uint32_t i = 0; i < 4 * paths.count; i++)
        walk(load(*state, paths.items[i % paths.count]), load(*state, paths.items[i / 4]), i, 30);
}

static void generated_modules_and_their_mutants_are_valid_and_differ(void **state) {
    uint32_t changes = 0;
    for (uint32_t seed = 0; seed < 100; seed++) {
        SpirvModule *module = mutate_generate(*state, seed, 100, &defaults);
        assert_valid(module);
        assert_in_range(module->instructions.count, 100, 480);
        changes += walk(module, mutate_generate(*state, 1000 + seed, 100, &defaults), seed, 30);
        arena_reset(*state);
    }
    assert_in_range(changes, 2900, 3000);
}

static void the_same_seed_gives_the_same_module(void **state) {
    SpirvModule *results[3];
    for (uint32_t i = 0; i < COUNT_OF(results); i++) {
        results[i] = mutate_generate(*state, 7, 80, &defaults);
        walk(results[i], mutate_generate(*state, 8, 80, &defaults), i / 2, 20);
    }
    assert_true(same(results[0], results[1]));
    assert_false(same(results[0], results[2]));
}

static void crossover_brings_an_atomic_and_leaves_the_donor_alone(void **state) {
    const SpirvModule *donor = load(*state, SOURCE_DIR "/corpus/seeds/texel-buffer.spvasm");
    const SpirvModule *untouched = spirv_clone(*state, donor);
    uint32_t brought = 0;
    Random random = {1};
    for (uint32_t i = 0; i < 20; i++) {
        SpirvModule *module = load(*state, SOURCE_DIR "/corpus/seeds/workgroup-sum.spvasm");
        assert_true(mutate_crossover(module, donor, &random, &defaults));
        brought += count_opcode(module, SpvOpAtomicOr) && (features_in(module) & FEATURE(IMAGE_BUFFER));
    }
    assert_in_range(brought, 10, 20);
    assert_true(same(donor, untouched));
}

static void results_keep_to_the_size_limit(void **state) {
    MutateSettings settings = {.max_words = 420, .target_instructions = 1000, .scope = atomics.scope};
    SpirvModule *module = mutate_generate(*state, 3, 50, &settings);
    SpirvModule *donor = mutate_generate(*state, 4, 150, &atomics);
    Random random = {5};
    uint32_t largest = 0;
    for (uint32_t step = 0; step < 300; step++) {
        SpirvModule *mutant = spirv_clone(*state, module);
        if (!(step % 4 ? mutate_module(mutant, &random, &settings)
                       : mutate_crossover(mutant, donor, &random, &settings)))
            continue;
        uint32_t words = spirv_write(*state, mutant).count;
        largest = words > largest ? words : largest;
        assert_valid(module = mutant);
    }
    assert_in_range(largest, 400, 420);
    settings.max_words = 20;
    assert_false(mutate_module(module, &random, &settings));
}

static void a_long_lineage_of_any_area_stays_near_its_target_size(void **state) {
    for (Area area = 0; area < AREA_COUNT; area++) {
        MutateSettings settings = {.target_instructions = 120, .scope.focus = 1U << area};
        SpirvModule *module = mutate_generate(*state, 10, 120, &settings);
        Random random = {10};
        for (uint32_t step = 0; step < 800; step++) {
            assert_true(mutate_module(module, &random, &settings));
            assert_in_range(module->instructions.count, 12, area == AREA_ATOMICS ? 300 : 450);
        }
        assert_valid(module);
        arena_reset(*state);
    }
}

static void a_module_far_above_its_target_changes_and_never_grows(void **state) {
    MutateSettings settings = {.target_instructions = 40};
    uint32_t changes = 0;
    for (uint32_t seed = 0; seed < 100; seed++) {
        const SpirvModule *parent = mutate_generate(*state, seed, 200, &defaults);
        SpirvModule *mutant = spirv_clone(*state, parent);
        assert_true(mutate_module(mutant, &(Random){seed}, &settings));
        assert_valid(mutant);
        assert_true(mutant->instructions.count <= parent->instructions.count + 1); // the options take one
        changes += !same(parent, mutant);
        arena_reset(*state);
    }
    assert_in_range(changes, 85, 100);
}

static void fixed_options_stay_and_the_others_vary(void **state) {
    MutateSettings settings = {0};
    options_set(&settings.fixed, OPTION_VERSION, 20000);
    options_set(&settings.fixed, OPTION_DECORATION_BINDING, 1);
    SpirvModule *module = load(*state, SOURCE_DIR "/corpus/seeds/image-2d.spvasm");
    Random random = {11};
    Options given = {0};
    for (uint32_t step = 0; step < 1000; step++) {
        Options options = {0};
        assert_true(mutate_module(module, &random, &settings));
        assert_true(options_from_module(module, &options, NULL));
        assert_int_equal(options_get(&options, OPTION_VERSION), 20000);
        assert_int_equal(options_get(&options, OPTION_DECORATION_BINDING), 1);
        options_merge(&given, &options);
    }
    assert_true(options_given_count(&given) >= options_given_count(&settings.fixed) + 5);
}

static void unknown_instructions_survive_and_mutants_stay_valid(void **state) {
    uint32_t survived = 0;
    for (uint32_t seed = 0; seed < 40; seed++) {
        SpirvModule *module = load(*state, SOURCE_DIR "/tests/mutate/foreign.spvasm");
        walk(module, spirv_clone(*state, module), seed, 12);
        survived += count_opcode(module, SpvOpMatrixTimesVector) && count_opcode(module, SpvOpImageSampleImplicitLod) &&
                    count_opcode(module, SpvOpGroupNonUniformIAdd);
    }
    assert_in_range(survived, 15, 40); // each goes when nothing uses it
}

static void every_feature_appears_and_none_in_every_module(void **state) {
    uint32_t counts[FEATURE_KINDS] = {0};
    for (uint32_t seed = 0; seed < 1500; seed++) {
        MutateSettings settings = {.scope.is_wide = seed % 2};
        Features features = features_in(mutate_generate(*state, seed, 120, &settings));
        for (uint32_t feature = 0; feature < FEATURE_KINDS; feature++)
            counts[feature] += features >> feature & 1;
        arena_reset(*state);
    }
    for (uint32_t feature = 0; feature < FEATURE_KINDS; feature++)
        if (!counts[feature] || counts[feature] > 1100)
            fail_msg("feature %u is in %u modules of 1500", feature, counts[feature]);
}

static void modules_and_their_mutants_keep_to_the_scope(void **state) {
    MutateSettings settings = {0};
    assert_true(
        mutate_scope_parse("sampling,tessellation", "fragment,tess-control,half,subgroups", &settings.scope, NULL));
    Features seen = 0;
    for (uint32_t seed = 0; seed < 150; seed++) {
        SpirvModule *module = mutate_generate(*state, seed, 80, &settings);
        Random random = {seed};
        for (uint32_t step = 0; step < 10; step++)
            assert_true(mutate_module(module, &random, &settings));
        seen |= features_in(module);
        arena_reset(*state);
    }
    assert_false(
        !!(seen & (FEATURE(MESH) | FEATURE(FRAGMENT) | FEATURE(TESS_CONTROL) | FEATURE(HALF) | FEATURE(SUBGROUP))));
    assert_true((seen & FEATURE(GATHER)) && (seen & FEATURE(TESS_EVALUATION)));
    const SpirvModule *seed = load(*state, SOURCE_DIR "/corpus/seeds/image-2d.spvasm");
    assert_false(mutate_suits(seed, &settings.scope));
    assert_true(mutate_suits(seed, &atomics.scope));
}

static void atomics_are_the_largest_area_by_far_unless_the_scope_is_wide(void **state) {
    (void)state;
    uint32_t counts[2] = {0};
    Random random = {1};
    for (uint32_t i = 0; i < 2000; i++)
        counts[i % 2] += area_draw(&random, &(MutateScope){.is_wide = i % 2}, 0) == AREA_ATOMICS;
    assert_in_range(counts[0], 610, 720);
    assert_in_range(counts[1], 130, 230);
}

static void a_scope_that_is_unknown_or_empty_is_refused(void **state) {
    (void)state;
    MutateScope scope;
    Error error;
    assert_false(mutate_scope_parse("atomic", NULL, &scope, &error));
    assert_non_null(strstr(error.message, "'atomic' is no area; the areas are atomics, arithmetic"));
    assert_false(mutate_scope_parse(NULL, "half,halves", &scope, &error));
    assert_non_null(strstr(error.message, "'halves'"));
    assert_false(mutate_scope_parse("mesh", "mesh,task", &scope, &error));
    assert_false(mutate_scope_parse("atomics", "compute,fragment,vertex", &scope, &error));
}

static void each_trimming_step_shrinks_and_stays_valid(void **state) {
    uint32_t before = 0;
    uint32_t after = 0;
    for (uint32_t seed = 0; seed < 40; seed++) {
        SpirvModule *module = mutate_generate(*state, seed, 160, &defaults);
        Random random = {seed};
        before += module->instructions.count;
        for (uint32_t steps; (steps = mutate_trim_steps(module));) {
            uint32_t size = code_size(module);
            assert_false(mutate_trim(module, steps));
            assert_true(mutate_trim(module, random_below(&random, steps)));
            assert_valid(module);
            assert_true(code_size(module) < size);
        }
        after += module->instructions.count;
    }
    assert_true(after < before / 2);
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(seeds_are_valid_and_hold_no_minimum_or_maximum),
        TEST(mutants_of_seeds_are_valid),
        TEST(generated_modules_and_their_mutants_are_valid_and_differ),
        TEST(the_same_seed_gives_the_same_module),
        TEST(crossover_brings_an_atomic_and_leaves_the_donor_alone),
        TEST(results_keep_to_the_size_limit),
        TEST(a_long_lineage_of_any_area_stays_near_its_target_size),
        TEST(a_module_far_above_its_target_changes_and_never_grows),
        TEST(fixed_options_stay_and_the_others_vary),
        TEST(unknown_instructions_survive_and_mutants_stay_valid),
        TEST(every_feature_appears_and_none_in_every_module),
        TEST(modules_and_their_mutants_keep_to_the_scope),
        TEST(atomics_are_the_largest_area_by_far_unless_the_scope_is_wide),
        TEST(a_scope_that_is_unknown_or_empty_is_refused),
        TEST(each_trimming_step_shrinks_and_stays_valid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
