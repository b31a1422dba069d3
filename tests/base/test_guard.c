// Each way in which a guarded child can end.
#include "base/guard.h"
#include "tests/unit.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MEGABYTE = 1 << 20 };

static bool behave(Arena *arena, const void *how, Bytes *output, Error *error) {
    if (!strcmp(how, "refuse"))
        return error_set(error, "no, thank you");
    if (!strcmp(how, "crash"))
        raise(SIGSEGV);
    for (volatile bool spins = !strcmp(how, "spin"); spins;)
        continue;
    while (!strcmp(how, "sleep"))
        pause();
    for (int i = 0; !strcmp(how, "grow"); i++)
        i < 200 ? (void)arena_alloc(arena, MEGABYTE) : (void)pause();
    *output = (Bytes){"a\0b", 3};
    return true;
}

static void assert_fails(const char *how, double seconds, const char *message) {
    Arena arena = {0};
    Error error;
    assert_false(guard_call(&arena, (Guard){"it", seconds, (size_t)50 * MEGABYTE}, behave, how, &(Bytes){0}, &error));
    assert_string_equal(error.message, message);
    arena_free(&arena);
}

static void output_and_errors_come_back(void **state) {
    (void)state;
    Arena arena = {0};
    Bytes output;
    assert_true(guard_call(&arena, (Guard){"it", 60, (size_t)50 * MEGABYTE}, behave, "", &output, NULL));
    assert_int_equal(output.size, 3);
    assert_memory_equal(output.data, "a\0b", 4);
    arena_free(&arena);
    assert_fails("refuse", 60, "no, thank you");
}

static void deaths_become_errors(void **state) {
    (void)state;
    assert_fails("crash", 60, "it died of this input (Segmentation fault), as it does of very deep nesting");
    assert_fails("spin", 0.05, "it needed more than the limit of 0.05 s");
    assert_fails("sleep", 0.02, "it needed more than the limit of 0.02 s");
    assert_fails("grow", 60, "it needed more than the limit of 50 MB of memory");
}

static void programs_are_guarded_too(void **state) {
    (void)state;
    Arena arena = {0};
    Error error;
    ProcessResult result;
    ProcessRequest request = {(const char *[]){"sh", "-c", "cat; exit 3", NULL}, .input = {"in", 2}};
    assert_true(guard_run(&arena, (Guard){"sh", 60, (size_t)500 * MEGABYTE}, request, &result, &error));
    assert_int_equal(result.status, 3);
    assert_string_equal(result.output.data, "in");
    request.arguments = (const char *[]){"yes", NULL};
    assert_false(guard_run(&arena, (Guard){"yes", 0.02, (size_t)500 * MEGABYTE}, request, &result, &error));
    assert_string_equal(error.message, "yes needed more than the limit of 0.02 s");
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(output_and_errors_come_back),
        cmocka_unit_test(deaths_become_errors),
        cmocka_unit_test(programs_are_guarded_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
