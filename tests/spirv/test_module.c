// Reading, writing and assembling modules, and the walk over ids.
#include "base/text.h"
#include "spirv/grammar.h"
#include "spirv/load.h"
#include "spirv/tools.h"
#include "tests/unit.h"

static SpirvModule *example(Arena *arena) {
    SpirvModule *module = spirv_load(arena, SOURCE_DIR "/examples/signed-max.spvasm", NULL, NULL);
    assert_non_null(module);
    return module;
}

static SpirvModule *assemble(Arena *arena, const char *text) {
    Error error;
    SpirvModule *module = spirv_assemble(arena, text, strlen(text), &error);
    if (!module)
        fail_msg("%s", error.message);
    return module;
}

static void assert_same(Arena *arena, const SpirvModule *left, const SpirvModule *right) {
    Words left_words = spirv_write(arena, left), right_words = spirv_write(arena, right);
    assert_int_equal(left_words.count, right_words.count);
    assert_memory_equal(left_words.items, right_words.items, left_words.count * sizeof(uint32_t));
}

static void a_module_survives_every_round_trip(void **state) {
    (void)state;
    Arena arena = {0};
    Words words = spirv_write(&arena, example(&arena));
    words.items[2] = 0x0008000b; // another generator
    words.items[3] += 100;       // a loose bound
    SpirvModule *module = spirv_read(&arena, words.items, words.count * sizeof(uint32_t), NULL);
    assert_memory_equal(spirv_write(&arena, module).items, words.items, words.count * sizeof(uint32_t));
    assert_same(&arena, module, spirv_clone(&arena, module));
    assert_same(&arena, module, assemble(&arena, spirv_disassemble(&arena, module)));
    for (uint32_t i = 0; i < words.count; i++)
        words.items[i] = __builtin_bswap32(words.items[i]);
    assert_same(&arena, module, spirv_read(&arena, words.items, words.count * sizeof(uint32_t), NULL));
    arena_free(&arena);
}

static void no_prefix_of_a_module_is_valid(void **state) {
    (void)state;
    Arena arena = {0};
    Words words = spirv_write(&arena, example(&arena));
    for (size_t size = 0; size <= words.count * sizeof(uint32_t); size++) {
        SpirvModule *module = spirv_read(&arena, words.items, size, NULL);
        assert_int_equal(module && spirv_validate(module, NULL), size == words.count * sizeof(uint32_t));
    }
    arena_free(&arena);
}

static void list_id(uint32_t *id, void *context) {
    text_format(context, "%%%u ", *id);
}

// The disassembler marks ids, so it is a second opinion on the grammar's tables.
static void the_walk_finds_the_ids_that_the_disassembler_shows(void **state) {
    (void)state;
    Arena arena = {0};
    SpirvModule *module = assemble(
        &arena, "; Version: 1.5\n"
                "%1 = OpExtInstImport \"GLSL.std.450\"\n %2 = OpExtInstImport \"OpenCL.DebugInfo.100\"\n"
                "OpEntryPoint GLCompute %3 \"four\" %4 %5\n OpExecutionModeId %3 LocalSizeId %6 %7 %8\n"
                "OpExecutionMode %3 LocalSize 6 7 8\n OpSource GLSL 450 %9 \"text\"\n OpMemberName %4 5 \"name\"\n"
                "OpDecorate %4 Binding 5\n OpDecorateId %4 AlignmentId %5\n OpGroupMemberDecorate %4 %5 6 %7 8\n"
                "%10 = OpTypeInt 64 0\n %11 = OpTypeInt 32 0\n %12 = OpConstant %10 3\n %13 = OpConstant %11 3\n"
                "%14 = OpSpecConstantOp %11 CompositeExtract %4 5 6\n %15 = OpSpecConstantOp %11 IAdd %4 %5\n"
                "%16 = OpExtInst %11 %1 UMin %4 %5\n %17 = OpExtInst %11 %2 DebugTypeVector %4 3\n"
                "%18 = OpLoad %11 %4 Aligned|MakePointerVisible 4 %5\n"
                "OpCopyMemory %4 %5 Aligned|MakePointerAvailable 4 %6 MakePointerVisible %7\n"
                "%19 = OpImageSampleExplicitLod %11 %4 %5 Grad|ConstOffset %6 %7 %8\n %20 = OpPhi %11 %4 %5 %6 %7\n"
                "%21 = OpVectorShuffle %11 %4 %5 6 7\n OpLoopMerge %4 %5 DependencyLength 6\n"
                "OpBranchConditional %4 %5 %6 7 8\n OpSwitch %12 %4 5 %6 7 %8\n OpSwitch %13 %4 5 %6 7 %8\n");
    const char *line = strstr(spirv_disassemble(&arena, module), "%1 = ");
    for (uint32_t i = 0; i < module->instructions.count; i++, line = strchr(line, '\n') + 1) {
        SpirvInstruction *instruction = module->instructions.items[i];
        Text expected = {&arena}, actual = {&arena};
        for (const char *at = strstr(line, "Op"); *at != '\n'; at++)
            if (*at == '%')
                text_format(&expected, "%.*s ", (int)strcspn(at, " \n"), at);
        if (instruction->type)
            list_id(&instruction->type, &actual);
        spirv_visit_ids(module, instruction, list_id, &actual);
        assert_string_equal(text_string(&actual), text_string(&expected));
    }
    arena_free(&arena);
}

static void assembly_gets_the_oldest_version_in_which_it_is_valid(void **state) {
    (void)state;
    Arena arena = {0};
    const char *rest =
        "OpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %1 \"main\"\nOpExecutionMode %1 LocalSize 1 1 1\n"
        "%2 = OpTypeVoid\n%3 = OpTypeFunction %2\n%1 = OpFunction %2 None %3\n%4 = OpLabel\nOpReturn\nOpFunctionEnd\n";
    static const char *const heads[][2] = {
        {"", "vulkan1.0"},
        {"OpCapability GroupNonUniform", "vulkan1.1"},
        {"; target-env: vulkan1.1spv1.4", "vulkan1.1spv1.4"},
        {"; SPIR-V\n; Version: 1.5", "vulkan1.2"},
    };
    for (size_t i = 0; i < COUNT_OF(heads); i++)
        assert_string_equal(
            spirv_environment(assemble(&arena, arena_format(&arena, "%s\nOpCapability Shader\n%s", heads[i][0], rest))),
            heads[i][1]);
    arena_free(&arena);
}

static void a_listing_has_one_line_for_each_instruction(void **state) {
    (void)state;
    Arena arena = {0};
    Strings lines = spirv_listing(&arena, assemble(&arena, "OpSourceExtension \"a\\\"\nb\\\\\"\nOpNop\n"));
    assert_int_equal(lines.count, 2);
    assert_string_equal(lines.items[1], "OpNop");
    arena_free(&arena);
}

static void names_come_from_the_grammar(void **state) {
    (void)state;
    assert_string_equal(spirv_opcode_name(SpvOpAtomicFAddEXT), "OpAtomicFAddEXT");
    assert_string_equal(spirv_opcode_name(65535), "an unknown opcode");
    assert_string_equal(spirv_enumerant_name("BuiltIn", SpvBuiltInGlobalInvocationId), "GlobalInvocationId");
    assert_string_equal(spirv_enumerant_name("GLSL.std.450", 4), "FAbs");
    assert_string_equal(spirv_enumerant_name("Dim", 999), "unknown");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_module_survives_every_round_trip),
        cmocka_unit_test(no_prefix_of_a_module_is_valid),
        cmocka_unit_test(the_walk_finds_the_ids_that_the_disassembler_shows),
        cmocka_unit_test(assembly_gets_the_oldest_version_in_which_it_is_valid),
        cmocka_unit_test(a_listing_has_one_line_for_each_instruction),
        cmocka_unit_test(names_come_from_the_grammar),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
