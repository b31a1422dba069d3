#include "base/error.h"
#include "base/text.h"
#include "base/vector.h"
#include "tests/unit.h"

static void memory_is_zeroed_after_a_reset(void **state) {
    (void)state;
    Arena arena = {0};
    memset(arena_alloc(&arena, 100), 0xff, 100);
    arena_reset(&arena);
    static const char zeroes[100];
    assert_memory_equal(arena_alloc(&arena, 100), zeroes, 100);
    arena_free(&arena);
}

static void a_vector_keeps_its_order_as_it_grows(void **state) {
    (void)state;
    Arena arena = {0};
    Words words = {0};
    for (uint32_t i = 0; i < 1000; i++)
        vector_push(&arena, &words, i);
    vector_insert(&arena, &words, 1, 77);
    vector_remove(&words, 0);
    assert_int_equal(words.count, 1000);
    assert_int_equal(words.items[0], 77);
    assert_int_equal(vector_last(&words), 999);
    arena_free(&arena);
}

static void long_text_is_not_cut(void **state) {
    (void)state;
    Arena arena = {0};
    Text text = {&arena};
    text_append(&text, "a");
    text_format(&text, "%500d", 7);
    assert_int_equal(text.length, 501);
    assert_string_equal(text_string(&text) + 499, " 7");
    assert_string_equal(arena_format(&arena, "%s", text_string(&text)), text_string(&text));
    arena_free(&arena);
}

static void an_error_takes_a_prefix(void **state) {
    (void)state;
    Error error;
    assert_false(error_set(&error, "cause %d", 1));
    assert_false(error_prefix(&error, "file"));
    assert_string_equal(error.message, "file: cause 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_is_zeroed_after_a_reset),
        cmocka_unit_test(a_vector_keeps_its_order_as_it_grows),
        cmocka_unit_test(long_text_is_not_cut),
        cmocka_unit_test(an_error_takes_a_prefix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
