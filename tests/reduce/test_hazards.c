// Each hazard in a module that the validator accepts, beside a near miss.
#include "reduce/hazards.h"
#include "spirv/tools.h"
#include "tests/unit.h"

#include <stdio.h>

typedef struct {
    const char *capabilities, *decorations, *declarations, *body, *addressing;
    bool forbidden; // a recent validator refuses it, and an older one does not
} Parts;

static const char *or_empty(const char *text) {
    return text ? text : "";
}

static uint32_t hazards_of(Parts parts) {
    Arena arena = {0};
    const char *text = arena_format(
        &arena,
        "; Version: 1.3\nOpCapability Shader\n%s\nOpMemoryModel %s GLSL450\nOpEntryPoint GLCompute %%main "
        "\"main\"\n"
        "OpExecutionMode %%main LocalSize 1 1 1\nOpDecorate %%block Block\nOpMemberDecorate %%block 0 Offset 0\n"
        "OpDecorate %%array ArrayStride 4\nOpDecorate %%buffer DescriptorSet 0\nOpDecorate %%buffer Binding 0\n%s\n"
        "%%void = OpTypeVoid\n%%function = OpTypeFunction %%void\n%%uint = OpTypeInt 32 0\n%%bool = OpTypeBool\n"
        "%%zero = OpConstant %%uint 0\n%%one = OpConstant %%uint 1\n%%two = OpConstant %%uint 2\n"
        "%%many = OpConstant %%uint 32\n%%yes = OpConstantTrue %%bool\n%%array = OpTypeArray %%uint %%two\n"
        "%%block = OpTypeStruct %%array\n%%to_block = OpTypePointer StorageBuffer %%block\n"
        "%%to_cell = OpTypePointer StorageBuffer %%uint\n%%to_local = OpTypePointer Function %%uint\n"
        "%%buffer = OpVariable %%to_block StorageBuffer\n%s\n%%main = OpFunction %%void None %%function\n"
        "%%entry = OpLabel\n%%local = OpVariable %%to_local Function\n"
        "%%cell = OpAccessChain %%to_cell %%buffer %%zero %%one\n%s\nOpReturn\nOpFunctionEnd\n",
        or_empty(parts.capabilities), parts.addressing ? parts.addressing : "Logical", or_empty(parts.decorations),
        or_empty(parts.declarations), or_empty(parts.body));
    Error error;
    SpirvModule *module = spirv_assemble(&arena, text, strlen(text), &error);
    if (!module || (!parts.forbidden && !spirv_validate(module, &error)))
        fail_msg("%s", error.message);
    uint32_t hazards = hazards_find(&arena, module);
    arena_free(&arena);
    return hazards;
}

#define LOOP(first, second)                                                                                     \
    "OpBranch %head\n%head = OpLabel\nOpLoopMerge %exit %head None\nOpBranchConditional %yes " first " " second \
    "\n%exit = OpLabel"
#define PUSHED_HALF                                                \
    "OpDecorate %small Block\nOpMemberDecorate %small 0 Offset 0", \
        "%half = OpTypeFloat 16\n%small = OpTypeStruct %half\n"    \
        "%to_small = OpTypePointer PushConstant %small\n%pushed = OpVariable %to_small PushConstant"
#define SHARED "%to_shared = OpTypePointer Workgroup %uint\n%shared = OpVariable %to_shared Workgroup"
#define EXCHANGE "%old = OpAtomicExchange %uint %shared %two %zero %one"
#define ADD "%old = OpAtomicIAdd %uint %cell %one %semantics %one"
#define READ_LOCAL "%read = OpLoad %uint %local\nOpStore %cell %read\n"
#define SHARED_ARRAY                                                                                             \
    "%row = OpTypeArray %uint %two\n%to_row = OpTypePointer Workgroup %row\n%to_word = OpTypePointer Workgroup " \
    "%uint\n%shared = OpVariable %to_row Workgroup"
#define SET_AND_ADD(index)                                                                                           \
    "%set = OpAccessChain %to_word %shared %zero\nOpStore %set %one\n%other = OpAccessChain %to_word %shared " index \
    "\n%old = OpAtomicIAdd %uint %other %two %zero %one"
#define OPEN_ENDED(first, rest)                                                                              \
    {                                                                                                        \
        .decorations =                                                                                       \
            "OpDecorate %rest ArrayStride 4\nOpDecorate %open Block\nOpMemberDecorate %open 0 Offset " first \
            "\nOpMemberDecorate %open 1 Offset " rest,                                                       \
        .declarations = "%rest = OpTypeRuntimeArray %uint\n%open = OpTypeStruct %uint %rest"                 \
    }
#define CHOOSE "%chosen = OpSelect %to_shared %yes %shared %shared\n"
#define ADD_TO_CHOSEN "%old = OpAtomicIAdd %uint %chosen %two %zero %one"
#define ADDRESSES "OpCapability PhysicalStorageBufferAddresses\nOpExtension \"SPV_KHR_physical_storage_buffer\""
#define ADDRESS "%far = OpTypePointer PhysicalStorageBuffer %uint"
#define LINE_IMAGE "%image = OpTypeImage %uint 1D 0 0 0 2 R32ui"

static void each_hazard_fires_and_its_near_miss_does_not(void **state) {
    (void)state;
    static const struct {
        Hazard hazard;
        Parts bad, good;
    } cases[] = {
        {HAZARD_UNDEFINED_VALUE, {.body = "%x = OpUndef %uint"}, {.body = "%x = OpCopyObject %uint %one"}},
        {HAZARD_FORMAT,
         {.declarations = "%image = OpTypeImage %uint 2D 1 0 0 1 Unknown"},
         {.declarations = "%image = OpTypeImage %uint 2D 0 0 0 1 Unknown"}},
        {HAZARD_READ_ONLY,
         {NULL, "OpDecorate %buffer NonReadable", "%semantics = OpConstant %uint 0", ADD},
         {NULL, "OpDecorate %buffer NonReadable", .body = "OpAtomicStore %cell %one %zero %one"}},
        {HAZARD_UNINITIALISED,
         {.body = READ_LOCAL "OpStore %local %one"},
         {.body = "OpStore %local %one\n" READ_LOCAL}},
        {HAZARD_UNINITIALISED,
         {.declarations = SHARED_ARRAY, .body = SET_AND_ADD("%one")},
         {.declarations = SHARED_ARRAY, .body = SET_AND_ADD("%zero")}},
        {HAZARD_OUT_OF_RANGE,
         {.body = "%x = OpAccessChain %to_cell %buffer %zero %two"},
         {.body = "%x = OpAccessChain %to_cell %buffer %zero %one"}},
        {HAZARD_ARITHMETIC, {.body = "%x = OpUMod %uint %one %zero"}, {.body = "%x = OpUMod %uint %zero %one"}},
        {HAZARD_ARITHMETIC,
         {.body = "%x = OpShiftLeftLogical %uint %one %many"},
         {.body = "%x = OpShiftLeftLogical %uint %many %one"}},
        {HAZARD_NO_END, {.body = LOOP("%head", "%exit")}, {.body = LOOP("%exit", "%head")}},
        {HAZARD_CAPABILITY,
         {"OpCapability Sampled1D", .declarations = LINE_IMAGE},
         {"OpCapability Image1D", .declarations = LINE_IMAGE}},
        {HAZARD_CAPABILITY,
         {"OpCapability Float16", PUSHED_HALF},
         {"OpCapability Float16\nOpCapability StoragePushConstant16", PUSHED_HALF}},
        {HAZARD_FORMAT,
         {.declarations = "%image = OpTypeImage %uint 2D 0 0 0 2 R32i"},
         {.declarations = "%image = OpTypeImage %uint 2D 0 0 0 2 Rgba8ui"}},
        {HAZARD_READ_ONLY,
         {NULL, "OpDecorate %buffer NonWritable", "%semantics = OpConstant %uint 0", ADD},
         {NULL, "OpDecorate %buffer NonWritable", .body = "%x = OpLoad %uint %cell"}},
        {HAZARD_UNINITIALISED,
         {.declarations = SHARED, .body = "OpControlBarrier %two %two %zero\n" EXCHANGE},
         {.declarations = SHARED, .body = "OpStore %shared %one\n" EXCHANGE}},
        {HAZARD_UNINITIALISED,
         {"OpCapability VariablePointers", .declarations = SHARED, .body = CHOOSE ADD_TO_CHOSEN},
         {"OpCapability VariablePointers", .declarations = SHARED,
          .body = CHOOSE "OpStore %chosen %one\n" ADD_TO_CHOSEN}},
        {HAZARD_NESTED_BLOCK,
         {.declarations = "%row = OpTypeArray %block %two\n%outer = OpTypeStruct %row"},
         {.declarations = "%row = OpTypeArray %array %two\n%outer = OpTypeStruct %row"}},
        {HAZARD_ADDRESSING,
         {ADDRESSES, .declarations = ADDRESS},
         {ADDRESSES, .declarations = ADDRESS, .addressing = "PhysicalStorageBuffer64"}},
        {HAZARD_LAYOUT, OPEN_ENDED("4", "0"), OPEN_ENDED("0", "4")},
        {HAZARD_IDLE_BRANCH,
         {.body =
              "%c = OpIEqual %bool %one %one\nOpSelectionMerge %m None\nOpBranchConditional %c %m %m\n%m = OpLabel"},
         {.body = "%c = OpIEqual %bool %one %one\nOpSelectionMerge %m None\nOpBranchConditional %c %t %m\n"
                  "%t = OpLabel\nOpBranch %m\n%m = OpLabel"}},
        {HAZARD_BINDING,
         {NULL, "OpDecorate %other DescriptorSet 0\nOpDecorate %other Binding 0",
          "%other = OpVariable %to_block StorageBuffer"},
         {NULL, "OpDecorate %other DescriptorSet 1\nOpDecorate %other Binding 0",
          "%other = OpVariable %to_block StorageBuffer"}},
    };
    for (uint32_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(hazards_of(cases[i].bad), cases[i].hazard);
        assert_int_equal(hazards_of(cases[i].good), 0);
    }
}

static void an_ordering_needs_a_storage_class(void **state) {
    (void)state;
    assert_int_equal(hazards_of((Parts){.declarations = "%semantics = OpConstant %uint 0x48", .body = ADD}), 0);
    assert_int_equal(
        hazards_of((Parts){.declarations = "%semantics = OpConstant %uint 0x08", .body = ADD, .forbidden = true}),
        HAZARD_SEMANTICS);
}

static uint32_t hazards_behind_an_address(uint32_t stride, uint32_t offset) {
    char decorations[160];
    snprintf(decorations, sizeof decorations,
             "OpDecorate %%row ArrayStride %u\nOpMemberDecorate %%far 0 Offset 0\nOpMemberDecorate %%far 1 Offset %u",
             stride, offset);
    return hazards_of((Parts){ADDRESSES, decorations,
                              "%row = OpTypeArray %uint %two\n%far = OpTypeStruct %row %uint\n"
                              "%to_far = OpTypePointer PhysicalStorageBuffer %far",
                              .addressing = "PhysicalStorageBuffer64"});
}

static void parts_behind_an_address_must_not_overlap(void **state) {
    (void)state;
    assert_int_equal(hazards_behind_an_address(4, 8), 0);
    assert_int_equal(hazards_behind_an_address(0, 8), HAZARD_LAYOUT);
    assert_int_equal(hazards_behind_an_address(4, 4), HAZARD_LAYOUT);
    assert_int_equal(hazards_behind_an_address(4, 10), HAZARD_LAYOUT);
}

static uint32_t hazards_of_stage(const char *stage, const char *mode, const char *decorations, const char *storage,
                                 const char *type) {
    Arena arena = {0};
    const char *text = arena_format(
        &arena,
        "; Version: 1.3\nOpCapability Tessellation\nOpMemoryModel Logical GLSL450\nOpEntryPoint %s %%main \"main\" "
        "%%it\n"
        "%s\n%s\n%%void = OpTypeVoid\n%%function = OpTypeFunction %%void\n%%uint = OpTypeInt 32 0\n"
        "%%float = OpTypeFloat 32\n%%two = OpConstant %%uint 2\n%%pair = OpTypeArray %%float %%two\n"
        "%%pointer = OpTypePointer %s %s\n%%it = OpVariable %%pointer %s\n%%main = OpFunction %%void None %%function\n"
        "%%entry = OpLabel\nOpReturn\nOpFunctionEnd\n",
        stage, mode, decorations, storage, type, storage);
    SpirvModule *module = spirv_assemble(&arena, text, strlen(text), NULL);
    assert_non_null(module);
    uint32_t hazards = hazards_find(&arena, module);
    arena_free(&arena);
    return hazards;
}

static void stage_variables_must_suit_their_stage(void **state) {
    (void)state;
    const char *placed = "OpDecorate %it Location 0", *size = "OpDecorate %it BuiltIn PointSize";
    const char *control = "TessellationControl", *two = "OpExecutionMode %main OutputVertices 2";
    assert_int_equal(hazards_of_stage("Vertex", "", placed, "Input", "%float"), 0);
    assert_int_equal(hazards_of_stage("Vertex", "", "", "Input", "%float"), HAZARD_INTERFACE);
    assert_int_equal(hazards_of_stage("GLCompute", "", placed, "Input", "%float"), HAZARD_INTERFACE);
    assert_int_equal(hazards_of_stage("Vertex", "", size, "Output", "%float"), 0);
    assert_int_equal(hazards_of_stage("Vertex", "", size, "Output", "%uint"), HAZARD_INTERFACE);
    assert_int_equal(hazards_of_stage(control, two, size, "Output", "%pair"), 0);
    assert_int_equal(hazards_of_stage(control, two, placed, "Output", "%float"), HAZARD_INTERFACE);
    assert_int_equal(hazards_of_stage(control, "OpExecutionMode %main OutputVertices 3", placed, "Output", "%pair"),
                     HAZARD_INTERFACE);
}

static void only_a_matrix_is_row_major(void **state) {
    (void)state;
    assert_int_equal(hazards_of((Parts){.decorations = "OpMemberDecorate %block 0 RowMajor", .forbidden = true}),
                     HAZARD_LAYOUT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_hazard_fires_and_its_near_miss_does_not),
        cmocka_unit_test(parts_behind_an_address_must_not_overlap),
        cmocka_unit_test(stage_variables_must_suit_their_stage),
        cmocka_unit_test(only_a_matrix_is_row_major),
        cmocka_unit_test(an_ordering_needs_a_storage_class),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
