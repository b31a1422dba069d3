// What the steering learns to skip, and what it must go on running. A made-up translator wastes the modules that have
// certain features.
#include "fuzzers/engines/steering.h"
#include "tests/unit.h"

#include <stdlib.h>

enum { CAUSE = 1, COMPANION, UNSEEN, FIRST_COMMON, COMMON_KINDS = 300, COMMON_EACH = 40, TRIES = 6000 };

typedef struct {
    Steering steering;
    Origin origin;
    FeatureSet mutant, parent;
    Random random;
} Fixture;

static int set_up(void **state) {
    *state = calloc(1, sizeof(Fixture));
    return 0;
}

static int tear_down(void **state) {
    free(*state);
    return 0;
}

// A module with those of the first three features whose bits are set; all are new but the `inherited` ones.
static const Origin *make(Fixture *it, uint32_t features, uint32_t inherited) {
    features_clear(&it->mutant);
    features_clear(&it->parent);
    for (uint32_t feature = CAUSE; feature < FIRST_COMMON; feature++) {
        if (features >> feature & 1)
            features_add(&it->mutant, feature);
        if (inherited >> feature & 1)
            features_add(&it->parent, feature);
    }
    for (uint32_t i = 0; i < COMMON_EACH; i++)
        features_add(&it->mutant, FIRST_COMMON + random_below(&it->random, COMMON_KINDS));
    origin_describe(&it->origin, &it->mutant, &it->parent);
    return &it->origin;
}

// Half of the modules have the cause, and each of those the companion, which others seldom have. Returns the percent of
// those run that were wasted.
static uint32_t campaign(Fixture *it, bool cause_spoils) {
    uint32_t runs = 0, wasted = 0;
    for (uint32_t i = 0; i < TRIES; i++) {
        bool has_cause = random_percent(&it->random, 50), has_companion = has_cause || random_percent(&it->random, 10);
        const Origin *origin = make(it, has_cause << CAUSE | has_companion << COMPANION, 0);
        if (steering_skips(&it->steering, origin, &it->random))
            continue;
        steering_learn(&it->steering, origin, has_cause && cause_spoils);
        runs++;
        wasted += has_cause && cause_spoils;
    }
    return 100 * wasted / runs;
}

static uint32_t times_run(Fixture *it, uint32_t features, uint32_t inherited) {
    uint32_t runs = 0;
    for (uint32_t i = 0; i < TRIES; i++)
        runs += !steering_skips(&it->steering, make(it, features, inherited), &it->random);
    return runs;
}

static void the_cause_is_skipped_and_what_merely_goes_with_it_is_not(void **state) {
    assert_in_range(campaign(*state, true), 1, 10);
    assert_in_range(times_run(*state, 0, 0), TRIES * 95 / 100, TRIES);
    assert_in_range(times_run(*state, 1 << COMPANION, 0), TRIES * 90 / 100, TRIES);
}

static void nothing_is_skipped_for_good(void **state) {
    Fixture *it = *state;
    campaign(it, true);
    assert_in_range(times_run(it, 1 << CAUSE, 0), TRIES / STEERING_FLOOR * 3 / 4, TRIES / STEERING_FLOOR * 2);
    assert_int_equal(times_run(it, 1 << CAUSE | 1 << UNSEEN, 0), TRIES);
    assert_in_range(times_run(it, 1 << CAUSE, 1 << CAUSE), TRIES * 95 / 100, TRIES); // a parent passed with it
    it->origin.from_fault = true;
    assert_int_equal(times_run(it, 1 << CAUSE, 0), TRIES);
}

static void a_feature_that_stops_doing_harm_is_run_again(void **state) {
    campaign(*state, true);
    campaign(*state, false);
    assert_in_range(times_run(*state, 1 << CAUSE, 0), TRIES * 95 / 100, TRIES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_cause_is_skipped_and_what_merely_goes_with_it_is_not, set_up, tear_down),
        cmocka_unit_test_setup_teardown(nothing_is_skipped_for_good, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_feature_that_stops_doing_harm_is_run_again, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
