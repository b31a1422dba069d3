// Each shader in shaders/ covers an area. It must be proved under each of the option lists that open it.
#include "base/file.h"
#include "base/text.h"
#include "spirv/load.h"
#include "tests/reference/harness.h"
#include "tests/unit.h"

static void test_shader_is_proved(void **state) {
    static const char mark[] = " options:";
    const char *path = *state;
    Arena arena = {0};
    Error error;
    Bytes text;
    assert_true(file_read(&arena, path, SPIRV_TEXT_LIMIT, &text, &error));
    SpirvModule *module = spirv_load(&arena, path, &(LoadSettings){.unguarded = true}, &error);
    if (!module)
        fail_msg("%s", error.message);
    const char *at = strstr((const char *)text.data, mark);
    assert_non_null(at);
    for (; at; at = strstr(at, mark)) {
        at += strlen(mark);
        harness_set_options(&arena, module, arena_string(&arena, at, strcspn(at, "\n")));
        harness_prove_module(&arena, module, false);
    }
    arena_free(&arena);
}

int main(void) {
    Arena arena = {0};
    Strings paths = {0};
    if (!spirv_find_modules(&arena, SOURCE_DIR "/tests/reference/shaders", &paths, NULL) || !paths.count)
        return 1;
    struct CMUnitTest *tests = arena_array(&arena, struct CMUnitTest, paths.count);
    for (uint32_t i = 0; i < paths.count; i++)
        tests[i] = (struct CMUnitTest){strrchr(paths.items[i], '/') + 1, test_shader_is_proved,
                                       .initial_state = (void *)paths.items[i]};
    int failures = _cmocka_run_group_tests("shaders", tests, paths.count, NULL, NULL);
    arena_free(&arena);
    return failures;
}
