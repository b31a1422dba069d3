// Mutants are defined and within the oracle's reach: it proves a translation only for a module that some input makes
// defined, and it calls `invalid` what the validator accepts but Vulkan forbids.
#include "fuzzers/mutate/mutate.h"
#include "tests/unit.h"
#include "worker/judge.h"

enum { MODULES = 300 };

static void mutants_are_proved_against_the_reference_translator(void **state) {
    (void)state;
    static const MutateSettings settings = {.scope.focus = AREA(ATOMICS)};
    Translator *translator = translator_open("reference", NULL);
    uint32_t counts[VERDICT_COUNT] = {0};
    Arena arena = {0};
    assert_non_null(translator);
    for (uint32_t seed = 0; seed < MODULES; seed++) {
        SpirvModule *module = mutate_generate(&arena, seed, 70, &settings);
        Random random = {seed};
        for (uint32_t step = 0; step < 15; step++)
            assert_true(mutate_module(module, &random, &settings));
        Judgement judgement = {0};
        judge_module(&arena, translator, &(JudgeRequest){.module = module, .quick = true, .solver_seconds = 0.05},
                     &judgement);
        if (verdict_is_finding(judgement.result.verdict))
            fail_msg("a finding against the faultless translator on seed %u: %s", seed, judgement.result.message);
        counts[judgement.result.verdict]++;
        arena_reset(&arena);
    }
    arena_free(&arena);
    translator_close(translator);
    assert_int_equal(counts[VERDICT_INVALID], 0);
    assert_in_range(counts[VERDICT_DECLINED], 0, MODULES / 10);
    assert_in_range(counts[VERDICT_EQUIVALENT] + counts[VERDICT_BOUNDED], MODULES * 9 / 10, MODULES);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(mutants_are_proved_against_the_reference_translator)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
