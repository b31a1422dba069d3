// Options, the slots that the library back end reports, and reading a sanitizer's report.
#include "base/process.h"
#include "spirv/load.h"
#include "spirv/tools.h"
#include "tests/unit.h"
#include "translator/crash.h"

static Options parse(Arena *arena, const char *line) {
    Strings words = {0};
    Options options = {0};
    assert_true(process_split(arena, line, &words, NULL));
    for (uint32_t i = 0; i < words.count;) {
        int taken = options_parse(&options, words.items + i, words.count - i, NULL);
        assert_true(taken > 0);
        i += taken;
    }
    return options;
}

static SpirvModule *example(Arena *arena) {
    return spirv_load(arena, SOURCE_DIR "/examples/signed-max.spvasm", NULL, NULL);
}

static void every_option_survives_in_a_module(void **state) {
    (void)state;
    Arena arena = {0};
    SpirvModule *module = example(&arena);
    uint32_t bare = module->instructions.count;
    Options all = parse(&arena, "--msl-version 3.1 --msl-argument-buffer-tier 1 --msl-vertex-index-type 2 "
                                "--msl-dynamic-buffer 1 2 --msl-add-shader-input 3 any16 2 patch "
                                "--msl-dynamic-buffer 0 7 --msl-default-point-size 0.1"),
            read = {0};
    for (Option option = 0; option < OPTION_COUNT; option++) {
        OptionForm form = options_info(option)->form;
        bool takes_one = form == FORM_SWITCH || form == FORM_PRESET || form == FORM_CHOICE;
        if (!options_given(&all, option) && form != FORM_FIELDS)
            options_set(&all, option, form == FORM_SETS ? 0x80000005 : takes_one ? 1 : 16);
        options_to_module(module, &all);
    }
    assert_int_equal(module->instructions.count, bare + 1);
    assert_true(spirv_validate(module, NULL) && options_from_module(module, &read, NULL));
    assert_memory_equal(read.values, all.values, sizeof all.values);
    OptionRows dynamic = options_rows(&arena, &read, OPTION_DYNAMIC_BUFFER);
    assert_memory_equal(dynamic.items[1].values, ((uint32_t[]){0, 7}), 2 * sizeof(uint32_t));
    assert_memory_equal(options_rows(&arena, &read, OPTION_ADD_SHADER_INPUT).items[0].values,
                        ((uint32_t[]){3, 3, 2, 2}), 4 * sizeof(uint32_t));
    options_to_module(module, &(Options){0});
    assert_int_equal(module->instructions.count, bare);
    arena_free(&arena);
}

static void flags_win_over_a_preset_in_either_order(void **state) {
    (void)state;
    Arena arena = {0};
    Options before = parse(&arena, "--msl-version 2.4 --preset moltenvk"),
            after = parse(&arena, "--preset moltenvk -V --msl-version 20400");
    assert_string_equal(options_string(&arena, &before), options_string(&arena, &after));
    assert_int_equal(options_get(&before, OPTION_VERSION), 20400);
    assert_true(options_get(&before, OPTION_TEXTURE_BUFFER_NATIVE));
    arena_free(&arena);
}

static void an_emulated_image_has_a_texture_and_a_backing_slot(void **state) {
    (void)state;
    Arena arena = {0};
    Translator *translator = translator_open("spirv-cross", NULL);
    assert_non_null(translator);
    SpirvModule *module = example(&arena);
    Translation translation;
    translator_translate(translator, &arena, module, NULL, &(Options){0}, &translation);
    assert_int_equal(translation.target.slots.count, 2);
    assert_int_equal(translation.target.slots.items[0].kind, SLOT_TEXTURE);
    assert_int_equal(translation.target.slots.items[1].kind, SLOT_BACKING);
    assert_string_equal(spirv_name(module, translation.target.slots.items[1].variable), "image");
    translator_close(translator);
    arena_free(&arena);
}

static void constants_that_size_no_array_are_promised(void **state) {
    (void)state;
    static const char text[] =
        "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\"\n"
        "OpExecutionMode %main LocalSize 1 1 1\nOpDecorate %plain SpecId 5\nOpDecorate %half SpecId 6\n"
        "%void = OpTypeVoid\n%function = OpTypeFunction %void\n%uint = OpTypeInt 32 0\n"
        "%plain = OpSpecConstant %uint 1\n%half = OpSpecConstant %uint 2\n"
        "%length = OpSpecConstantOp %uint IAdd %half %half\n%array = OpTypeArray %uint %length\n"
        "%main = OpFunction %void None %function\n%entry = OpLabel\nOpReturn\nOpFunctionEnd\n";
    Arena arena = {0};
    Translator *translator = translator_open("spirv-cross", NULL);
    const SpirvModule *module = spirv_assemble(&arena, text, strlen(text), NULL);
    for (int is_old = 0; is_old < 2; is_old++) {
        Options options = parse(&arena, is_old ? "--msl-version 1.1" : "--msl-version 1.2");
        Translation translation;
        translator_translate(translator, &arena, module, NULL, &options, &translation);
        assert_int_equal(translation.target.has_row_alignment_constant, !is_old);
        assert_int_equal(strstr(translation.msl, "function_constant(5)") != NULL, !is_old);
        assert_null(strstr(translation.msl, "function_constant(6)"));
    }
    translator_close(translator);
    arena_free(&arena);
}

// The mutator sets the values that the table lists, and a module must be able to carry them.
static void listed_values_are_legal(void **state) {
    (void)state;
    Arena arena = {0};
    SpirvModule *module = example(&arena);
    for (Option option = 0; option < OPTION_COUNT; option++) {
        const OptionDrawing *info = options_drawing(option);
        OptionForm form = options_info(option)->form;
        assert_int_equal(info->value_count != 0,
                         info->weight && form != FORM_SWITCH && form != FORM_FIELDS && form != FORM_PRESET);
        for (uint32_t i = 0; i < info->value_count; i++) {
            Options options = {0}, read = {0};
            options_set(&options, option, info->values[i]);
            options_to_module(module, &options);
            assert_true(options_from_module(module, &read, NULL));
            assert_int_equal(options_get(&read, option), info->values[i]);
        }
    }
    arena_free(&arena);
}

static void a_symbolized_report_is_keyed_by_its_first_stack(void **state) {
    (void)state;
    Arena arena = {0};
    Translation translation;
    crash_explain(&arena,
                  "==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x602000000010\n"
                  "    #0 0x4a1 in __asan_memcpy (/bin/tool+0x4a1)\n"
                  "    #1 0x7f1 in spirv_cross::SmallVector<int, 8ul>::push_back(int const&) containers.hpp:1\n"
                  "    #2 0x7f2 in my_spirv_cross::CompilerMSL::emit(unsigned int) msl.cpp:2:3\n"
                  "    #3 0x7f3 in spvc_compiler_compile c.cpp:4\n"
                  "freed by thread T0 here:\n"
                  "    #0 0x7f4 in spirv_cross::Compiler::reset() cross.cpp:5\n",
                  0, &translation);
    assert_string_equal(translation.key.text,
                        "crash/sanitizer/heap-use-after-free/CompilerMSL::emit<spvc_compiler_compile");
    crash_explain(&arena, "msl.cpp:9:1: runtime error: shift exponent 32 is too large for 32-bit type 'int'\n", 0,
                  &translation);
    assert_string_equal(translation.key.text, "crash/sanitizer/shift exponent N is too large for N-bit type ");
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_option_survives_in_a_module),
        cmocka_unit_test(flags_win_over_a_preset_in_either_order),
        cmocka_unit_test(an_emulated_image_has_a_texture_and_a_backing_slot),
        cmocka_unit_test(constants_that_size_no_array_are_promised),
        cmocka_unit_test(listed_values_are_legal),
        cmocka_unit_test(a_symbolized_report_is_keyed_by_its_first_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
