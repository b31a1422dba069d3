// Stage inputs and outputs, discards, function constants and threadgroup variables.
#include "tests/msl/trial.h"

// Discards when its input is 0; otherwise stores the input, and outputs it plus a specialization constant.
static const char fragment_module[] =
    "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint Fragment %main \"main\" %in %out\n"
    "OpExecutionMode %main OriginUpperLeft\nOpName %data \"data\"\nOpDecorate %in Flat\nOpDecorate %in Location 2\n"
    "OpDecorate %out Location 1\nOpDecorate %bias SpecId 9\nOpDecorate %Data BufferBlock\n"
    "OpMemberDecorate %Data 0 Offset 0\nOpDecorate %data DescriptorSet 0\nOpDecorate %data Binding 0\n"
    "%void = OpTypeVoid\n%function = OpTypeFunction %void\n%uint = OpTypeInt 32 0\n%bool = OpTypeBool\n"
    "%Data = OpTypeStruct %uint\n%to_data = OpTypePointer Uniform %Data\n%to_uint = OpTypePointer Uniform %uint\n"
    "%to_in = OpTypePointer Input %uint\n%to_out = OpTypePointer Output %uint\n%zero = OpConstant %uint 0\n"
    "%bias = OpSpecConstant %uint 5\n%data = OpVariable %to_data Uniform\n%in = OpVariable %to_in Input\n"
    "%out = OpVariable %to_out Output\n%main = OpFunction %void None %function\n%entry = OpLabel\n"
    "%x = OpLoad %uint %in\n%is_zero = OpIEqual %bool %x %zero\nOpSelectionMerge %live None\n"
    "OpBranchConditional %is_zero %dead %live\n%dead = OpLabel\nOpKill\n%live = OpLabel\n"
    "%cell = OpAccessChain %to_uint %data %zero\nOpStore %cell %x\n%sum = OpIAdd %uint %x %bias\nOpStore %out %sum\n"
    "OpReturn\nOpFunctionEnd\n";

static const char fragment_text[] = "using namespace metal;\nconstant uint given [[function_constant(9)]];\n"
                                    "constant uint shift = is_function_constant_defined(given) ? given : 5;\n"
                                    "struct Data { uint x; };\nstruct In { uint x [[user(locn2)]]; };\n"
                                    "struct Out { uint x [[color(1)]]; };\n"
                                    "fragment Out main0(In in [[stage_in]], device Data& data [[buffer(0)]]) {\n"
                                    "    if (in.x == 0) { discard_fragment(); }\n"
                                    "    data.x = in.x;\n    return Out{in.x + shift};\n}\n";

// Stores 7 in a Workgroup array, waits, and copies its neighbour to a buffer.
static const char workgroup_module[] =
    "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\"\n"
    "OpExecutionMode %main LocalSize 2 1 1\nOpName %data \"data\"\nOpName %pair \"pair\"\nOpDecorate %Data "
    "BufferBlock\n"
    "OpMemberDecorate %Data 0 Offset 0\nOpDecorate %data DescriptorSet 0\nOpDecorate %data Binding 0\n"
    "%void = OpTypeVoid\n%function = OpTypeFunction %void\n%uint = OpTypeInt 32 0\n%zero = OpConstant %uint 0\n"
    "%one = OpConstant %uint 1\n%two = OpConstant %uint 2\n%seven = OpConstant %uint 7\n%order = OpConstant %uint 264\n"
    "%Pair = OpTypeArray %uint %two\n%Data = OpTypeStruct %uint\n%to_data = OpTypePointer Uniform %Data\n"
    "%to_uint = OpTypePointer Uniform %uint\n%to_pair = OpTypePointer Workgroup %Pair\n"
    "%to_half = OpTypePointer Workgroup %uint\n%data = OpVariable %to_data Uniform\n"
    "%pair = OpVariable %to_pair Workgroup\n%main = OpFunction %void None %function\n%entry = OpLabel\n"
    "%second = OpAccessChain %to_half %pair %one\nOpStore %second %seven\nOpControlBarrier %two %two %order\n"
    "%x = OpLoad %uint %second\n"
    "%cell = OpAccessChain %to_uint %data %zero\nOpStore %cell %x\nOpReturn\nOpFunctionEnd\n";

static const char workgroup_text[] =
    "using namespace metal;\nstruct Data { uint x; };\nkernel void main0(device Data& data [[buffer(0)]]) {\n"
    "    threadgroup uint4 pair[2];\n    pair[1].x = 7;\n"
    "    threadgroup_barrier(mem_flags::mem_threadgroup);\n    data.x = pair[1].x;\n}\n";

static Trial edited(Arena *arena, Trial trial, const char *old, const char *replacement) {
    const char *place = strstr(trial.msl, old);
    assert_non_null(place);
    trial.msl = arena_format(arena, "%.*s%s%s", (int)(place - trial.msl), trial.msl, replacement, place + strlen(old));
    return trial;
}

static void attributes_place_inputs_outputs_and_constants(void **state) {
    (void)state;
    Arena arena = {0};
    Trial trial = {fragment_module, fragment_text};
    trial_expect(&arena, trial, VERDICT_EQUIVALENT);
    trial_expect(&arena, edited(&arena, trial, "locn2", "locn3"), VERDICT_DIVERGENT);
    trial_expect(&arena, edited(&arena, trial, "In { uint", "In { int"), VERDICT_UNKNOWN);
    trial_expect(&arena, edited(&arena, trial, "+ shift", "- shift"), VERDICT_DIVERGENT);
    trial_expect(&arena, edited(&arena, trial, "? given", "? 5"), VERDICT_DIVERGENT);
    arena_free(&arena);
}

static void a_write_after_a_discard_needs_the_guard_that_was_asked_for(void **state) {
    (void)state;
    Arena arena = {0};
    Trial trial = {fragment_module, fragment_text};
    OracleResult result = trial_expect(&arena, trial, VERDICT_EQUIVALENT);
    assert_true(trial_has_note(&result, "unguarded-write-after-discard"));
    result = trial_expect(&arena, edited(&arena, trial, "(); }", "(); return {}; }"), VERDICT_EQUIVALENT);
    assert_false(trial_has_note(&result, "unguarded-write-after-discard"));
    options_set(&trial.options, OPTION_CHECK_DISCARDED_STORES, 1);
    trial_expect(&arena, trial, VERDICT_DIVERGENT);
    trial_expect(&arena, edited(&arena, trial, "data.x =", "if (!simd_is_helper_thread()) data.x ="),
                 VERDICT_EQUIVALENT);
    trial_expect(&arena, edited(&arena, trial, "data.x =", "for (int i = 0; i < 9; i++) {} data.x ="),
                 VERDICT_DIVERGENT);
    trial_expect(&arena, edited(&arena, trial, "data.x =", "while (simd_is_helper_thread()) {} data.x ="),
                 VERDICT_UNKNOWN);
    arena_free(&arena);
}

static void a_workgroup_variable_takes_the_layout_of_its_declaration(void **state) {
    (void)state;
    Arena arena = {0};
    Trial trial = {workgroup_module, workgroup_text};
    trial_expect(&arena, trial, VERDICT_EQUIVALENT);
    trial_expect(&arena, edited(&arena, trial, "= pair[1].x", "= pair[0].x"), VERDICT_DIVERGENT);
    trial_expect(&arena, edited(&arena, trial, "mem_threadgroup", "mem_none"), VERDICT_DIVERGENT);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attributes_place_inputs_outputs_and_constants),
        cmocka_unit_test(a_write_after_a_discard_needs_the_guard_that_was_asked_for),
        cmocka_unit_test(a_workgroup_variable_takes_the_layout_of_its_declaration),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
