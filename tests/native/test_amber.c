// Amber scripts from witnesses.
#include "oracles/native/amber.h"
#include "spirv/edit.h"
#include "spirv/tools.h"
#include "tests/native/example.h"

static const Shader signed_maximum = {"%texel = OpImageTexelPointer %texel_pointer %image %u1 %u0\n"
                                      "%old = OpAtomicSMax %uint %texel %u1 %u0 %all_ones\nOpStore %cell0 %old",
                                      "Buffer 0 0"};

static ConfirmCase founding_case(Arena *arena) {
    ConfirmCase subject = example_case(arena, signed_maximum, VERDICT_DIVERGENT, "");
    example_texel(arena, &subject, (uint32_t[]){2, 1, 1}, (uint32_t[]){1, 0, 0}, 0, 0, UINT32_MAX);
    example_word(arena, &subject, 0, 9, 0, 0);
    return subject;
}

static const char *script_of(Arena *arena, const ConfirmCase *subject, Error *error) {
    return amber_script(arena, subject->request.module, NULL, subject->request.target, subject->result, error);
}

static void a_script_checks_the_cells_that_differ(void **state) {
    ConfirmCase subject = founding_case(*state);
    const char *script = script_of(*state, &subject, NULL);
    expect_text(script, "BUFFER resource1 DATA_TYPE R32_UINT DATA\n  724249387 0\nEND\n");
    expect_text(script, "BIND BUFFER resource1 AS storage_texel_buffer DESCRIPTOR_SET 0 BINDING 1\n");
    expect_text(script, "EXPECT resource1 IDX 4 EQ 0\n");
    assert_null(strstr(script, "EXPECT resource0"));
}

static void the_shader_is_valid_and_no_name_can_end_it(void **state) {
    ConfirmCase subject = founding_case(*state);
    SpirvModule *module = (SpirvModule *)subject.request.module;
    spirv_set_name(module, spirv_entry_point(module, NULL, NULL)->operands[1], "a\nEND\nRUN");
    const char *start = strchr(strstr(script_of(*state, &subject, NULL), "SHADER "), '\n');
    Error error;
    const SpirvModule *shader = spirv_assemble(*state, start, (size_t)(strstr(start, "END") - start), &error);
    if (!shader || !spirv_validate(shader, &error))
        fail_msg("%s", error.message);
}

static void what_amber_cannot_express_is_refused(void **state) {
    Error error;
    ConfirmCase subject = founding_case(*state);
    example_witness(&subject)->needs_spurious = true;
    assert_null(script_of(*state, &subject, &error));
    expect_text(error.message, "spurious");

    subject = example_case(*state, signed_maximum, VERDICT_DIVERGENT, "");
    assert_null(script_of(*state, &subject, &error));
    expect_text(error.message, "no trace");

    subject = example_case(*state, (Shader){"%loaded = OpLoad %Image %image", "2D 0 1"}, VERDICT_DIVERGENT, "");
    assert_null(script_of(*state, &subject, &error));
    expect_text(error.message, "array or cube");

    subject = example_case(*state, signed_maximum, VERDICT_ILL_FORMED, "");
    assert_null(script_of(*state, &subject, &error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_script_checks_the_cells_that_differ),
        cmocka_unit_test(the_shader_is_valid_and_no_name_can_end_it),
        cmocka_unit_test(what_amber_cannot_express_is_refused),
    };
    return cmocka_run_group_tests(tests, example_setup, example_teardown);
}
