// Which modules become rare seeds, and which rare seeds are picked.
#include "fuzzers/engines/rare_seeds.h"
#include "tests/unit.h"

#include <stdlib.h>

enum { PICKS = 4000 };

typedef struct {
    RareSeeds rare_seeds;
    Arena arena;
    Random random;
} Fixture;

static int set_up(void **state) {
    *state = calloc(1, sizeof(Fixture));
    return 0;
}

static int tear_down(void **state) {
    arena_free(&((Fixture *)*state)->arena);
    free(*state);
    return 0;
}

static Bytes text(const char *words) {
    return (Bytes){words, strlen(words)};
}

// How many of PICKS picks give those words; with NULL, anything.
static uint32_t times_picked(Fixture *it, const char *words, bool fails) {
    uint32_t times = 0;
    for (uint32_t i = 0; i < PICKS; i++) {
        Parent seed = rare_seeds_pick(&it->rare_seeds, &it->arena, &it->random);
        times += seed.module.size && seed.fails == fails &&
                 (!words || (seed.module.size == strlen(words) && !memcmp(seed.module.data, words, seed.module.size)));
    }
    return times;
}

static void with_no_leads_the_engine_chooses(void **state) {
    assert_int_equal(times_picked(*state, NULL, true) + times_picked(*state, NULL, false), 0);
}

static void a_rare_fault_is_picked_more_often_than_a_common_one(void **state) {
    Fixture *it = *state;
    for (uint64_t key = 0; key < 100; key++)
        for (uint32_t i = 0; i < (key == 7 ? 1 : key == 8 ? 5000 : 1000); i++)
            rare_seeds_note_fault(&it->rare_seeds, key, text(key == 7 ? "rare" : key == 8 ? "common" : "usual"));
    assert_true(times_picked(it, "rare", true) > PICKS / 100);
    assert_int_equal(times_picked(it, "common", true), 0);
}

static void a_module_leads_for_its_rarest_feature_and_small_ones_stay(void **state) {
    Fixture *it = *state;
    static FeatureSet features;
    features_add(&features, 5);
    rare_seeds_note_features(&it->rare_seeds, &features, text("a long module"));
    for (uint32_t i = 0; i < 20; i++)
        rare_seeds_note_features(&it->rare_seeds, &features, text(i == 3 ? "short" : "another long one"));
    features_add(&features, FEATURE_COUNT + 5);
    rare_seeds_note_features(&it->rare_seeds, &features, text("new only in what does not guide"));
    features_add(&features, FEATURE_COUNT - 1);
    rare_seeds_note_features(&it->rare_seeds, &features, text("new"));
    assert_true(times_picked(it, "short", false) > 0);
    assert_true(times_picked(it, "new", false) > 0);
    assert_int_equal(times_picked(it, "new only in what does not guide", false), 0);
    assert_int_equal(times_picked(it, "a long module", false) + times_picked(it, "another long one", false), 0);
}

static void a_half_written_or_oversized_lead_is_not_given_out(void **state) {
    Fixture *it = *state;
    static const char large[RARE_SEED_SIZE_LIMIT + 1];
    rare_seeds_note_fault(&it->rare_seeds, 1, (Bytes){large, sizeof large});
    rare_seeds_note_fault(&it->rare_seeds, 2, text("whole"));
    assert_true(times_picked(it, "whole", true) > 0);
    it->rare_seeds.faults.modules[2][0] ^= 1;
    assert_int_equal(times_picked(it, NULL, true), 0);
}

static void an_explored_fault_is_still_picked_but_seldom_and_a_difference_stays_in_favour(void **state) {
    Fixture *it = *state;
    for (uint32_t i = 0; i < 1000; i++)
        rare_seeds_note_fault(&it->rare_seeds, 1, text("fault"));
    assert_in_range(times_picked(it, "fault", true), PICKS / 100, PICKS / 20);
    for (uint32_t i = 0; i < 1000; i++)
        rare_seeds_note_difference(&it->rare_seeds, 1, text("difference"));
    assert_in_range(times_picked(it, "difference", true), PICKS / 4, PICKS / 2);
    rare_seeds_forget(&it->rare_seeds, text("difference"));
    assert_int_equal(times_picked(it, "difference", true), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(with_no_leads_the_engine_chooses, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_rare_fault_is_picked_more_often_than_a_common_one, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_module_leads_for_its_rarest_feature_and_small_ones_stay, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_half_written_or_oversized_lead_is_not_given_out, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_explored_fault_is_still_picked_but_seldom_and_a_difference_stays_in_favour,
                                        set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
