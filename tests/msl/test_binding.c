// Arguments find their descriptors, and a guess never becomes a finding.
#include "tests/msl/trial.h"

enum { SOURCE_ID = 7, TARGET_ID = 8 };

// The module copies one buffer (set 0, binding 3) to another of the same type (set 0, binding 5).
static Trial copy(Arena *arena, const char *source, const char *target, const char *parameters, const char *body) {
    // The assembler numbers ids as it first meets them.
    const char *module = arena_format(
        arena,
        "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %%1 \"main\"\n"
        "OpExecutionMode %%1 LocalSize 1 1 1\nOpName %%2 \"Block\"\nOpName %%3 \"\"\nOpName %%4 \"\"\nOpName %%5 \"\"\n"
        "OpName %%6 \"\"\nOpName %%7 \"%s\"\nOpName %%8 \"%s\"\nOpDecorate %%2 BufferBlock\nOpMemberDecorate %%2 0 "
        "Offset 0\n"
        "OpDecorate %%7 DescriptorSet 0\nOpDecorate %%7 Binding 3\nOpDecorate %%8 DescriptorSet 0\nOpDecorate %%8 "
        "Binding 5\n"
        "%%3 = OpTypeVoid\n%%4 = OpTypeFunction %%3\n%%5 = OpTypeInt 32 0\n%%2 = OpTypeStruct "
        "%%5\n"
        "%%6 = OpTypePointer Uniform %%2\n%%7 = OpVariable %%6 Uniform\n%%8 = OpVariable %%6 Uniform\n"
        "%%1 = OpFunction %%3 None %%4\n%%9 = OpLabel\n%%10 = OpLoad %%2 %%7\nOpStore %%8 "
        "%%10\nOpReturn\nOpFunctionEnd\n",
        source, target);
    return (Trial){module, arena_format(arena,
                                        "struct Block { uint x; };\n"
                                        "struct Set { device Block* to [[id(0)]]; device Block* from [[id(1)]]; };\n"
                                        "kernel void main0(%s) { %s }",
                                        parameters, body)};
}

// The MSL copies `from` to `to`.
static Trial named(Arena *arena, const char *source, const char *target, const char *from, const char *to) {
    return copy(arena, source, target,
                arena_format(arena, "device Block& %s [[buffer(5)]], device Block& %s [[buffer(3)]]", to, from),
                arena_format(arena, "%s.x = %s.x;", to, from));
}

static void names_match_as_translators_spell_them(void **state) {
    (void)state;
    static const char *const names[][4] = {
        {"from", "to", "from", "to"},      {"kernel", "vertex", "kernel0", "vertex0"}, {"", "", "_7", "m_8"},
        {"a.b", "c__d", "a_b", "c_d"},     {"buf", "buf_1", "buf", "buf_1"},           {"buf", "buf0", "buf", "buf0"},
        {"from", "", "from", "unrelated"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        trial_expect(&arena, named(&arena, names[i][0], names[i][1], names[i][2], names[i][3]), VERDICT_EQUIVALENT);
        trial_expect(&arena, named(&arena, names[i][0], names[i][1], names[i][3], names[i][2]), VERDICT_DIVERGENT);
    }
    arena_free(&arena);
}

static void a_guess_is_never_a_finding(void **state) {
    (void)state;
    Arena arena = {0};
    Trial trial = copy(&arena, "same", "same", "device Block& same [[buffer(5)]], device Block& same_1 [[buffer(3)]]",
                       "same_1.x = same.x;");
    trial_expect(&arena, trial, VERDICT_UNKNOWN);
    trial = copy(&arena, "", "", "device Block& p [[buffer(5)]], device Block& q [[buffer(3)]]", "q.x = p.x;");
    assert_non_null(strstr(trial_expect(&arena, trial, VERDICT_UNKNOWN).message, "--bind p=SET.BINDING"));
    trial.binding = "p=0.3";
    trial_expect(&arena, trial, VERDICT_EQUIVALENT);
    trial.binding = "p=0.5";
    trial_expect(&arena, trial, VERDICT_DIVERGENT);
    trial.binding = NULL;
    options_set(&trial.options, OPTION_DECORATION_BINDING, 1);
    trial_expect(&arena, trial, VERDICT_DIVERGENT);
    arena_free(&arena);
}

static void slots_count_before_names(void **state) {
    (void)state;
    Arena arena = {0};
    Trial trial = named(&arena, "from", "to", "from", "to");
    vector_push(&arena, &trial.slots, (Slot){SOURCE_ID, SLOT_BUFFER, 5});
    vector_push(&arena, &trial.slots, (Slot){TARGET_ID, SLOT_BUFFER, 3});
    trial_expect(&arena, trial, VERDICT_DIVERGENT);
    arena_free(&arena);
}

static void argument_buffers_hold_descriptors(void **state) {
    (void)state;
    Arena arena = {0};
    const char *parameter = "constant Set& set [[buffer(0)]]";
    trial_expect(&arena, copy(&arena, "from", "to", parameter, "set.to->x = (*set.from).x;"), VERDICT_EQUIVALENT);
    trial_expect(&arena, copy(&arena, "to", "from", parameter, "set.to->x = (*set.from).x;"), VERDICT_DIVERGENT);
    Trial descending = copy(&arena, "from", "to", parameter, "set.to->x = set.from->x;");
    char *text = arena_string(&arena, descending.msl, strlen(descending.msl));
    strstr(text, "id(0)")[3] = '2';
    descending.msl = text;
    trial_expect(&arena, descending, VERDICT_ILL_FORMED);
    arena_free(&arena);
}

static void an_argument_buffer_has_the_index_of_its_set(void **state) {
    (void)state;
    Arena arena = {0};
    for (int index = 0; index < 2; index++) {
        Trial trial =
            copy(&arena, "from", "to", arena_format(&arena, "constant Set& spvDescriptorSet0 [[buffer(%d)]]", index),
                 "spvDescriptorSet0.to->x = spvDescriptorSet0.from->x;");
        trial_expect(&arena, trial, VERDICT_EQUIVALENT);
        options_set(&trial.options, OPTION_ARGUMENT_BUFFERS, 1);
        trial_expect(&arena, trial, index ? VERDICT_DIVERGENT : VERDICT_EQUIVALENT);
    }
    arena_free(&arena);
}

static void an_argument_buffer_may_come_untyped(void **state) {
    (void)state;
    Arena arena = {0};
    const char *parameter = "constant void* raw [[buffer(0)]]",
               *body = "constant auto& set = *(constant Set*)raw; set.to->x = set.from->x;";
    trial_expect(&arena, copy(&arena, "from", "to", parameter, body), VERDICT_EQUIVALENT);
    trial_expect(&arena, copy(&arena, "to", "from", parameter, body), VERDICT_DIVERGENT);
    arena_free(&arena);
}

// A table of addresses has the name of a variable, or nearly; a block with another name has its layout.
static void a_name_needs_a_type_that_agrees(void **state) {
    (void)state;
    static const char *const names[] = {"from", "from0", "from_1"};
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(names) * 2; i++) {
        const char *name = names[i / 2];
        Trial trial = copy(&arena, "from", "to", arena_format(&arena, "device Other& %s, device Block& to", name),
                           arena_format(&arena, "to.x = %s.x + 1;", name));
        trial.msl = arena_format(&arena, "struct Other { %s x; };\n%s", i % 2 ? "uint" : "ulong", trial.msl);
        trial_expect(&arena, trial, i % 2 ? VERDICT_DIVERGENT : VERDICT_UNKNOWN);
    }
    arena_free(&arena);
}

// The module stores 7 in items[i].b, and true in items[i].flag, of an array of struct { uint a; uint b; bool flag; },
// and reads both back.
static Trial shared(Arena *arena, const char *members, const char *body) {
    static const char module[] =
        "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\" %i\n"
        "OpExecutionMode %main LocalSize 4 1 1\nOpDecorate %i BuiltIn LocalInvocationIndex\n"
        "OpDecorate %Out BufferBlock\nOpMemberDecorate %Out 0 Offset 0\n"
        "OpDecorate %out DescriptorSet 0\nOpDecorate %out Binding 0\n"
        "%void = OpTypeVoid\n%function = OpTypeFunction %void\n%uint = OpTypeInt 32 0\n%bool = OpTypeBool\n"
        "%1 = OpConstant %uint 1\n%2 = OpConstant %uint 2\n%4 = OpConstant %uint 4\n%7 = OpConstant %uint 7\n"
        "%true = OpConstantTrue %bool\n%Item = OpTypeStruct %uint %uint %bool\n%Items = OpTypeArray %Item %4\n"
        "%to_items = OpTypePointer Workgroup %Items\n%to_uint = OpTypePointer Workgroup %uint\n"
        "%to_bool = OpTypePointer Workgroup %bool\n%to_input = OpTypePointer Input %uint\n"
        "%items = OpVariable %to_items Workgroup\n%i = OpVariable %to_input Input\n"
        "%Out = OpTypeStruct %uint\n%to_out = OpTypePointer Uniform %Out\n%out = OpVariable %to_out Uniform\n"
        "%main = OpFunction %void None %function\n%entry = OpLabel\n%index = OpLoad %uint %i\n"
        "%b = OpAccessChain %to_uint %items %index %1\nOpStore %b %7\n"
        "%flag = OpAccessChain %to_bool %items %index %2\nOpStore %flag %true\n"
        "%set = OpLoad %bool %flag\n%seven = OpLoad %uint %b\n%either = OpSelect %uint %set %seven %1\n"
        "%result = OpCompositeConstruct %Out %either\nOpStore %out %result\nOpReturn\nOpFunctionEnd\n";
    return (Trial){
        module,
        arena_format(arena,
                     "struct Item { %s };\nkernel void main0(device uint& out, uint i [[thread_index_in_threadgroup]])"
                     " { threadgroup Item items[4]; %s out = bool(items[i].flag) ? items[i].b : 1; }",
                     members, body)};
}

#define THROUGH(member) "threadgroup uint* p = &items[i]." member "; *p = 7; items[i].flag = true;"

static void workgroup_memory_may_have_any_layout(void **state) {
    (void)state;
    static const char *const layouts[] = {"uint a; uint b; bool flag;", "uint a; uint b; short flag;",
                                          "uint a; char _m1_pad[12]; uint b; uint flag;"};
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        trial_expect(&arena, shared(&arena, layouts[i], "items[i].b = 7; items[i].flag = true;"), VERDICT_EQUIVALENT);
        trial_expect(&arena, shared(&arena, layouts[i], "items[i].a = 7; items[i].flag = true;"), VERDICT_DIVERGENT);
        trial_expect(&arena, shared(&arena, layouts[i], "items[0].b = 7; items[i].flag = true;"), VERDICT_DIVERGENT);
    }
    trial_expect(&arena, shared(&arena, layouts[2], THROUGH("b")), VERDICT_EQUIVALENT);
    trial_expect(&arena, shared(&arena, layouts[2], THROUGH("a")), VERDICT_DIVERGENT);
    // The SPIR-V has `b` at that offset, and this MSL has padding.
    trial_expect(&arena, shared(&arena, layouts[2], THROUGH("a + 1")), VERDICT_UNKNOWN);
    arena_free(&arena);
}

static void declarations_are_checked_and_noted(void **state) {
    (void)state;
    Arena arena = {0};
    const char *body = "to.x = from.x;";
    OracleResult result = trial_expect(
        &arena, copy(&arena, "from", "to", "device Block& from [[buffer(1)]], device Block& to [[buffer(1)]]", body),
        VERDICT_ILL_FORMED);
    assert_string_equal(result.key.text, "ill-formed/duplicate-binding/buffer");
    trial_expect(&arena, copy(&arena, "from", "to", "device Block& from, device Block& to", body), VERDICT_EQUIVALENT);
    trial_expect(
        &arena,
        copy(&arena, "from", "to", "device Block& from, device Block& to, device Block& third", "to.x = third.x;"),
        VERDICT_UNKNOWN);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_match_as_translators_spell_them),
        cmocka_unit_test(a_guess_is_never_a_finding),
        cmocka_unit_test(slots_count_before_names),
        cmocka_unit_test(argument_buffers_hold_descriptors),
        cmocka_unit_test(an_argument_buffer_has_the_index_of_its_set),
        cmocka_unit_test(an_argument_buffer_may_come_untyped),
        cmocka_unit_test(a_name_needs_a_type_that_agrees),
        cmocka_unit_test(workgroup_memory_may_have_any_layout),
        cmocka_unit_test(declarations_are_checked_and_noted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
