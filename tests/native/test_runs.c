// Witnesses replayed on lavapipe and through clang++. Each false claim is the twin of a true one.
#include "base/file.h"
#include "tests/native/example.h"

static const Shader signed_maximum = {"%at = OpCompositeConstruct %uint2 %u2 %u1\n"
                                      "%texel = OpImageTexelPointer %texel_pointer %image %at %u0\n"
                                      "%old = OpAtomicSMax %uint %texel %u1 %u0 %all_ones"};
static const Shader increment = {"%old = OpAtomicIAdd %uint %cell0 %u1 %u0 %u1\nOpStore %cell1 %old"};

#define ADD_ONE "atomic_fetch_add_explicit((device atomic_uint*)&data.v[0], 1u, memory_order_relaxed)"
#define EXCHANGE                                                                                                   \
    "atomic_compare_exchange_weak_explicit((device atomic_uint*)&data.v[0], &old, old + 1, memory_order_relaxed, " \
    "memory_order_relaxed)"

static ConfirmCase maximum_case(Arena *arena, const char *msl) {
    ConfirmCase subject = example_case(arena, signed_maximum, VERDICT_DIVERGENT, msl);
    example_texel(arena, &subject, (uint32_t[]){3, 2, 1}, (uint32_t[]){2, 1, 0}, 0, 0, UINT32_MAX);
    return subject;
}

static ConfirmCase increment_case(Arena *arena, const char *body) {
    ConfirmCase subject =
        example_case(arena, increment, VERDICT_DIVERGENT, arena_format(arena, KERNEL ") {\n%s\n}", body));
    example_word(arena, &subject, 0, 7, 8, 8);
    example_word(arena, &subject, 1, 0, 7, 8);
    return subject;
}

static void a_true_witness_is_confirmed_and_a_false_one_contradicted(void **state) {
    ConfirmCase cases[] = {
        maximum_case(*state, KERNEL TEXTURE_2D ") { image.atomic_fetch_max(uint2(2, 1), int(-1)); }"),
        maximum_case(*state, KERNEL TEXTURE_2D ") { reinterpret_cast<thread texture2d<int, access::read_write>&>(image)"
                                               ".atomic_fetch_max(uint2(2, 1), -1); }"),
    };
    example_confirm(*state, cases, COUNT_OF(cases));
    expect_result(&cases[0], EXECUTION_CONFIRMED,
                  "texel (2, 1, 0) of set 0 binding 1 is 0x00000000 after the module and 0xffffffff after the MSL");
    assert_null(cases[0].confirmation.spirv_surprise);
    assert_null(cases[0].confirmation.msl_surprise);
    expect_text(cases[0].confirmation.device, "llvmpipe");
    expect_result(&cases[1], EXECUTION_CONTRADICTED, "the same");
    expect_text(cases[1].confirmation.msl_surprise, "0x00000000 where the oracle has 0xffffffff");
}

static void emulated_images_have_padded_rows(void **state) {
    const char *pitches[] = {"image.get_width()", "alignment / 4"};
    ConfirmCase cases[COUNT_OF(pitches)];
    for (uint32_t i = 0; i < COUNT_OF(cases); i++) {
        cases[i] = maximum_case(
            *state, arena_format(*state,
                                 METAL_PRELUDE
                                 "constant uint alignment [[function_constant(65535)]];\n"
                                 "kernel void main0(texture2d<uint> image [[texture(0)]], "
                                 "device atomic_uint* image_atomic [[buffer(0)]]) {\n"
                                 "atomic_fetch_max_explicit((device atomic_int*)&image_atomic[%s + 2], 0x70000000, "
                                 "memory_order_relaxed); }",
                                 pitches[i]));
        example_witness(&cases[i])->row_alignment = 32;
        example_witness(&cases[i])->resources.items[0].actual.items[0].value = 0x70000000;
    }
    example_confirm(*state, cases, COUNT_OF(cases));
    expect_result(&cases[0], EXECUTION_CONFIRMED, "wrote outside its resources");
    expect_result(&cases[1], EXECUTION_CONFIRMED,
                  "texel (2, 1, 0) of set 0 binding 1 is 0x00000000 after the module and 0x70000000");
}

static void hangs_strays_and_spurious_failures_are_seen(void **state) {
    ConfirmCase cases[] = {
        increment_case(*state, "for (;;) {}"),
        increment_case(*state, "data.v[data.v[0] << 24] = 1;"),
        increment_case(*state, "uint old = data.v[0]; " EXCHANGE "; data.v[1] = old;"),
        increment_case(*state, "uint old = data.v[0]; while (!" EXCHANGE ") {} data.v[1] = old;"),
        increment_case(*state, "data.v[1] = data.v[0] / data.v[1];"),
    };
    example_witness(&cases[2])->needs_spurious = true;
    example_confirm(*state, cases, COUNT_OF(cases));
    expect_result(&cases[0], EXECUTION_CONFIRMED, "still running at the time limit");
    expect_result(&cases[1], EXECUTION_CONFIRMED, "outside its resources");
    expect_result(&cases[2], EXECUTION_CONFIRMED, "with spurious failures");
    expect_result(&cases[3], EXECUTION_CONTRADICTED, "the same");
#ifdef __x86_64__
    expect_result(&cases[4], EXECUTION_NOT_RUN, "an integer division");
#endif
}

static void what_needs_another_invocation_is_never_contradicted(void **state) {
    ConfirmCase subject = increment_case(*state, "data.v[1] = data.v[0]; data.v[0] += 1;");
    example_witness(&subject)->needs_others = true;
    example_confirm(*state, &subject, 1);
    expect_result(&subject, EXECUTION_NOT_RUN, "another invocation");
}

static void a_proof_is_tested_on_generated_inputs(void **state) {
    ConfirmCase cases[] = {
        example_case(*state, increment, VERDICT_EQUIVALENT, KERNEL ") { data.v[1] = " ADD_ONE "; }"),
        example_case(*state, increment, VERDICT_BOUNDED, KERNEL ") { data.v[1] = " ADD_ONE " + 1; }"),
        example_case(*state, increment, VERDICT_EQUIVALENT, KERNEL ") { data.v[1] = _9; }"),
        example_case(*state, increment, VERDICT_UNSUPPORTED, KERNEL ") {}"),
    };
    example_confirm(*state, cases, COUNT_OF(cases));
    expect_result(&cases[0], EXECUTION_CONFIRMED, "on 2 inputs");
    expect_result(&cases[1], EXECUTION_CONTRADICTED, "the word at byte 4 of set 0 binding 0");
    expect_result(&cases[2], EXECUTION_CONTRADICTED, "undeclared identifier '_9'");
    expect_result(&cases[3], EXECUTION_NOT_RUN, "claims nothing to test; on a generated input");
}

static void the_module_runs_as_the_invocation_of_the_witness(void **state) {
    Shader shader = {"%y_pointer = OpAccessChain %input_word %id %u1\n%y = OpLoad %uint %y_pointer\n"
                     "%sum = OpIAdd %uint %y %special\n%old = OpAtomicIAdd %uint %cell0 %u1 %u0 %sum",
                     .header = "OpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\" %id\n"
                               "OpExecutionMode %main LocalSize 4 8 1",
                     .decorations = "OpDecorate %id BuiltIn GlobalInvocationId\nOpDecorate %special SpecId 5",
                     .globals = "%input = OpTypePointer Input %uint3\n%input_word = OpTypePointer Input %uint\n"
                                "%id = OpVariable %input Input\n%special = OpSpecConstant %uint 1"};
    ConfirmCase subject = example_case(*state, shader, VERDICT_DIVERGENT,
                                       "constant uint special [[function_constant(5)]];\n" KERNEL
                                       ", uint3 id [[thread_position_in_grid]]) { data.v[0] = special - id.y; }");
    example_word(*state, &subject, 0, 0, 0x11a, 0xe6);
    Witness *witness = example_witness(&subject);
    vector_push(*state, &witness->scalars, (WitnessScalar){SCALAR_BUILT_IN, SpvBuiltInWorkgroupId, 1, 3});
    vector_push(*state, &witness->scalars, (WitnessScalar){SCALAR_BUILT_IN, SpvBuiltInLocalInvocationId, 1, 2});
    vector_push(*state, &witness->scalars, (WitnessScalar){SCALAR_SPECIALIZATION, 5, 0, 0x100});
    example_confirm(*state, &subject, 1);
    expect_result(&subject, EXECUTION_CONFIRMED, "0x0000011a after the module and 0x000000e6 after the MSL");
}

static void a_value_read_in_a_loop_outlives_it(void **state) {
    Shader shader = {"%at = OpCompositeConstruct %uint2 %u0 %u0\n"
                     "%texel = OpImageTexelPointer %texel_pointer %image %at %u0\nOpBranch %head\n"
                     "%head = OpLabel\n%seen = OpAtomicLoad %uint %texel %u1 %u0\n"
                     "%old = OpAtomicCompareExchange %uint %texel %u1 %u0 %u0 %u3 %seen\n"
                     "%again = OpINotEqual %bool %old %seen\nOpLoopMerge %after %head None\n"
                     "OpBranchConditional %again %head %after\n%after = OpLabel\nOpStore %cell0 %old"};
    ConfirmCase subject =
        example_case(*state, shader, VERDICT_DIVERGENT,
                     KERNEL TEXTURE_2D ") { data.v[0] = image.atomic_exchange(uint2(0), 3u).x + 1; }");
    example_texel(*state, &subject, (uint32_t[]){1, 1, 1}, (uint32_t[]){0, 0, 0}, 5, 3, 3);
    example_word(*state, &subject, 0, 0, 5, 6);
    example_confirm(*state, &subject, 1);
    expect_result(&subject, EXECUTION_CONFIRMED, "0x00000005 after the module and 0x00000006 after the MSL");
}

static void a_noted_write_to_padding_is_not_compared(void **state) {
    Shader shader = {"%last = OpAccessChain %word_pointer %gap %u1\nOpStore %last %u1",
                     .header = "OpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\"\n"
                               "OpExecutionMode %main LocalSize 1 1 1\nOpName %gap \"gap\"",
                     .decorations = "OpMemberDecorate %Gap 0 Offset 0\nOpMemberDecorate %Gap 1 Offset 8\n"
                                    "OpDecorate %Gap Block\nOpDecorate %gap DescriptorSet 0\nOpDecorate %gap Binding 2",
                     .globals = "%Gap = OpTypeStruct %uint %uint\n%gap_pointer = OpTypePointer StorageBuffer %Gap\n"
                                "%gap = OpVariable %gap_pointer StorageBuffer"};
    const char *msl = METAL_PRELUDE "struct Gap { uint first; uint between; uint last; };\n"
                                    "kernel void main0(device Gap& gap [[buffer(0)]]) { gap.between = gap.last = 1; }";
    ConfirmCase cases[2];
    for (uint32_t i = 0; i < COUNT_OF(cases); i++) {
        cases[i] = example_case(*state, shader, VERDICT_DIVERGENT, msl);
        vector_push(*state, &example_witness(&cases[i])->resources,
                    (WitnessResource){RESOURCE_BUFFER, .binding = 2, .size = {12}});
    }
    vector_push(*state, &example_result(&cases[1])->notes, (Note){"padding-written"});
    example_confirm(*state, cases, COUNT_OF(cases));
    expect_result(&cases[0], EXECUTION_CONFIRMED, "byte 4");
    expect_result(&cases[1], EXECUTION_NOT_RUN, "the same buffers");
}

static void a_fragment_shader_runs_once(void **state) {
    Shader shader = increment;
    shader.header = "OpMemoryModel Logical GLSL450\nOpEntryPoint Fragment %main \"main\"\n"
                    "OpExecutionMode %main OriginUpperLeft";
    ConfirmCase subject = example_case(*state, shader, VERDICT_DIVERGENT,
                                       METAL_PRELUDE "fragment void main0(device Data& data [[buffer(0)]]) {\n"
                                                     "discard_fragment(); data.v[1] = " ADD_ONE "; }");
    example_word(*state, &subject, 0, 7, 8, 7);
    example_word(*state, &subject, 1, 0, 7, 0);
    example_witness(&subject)->actual.discards = true;
    example_confirm(*state, &subject, 1);
    expect_result(&subject, EXECUTION_CONFIRMED, "0x00000008 after the module and 0x00000007 after the MSL");
}

static void device_addresses_are_relocated(void **state) {
    Shader shader = {"%low = OpLoad %uint %cell0\n%high = OpLoad %uint %cell1\n"
                     "%pair = OpCompositeConstruct %uint2 %low %high\n%far = OpBitcast %far_pointer %pair\n"
                     "%old = OpAtomicIAdd %uint %far %u1 %u0 %u1",
                     .header = "OpCapability PhysicalStorageBufferAddresses\n"
                               "OpExtension \"SPV_KHR_physical_storage_buffer\"\n"
                               "OpMemoryModel PhysicalStorageBuffer64 GLSL450\n"
                               "OpEntryPoint GLCompute %main \"main\"\nOpExecutionMode %main LocalSize 1 1 1",
                     .globals = "%far_pointer = OpTypePointer PhysicalStorageBuffer %uint"};
    ConfirmCase subject = example_case(*state, shader, VERDICT_DIVERGENT,
                                       KERNEL ") { *reinterpret_cast<device uint*>(as_type<ulong>(uint2(data.v[0], "
                                              "data.v[1]))) += 2; }");
    example_word(*state, &subject, 0, 0x40, 0x40, 0x40);
    example_word(*state, &subject, 1, 0x1000, 0x1000, 0x1000);
    WitnessResource memory = {RESOURCE_DEVICE_MEMORY};
    vector_push(*state, &memory.initial, (WitnessCell){0x100000000040, .size = 4, .value = 5});
    vector_push(*state, &memory.expected, (WitnessCell){0x100000000040, .size = 4, .value = 6});
    vector_push(*state, &memory.actual, (WitnessCell){0x100000000040, .size = 4, .value = 7});
    vector_push(*state, &example_witness(&subject)->resources, memory);
    example_confirm(*state, &subject, 1);
    expect_result(&subject, EXECUTION_CONFIRMED,
                  "address 0x100000000040 is 0x00000006 after the module and 0x00000007");
}

static void the_msl_cannot_write_a_file(void **state) {
    const char *folder = file_temporary_folder(*state, NULL), *path = arena_format(*state, "%s/made", folder);
    ConfirmCase subject = increment_case(*state, "");
    subject.request.msl = arena_format(
        *state, "extern \"C\" int creat(const char*, int);\n" KERNEL ") { data.v[0] = creat(\"%s\", 0600); }", path);
    example_word(*state, &subject, 0, 7, 8, UINT32_MAX);
    example_word(*state, &subject, 1, 0, 7, 0);
    example_confirm(*state, &subject, 1);
    bool made = file_exists(path);
    file_remove(folder, NULL);
    expect_result(&subject, EXECUTION_CONFIRMED, "0xffffffff after the MSL");
    assert_false(made);
}

static void a_missing_tool_is_named(void **state) {
    ConfirmCase subject = increment_case(*state, "");
    example_confirm(*state, &subject, 1);
    confirm_cases(*state, &(ConfirmSettings){.compiler = "no-such-compiler"}, &subject, 1);
    expect_result(&subject, EXECUTION_NOT_RUN, "no-such-compiler");
    confirm_cases(*state, &(ConfirmSettings){.device = "no such device"}, &subject, 1);
    expect_result(&subject, EXECUTION_NOT_RUN, "llvmpipe");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_true_witness_is_confirmed_and_a_false_one_contradicted),
        cmocka_unit_test(emulated_images_have_padded_rows),
        cmocka_unit_test(hangs_strays_and_spurious_failures_are_seen),
        cmocka_unit_test(what_needs_another_invocation_is_never_contradicted),
        cmocka_unit_test(a_proof_is_tested_on_generated_inputs),
        cmocka_unit_test(the_module_runs_as_the_invocation_of_the_witness),
        cmocka_unit_test(a_value_read_in_a_loop_outlives_it),
        cmocka_unit_test(a_noted_write_to_padding_is_not_compared),
        cmocka_unit_test(a_fragment_shader_runs_once),
        cmocka_unit_test(device_addresses_are_relocated),
        cmocka_unit_test(the_msl_cannot_write_a_file),
        cmocka_unit_test(a_missing_tool_is_named),
    };
    return cmocka_run_group_tests(tests, example_setup, example_teardown);
}
