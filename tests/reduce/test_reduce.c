// The reducer under tests that ask for one instruction to stay, so that the smallest result is known.
#include "reduce/hazards.h"
#include "reduce/reduce.h"
#include "reduce/variants.h"
#include "spirv/edit.h"
#include "spirv/load.h"
#include "spirv/tools.h"
#include "tests/unit.h"

typedef struct {
    Arena arena;
    SpvOp wanted;
    uint32_t tests;
    uint32_t stop_after; // tests; 0 for never
    sig_atomic_t interrupted;
} Trial;

static uint32_t count_of(const SpirvModule *module, SpvOp opcode) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < module->instructions.count; i++)
        count += module->instructions.items[i]->opcode == opcode;
    return count;
}

static bool has_wanted(const SpirvModule *candidate, void *context) {
    Trial *trial = context;
    assert_true(spirv_validate(candidate, NULL));
    assert_int_equal(count_of(candidate, SpvOpUndef), 0);
    trial->interrupted = ++trial->tests == trial->stop_after;
    return count_of(candidate, trial->wanted);
}

static SpirvModule *tangle(Arena *arena, bool optimize) {
    Error error;
    SpirvModule *module =
        spirv_load(arena, SOURCE_DIR "/tests/reduce/tangle.comp", &(LoadSettings){.optimize = optimize}, &error);
    if (!module)
        fail_msg("%s", error.message);
    return module;
}

static SpirvModule *reduce(Trial *trial, const SpirvModule *module) {
    return reduce_module(&trial->arena, module, &(ReduceTest){has_wanted, NULL, trial, &trial->interrupted});
}

static void assert_same(Arena *arena, const SpirvModule *a, const SpirvModule *b) {
    assert_string_equal(spirv_disassemble(arena, a), spirv_disassemble(arena, b));
}

static void reaches_one_canonical_module_from_different_starts(void **state) {
    (void)state;
    Trial trial = {.wanted = SpvOpAtomicUMax};
    SpirvModule *plain = reduce(&trial, tangle(&trial.arena, false));
    assert_int_equal(reduce_size(plain), 22);
    assert_same(&trial.arena, plain, reduce(&trial, tangle(&trial.arena, true)));
    assert_same(&trial.arena, plain, reduce(&trial, plain));
    assert_false(spirv_number_by_mention(plain));
    assert_null(strcasestr(spirv_disassemble(&trial.arena, plain), "secret"));
    arena_free(&trial.arena);
}

// Each limit is the ten instructions of an empty shader, and what the opcode cannot do without.
static void keeps_only_what_an_instruction_needs(void **state) {
    (void)state;
    static const struct {
        SpvOp opcode;
        uint32_t most;
    } cases[] = {{SpvOpAtomicIAdd, 17},   {SpvOpControlBarrier, 14}, {SpvOpUDiv, 13},  {SpvOpFunctionCall, 15},
                 {SpvOpLoopMerge, 18},    {SpvOpSwitch, 15},         {SpvOpStore, 15}, {SpvOpShiftRightLogical, 13},
                 {SpvOpSpecConstant, 12}, {SpvOpTypeStruct, 12},     {SpvOpName, 11}};
    Trial trial = {0};
    const SpirvModule *module = tangle(&trial.arena, false);
    for (uint32_t i = 0; i < COUNT_OF(cases); i++) {
        trial.wanted = cases[i].opcode;
        SpirvModule *reduced = reduce(&trial, module);
        if (reduce_size(reduced) > cases[i].most || !count_of(reduced, cases[i].opcode))
            fail_msg("%s", spirv_disassemble(&trial.arena, reduced));
        assert_int_equal(hazards_find(&trial.arena, reduced) & ~hazards_find(&trial.arena, module), 0);
    }
    arena_free(&trial.arena);
}

static void keeps_the_capability_that_vulkan_needs(void **state) {
    (void)state;
    Trial trial = {.wanted = SpvOpImageTexelPointer};
    const char *text = spirv_disassemble(&trial.arena, reduce(&trial, tangle(&trial.arena, false)));
    assert_non_null(strstr(text, " 1D "));
    assert_non_null(strstr(text, "OpCapability Image1D"));
    arena_free(&trial.arena);
}

static void generalises_to_a_buffer(void **state) {
    (void)state;
    Trial trial = {.wanted = SpvOpAtomicUMax};
    SpirvModule *general =
        reduce_generalise(&trial.arena, tangle(&trial.arena, false), &(ReduceTest){has_wanted, NULL, &trial});
    assert_int_equal(count_of(general, SpvOpTypeImage), 0);
    assert_int_equal(count_of(general, SpvOpAtomicUMax), 1);
    arena_free(&trial.arena);
}

static void gives_its_best_when_interrupted(void **state) {
    (void)state;
    Trial trial = {.wanted = SpvOpAtomicUMax, .stop_after = 6};
    const SpirvModule *module = tangle(&trial.arena, false);
    SpirvModule *partial = reduce(&trial, module);
    assert_int_equal(trial.tests, 6);
    assert_in_range(reduce_size(partial), 23, reduce_size(module) - 1);
    assert_true(spirv_validate(partial, NULL) && count_of(partial, SpvOpAtomicUMax));
    arena_free(&trial.arena);
}

static void makes_every_variant(void **state) {
    (void)state;
    Arena arena = {0};
    const SpirvModule *module = tangle(&arena, false);
    for (uint32_t i = 0; i < VARIANT_ATOMICS; i++) {
        const SpirvModule *variant = variant_with_atomic(&arena, module, SpvOpAtomicUMax, i);
        assert_int_equal(variant && count_of(variant, variant_atomics[i].opcode), i < VARIANT_INTEGER_ATOMICS);
    }
    for (uint32_t i = 0; i < VARIANT_SHAPES; i++) {
        const SpirvModule *variant = variant_with_shape(&arena, module, i);
        assert_non_null(variant);
        for (uint32_t j = 0; j < variant->instructions.count; j++)
            if (variant->instructions.items[j]->opcode == SpvOpTypeImage)
                assert_int_equal(variant_shape_index(variant->instructions.items[j]), i);
    }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reaches_one_canonical_module_from_different_starts),
        cmocka_unit_test(keeps_only_what_an_instruction_needs),
        cmocka_unit_test(keeps_the_capability_that_vulkan_needs),
        cmocka_unit_test(generalises_to_a_buffer),
        cmocka_unit_test(gives_its_best_when_interrupted),
        cmocka_unit_test(makes_every_variant),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
