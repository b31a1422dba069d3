// What a worker records: whom a death is blamed on, which modules are offered, and which join the corpus.
#include "fuzzers/engines/recorder.h"
#include "spirv/load.h"
#include "tests/unit.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    Arena arena;
    int descriptor;
    Recorder recorder;
    SpirvModule *module;
    Words words;
} Fixture;

static int set_up(void **state) {
    Fixture *fixture = *state = calloc(1, sizeof *fixture);
    Arena *arena = &fixture->arena;
    SharedState *shared = shared_create(1, &fixture->descriptor, NULL);
    snprintf(shared->folder, sizeof shared->folder, "%s", file_temporary_folder(arena, NULL));
    file_make_folder(arena_format(arena, "%s/" PENDING_FOLDER, shared->folder), NULL);
    file_make_folder(arena_format(arena, "%s/" CORPUS_FOLDER, shared->folder), NULL);
    fixture->recorder = (Recorder){shared, shared->workers};
    fixture->module = spirv_load(arena, SOURCE_DIR "/examples/signed-max.spvasm", NULL, NULL);
    fixture->words = spirv_write(arena, fixture->module);
    return 0;
}

static int tear_down(void **state) {
    Fixture *fixture = *state;
    file_remove(fixture->recorder.shared->folder, NULL);
    shared_destroy(fixture->recorder.shared, fixture->descriptor);
    arena_free(&fixture->arena);
    free(fixture);
    return 0;
}

static uint32_t files_in(Fixture *fixture, const char *part) {
    Strings paths = {0};
    file_list(&fixture->arena, arena_format(&fixture->arena, "%s/%s", fixture->recorder.shared->folder, part), true,
              &paths, NULL);
    return paths.count;
}

static const Tally *die_in(Fixture *fixture, Phase phase) {
    recorder_begin(&fixture->recorder, phase, fixture->words.items, fixture->words.count * sizeof(uint32_t));
    recorder_take_over(&fixture->recorder, &fixture->arena);
    return &fixture->recorder.worker->tally;
}

static void a_death_in_the_translator_is_a_crash_and_is_offered_once(void **state) {
    die_in(*state, PHASE_TRANSLATOR);
    const Tally *tally = die_in(*state, PHASE_TRANSLATOR);
    assert_int_equal(tally->verdicts[VERDICT_CRASH], 2);
    assert_int_equal(tally->own_deaths, 0);
    assert_int_equal(tally->grid[GRID_OPERATION_SMax][GRID_PLACE_IMAGE_2D][0].failed +
                         tally->grid[GRID_OPERATION_SMax][GRID_PLACE_IMAGE_2D][GRID_VERSION_30100].failed,
                     2);
    assert_int_equal(files_in(*state, PENDING_FOLDER), 1);
}

static void a_claim_does_not_outlive_its_worker(void **state) {
    Fixture *fixture = *state;
    const Options options = {0};
    assert_non_null(recorder_claim(&fixture->recorder, 7, fixture->module, &options));
    assert_null(recorder_claim(&fixture->recorder, 7, fixture->module, &options));
    die_in(fixture, PHASE_VALIDATOR);
    assert_non_null(recorder_claim(&fixture->recorder, 7, fixture->module, &options));
}

static void a_death_in_our_code_is_not_the_translators(void **state) {
    die_in(*state, PHASE_ENGINE);
    die_in(*state, PHASE_MUTATOR);
    die_in(*state, PHASE_VALIDATOR);
    const Tally *tally = die_in(*state, PHASE_ORACLE);
    assert_int_equal(tally->verdicts[VERDICT_CRASH], 0);
    assert_int_equal(tally->verdicts[VERDICT_UNKNOWN], 3);
    assert_int_equal(tally->own_deaths, 3);
    assert_int_equal(files_in(*state, PENDING_FOLDER), 0);
    assert_int_equal(files_in(*state, OWN_DEATHS_FOLDER), 3);
}

static void a_death_of_an_invalid_module_is_nobodys(void **state) {
    Fixture *fixture = *state;
    fixture->words.count--; // its OpFunctionEnd
    const Tally *tally = die_in(fixture, PHASE_TRANSLATOR);
    assert_int_equal(tally->verdicts[VERDICT_INVALID], 1);
    assert_int_equal(tally->executions, 1);
    assert_int_equal(files_in(fixture, PENDING_FOLDER), 0);
}

static void only_fit_inputs_that_add_coverage_join_the_corpus(void **state) {
    Fixture *fixture = *state;
    static uint8_t features[FEATURE_COUNT];
    static const FeatureSet none;
    static const struct {
        uint32_t edge;
        bool fit;
        uint32_t corpus;
        uint32_t edges;
        bool shown;
    } steps[] = {{3, false, 0, 1, true},
                 {3, true, 1, 1, true},
                 {3, true, 1, 1, false},
                 {18, true, 2, 2, true},
                 {18, true, 2, 2, false}};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        uint8_t edges[19] = {0};
        edges[steps[i].edge] = 1 + 50 * i;
        recorder_begin(&fixture->recorder, PHASE_ORACLE, &i, sizeof i);
        Coverage coverage = {edges, sizeof edges, features};
        assert_int_equal(recorder_sees_new_edge(&fixture->recorder, &coverage),
                         steps[i].edges > fixture->recorder.shared->edges);
        recorder_cover(&fixture->recorder, &fixture->arena, &coverage, &none, steps[i].fit, true);
        assert_int_equal(files_in(fixture, CORPUS_FOLDER), steps[i].corpus);
        assert_int_equal(fixture->recorder.shared->edges, steps[i].edges);
        assert_int_equal(edges[steps[i].edge] != 0, steps[i].shown);
    }
}

static void a_key_repeats_after_some_modules_or_at_once_if_it_is_known(void **state) {
    const Recorder *recorder = &((Fixture *)*state)->recorder;
    shared_expect_fault(recorder->shared, "known");
    assert_true(recorder_is_repeat(recorder, shared_hash("known", 5)));
    for (uint32_t i = 0; i < FRESH_MODULES; i++)
        assert_false(recorder_is_repeat(recorder, shared_hash("new", 3)));
    assert_true(recorder_is_repeat(recorder, shared_hash("new", 3)));
}

static void statistics_survive_a_round_trip_and_refuse_other_formats(void **state) {
    Fixture *fixture = *state;
    Arena *arena = &fixture->arena;
    const char *folder = fixture->recorder.shared->folder;
    Statistics saved = {"translator \xff", "afl", 2, 1.5, *die_in(fixture, PHASE_TRANSLATOR)}, loaded;
    statistics_count(arena, &saved, VERDICT_DECLINED, "rare", 1);
    statistics_count(arena, &saved, VERDICT_DECLINED, "common", 2);
    statistics_count(arena, &saved, VERDICT_DECLINED, "common", 3);
    for (uint32_t i = 0; i < 10000; i++)
        statistics_sample(arena, &saved, (Sample){i, i});
    Error error;
    assert_true(statistics_save(&saved, folder, &error) && statistics_load(arena, folder, &loaded, &error));
    assert_memory_equal(&loaded.tally, &saved.tally, sizeof saved.tally);
    assert_string_equal(loaded.messages.items[0].message, "common");
    assert_int_equal(loaded.messages.items[0].count, 5);
    assert_in_range(loaded.samples.count, 100, 512);
    assert_int_equal(loaded.samples.items[0].executions, 0);
    assert_int_equal(vector_last(&loaded.samples).executions, 9999);

    static const char *const bad[][2] = {{"{\"format\": 2}", "format 2"}, {"{\"format\": 1", "damaged"}};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        file_write(arena_format(arena, "%s/" STATISTICS_FILE, folder), bad[i][0], strlen(bad[i][0]), NULL);
        assert_false(statistics_load(arena, folder, &loaded, &error));
        assert_non_null(strstr(error.message, bad[i][1]));
    }
}

static bool same_features(const char *left, const char *right) {
    static FeatureSet sets[2];
    features_clear(&sets[0]);
    features_clear(&sets[1]);
    features_of_msl(&sets[0], left);
    features_of_msl(&sets[1], right);
    return !memcmp(sets[0].bits, sets[1].bits, sizeof sets[0].bits);
}

static void features_follow_shape_and_order_and_not_names(void **state) {
    (void)state;
    const char *base = "    uint _1 = a.read(c).x;\n    a.atomic_fetch_max(c, 1u);\n";
    assert_true(same_features(base, "    uint old = image.read(at).x;\n    image.atomic_fetch_max(at, 77u);\n"));
    assert_false(same_features(base, "    a.atomic_fetch_max(c, 1u);\n    uint _1 = a.read(c).x;\n"));
    assert_false(same_features(base, "    uint _1 = a.read(c).x;\n    a.atomic_fetch_max(c, int(1u));\n"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_death_in_the_translator_is_a_crash_and_is_offered_once, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_death_in_our_code_is_not_the_translators, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_death_of_an_invalid_module_is_nobodys, set_up, tear_down),
        cmocka_unit_test_setup_teardown(only_fit_inputs_that_add_coverage_join_the_corpus, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_key_repeats_after_some_modules_or_at_once_if_it_is_known, set_up, tear_down),
        cmocka_unit_test_setup_teardown(statistics_survive_a_round_trip_and_refuse_other_formats, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_claim_does_not_outlive_its_worker, set_up, tear_down),
        cmocka_unit_test(features_follow_shape_and_order_and_not_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
