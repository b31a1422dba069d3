// What the two entry points declare is compared: slots, textures, stage variables, modes and constants.
#include "tests/msl/trial.h"

typedef struct {
    const char *old, *replacement;
    Verdict verdict;
    const char *key; // of a finding
} Edit;

static const char *replaced(Arena *arena, const char *text, const char *old, const char *replacement) {
    const char *place = strstr(text, old);
    assert_non_null(place);
    return arena_format(arena, "%.*s%s%s", (int)(place - text), text, replacement, place + strlen(old));
}

// The trial is right, and each edit of its MSL gets its verdict.
static void expect_edits(Arena *arena, Trial trial, const Edit *edits, size_t count) {
    trial_expect(arena, trial, VERDICT_EQUIVALENT);
    for (const Edit *edit = edits; edit < edits + count; edit++) {
        Trial edited = trial;
        edited.msl = replaced(arena, trial.msl, edit->old, edit->replacement);
        OracleResult result = trial_expect(arena, edited, edit->verdict);
        if (edit->key)
            assert_string_equal(result.key.text, edit->key);
        if (result.key.category == FAULT_INTERFACE)
            assert_true(result.expected && result.actual && result.line);
    }
}

#define EXPECT_EDITS(arena, trial, ...) \
    expect_edits(arena, trial, (Edit[]){__VA_ARGS__}, COUNT_OF(((Edit[]){__VA_ARGS__})))

#define TYPES                                                                                                 \
    "%void = OpTypeVoid\n%function = OpTypeFunction %void\n%uint = OpTypeInt 32 0\n%float = OpTypeFloat 32\n" \
    "%float4 = OpTypeVector %float 4\n%zero = OpConstant %uint 0\n%one = OpConstant %uint 1\n"                \
    "%in_float = OpTypePointer Input %float\n%out_float = OpTypePointer Output %float\n"                      \
    "%in_float4 = OpTypePointer Input %float4\n%out_float4 = OpTypePointer Output %float4\n"

// A member of a Flat member of a block becomes the colour, and a Centroid input the depth.
static Trial fragment(Arena *arena, const char *modes) {
    static const char module[] =
        "OpCapability Shader\nOpMemoryModel Logical GLSL450\n"
        "OpEntryPoint Fragment %main \"main\" %face %far %tint %depth\nOpExecutionMode %main OriginUpperLeft\n"
        "OpExecutionMode %main DepthReplacing\nMODES\nOpDecorate %Face Block\nOpMemberDecorate %Face 0 Flat\n"
        "OpDecorate %face Location 0\nOpDecorate %far Location 1\nOpDecorate %far Centroid\n"
        "OpDecorate %tint Location 0\nOpDecorate %depth BuiltIn FragDepth\n" TYPES
        "%Paint = OpTypeStruct %float\n%Face = OpTypeStruct %Paint\n%in_face = OpTypePointer Input %Face\n"
        "%face = OpVariable %in_face Input\n%far = OpVariable %in_float Input\n%tint = OpVariable %out_float Output\n"
        "%depth = OpVariable %out_float Output\n%main = OpFunction %void None %function\n%entry = OpLabel\n"
        "%p = OpAccessChain %in_float %face %zero %zero\n%x = OpLoad %float %p\nOpStore %tint %x\n"
        "%z = OpLoad %float %far\nOpStore %depth %z\nOpReturn\nOpFunctionEnd\n";
    return (Trial){replaced(arena, module, "MODES", modes),
                   "using namespace metal;\n"
                   "struct In { float x [[user(locn0), flat]]; float z [[user(locn1), centroid_perspective]]; };\n"
                   "struct Out { float z [[depth(any)]]; float x [[color(0)]]; };\n"
                   "fragment Out main0(In in [[stage_in]]) { Out out = {}; out.z = in.z; out.x = in.x; return out; }"};
}

static void inputs_keep_their_interpolation(void **state) {
    (void)state;
    Arena arena = {0};
    EXPECT_EDITS(&arena, fragment(&arena, ""), {", flat", " flat", VERDICT_EQUIVALENT},
                 {", flat", "", VERDICT_DIVERGENT, "interface/interpolation/flat"},
                 {"centroid_p", "center_p", VERDICT_DIVERGENT, "interface/interpolation/sampling"},
                 {"centroid_p", "sample_p", VERDICT_DIVERGENT, "interface/interpolation/sampling"},
                 {"centroid_p", "centroid_no_p", VERDICT_DIVERGENT, "interface/interpolation/perspective"},
                 {"stage_in]]", "stage_in]], uint n [[sample_id]]", VERDICT_UNKNOWN},
                 {"user(locn0)", "attribute(0)", VERDICT_UNSUPPORTED});
    Trial linear = fragment(&arena, "OpDecorate %far NoPerspective");
    trial_expect(&arena, linear, VERDICT_DIVERGENT);
    linear.msl = replaced(&arena, linear.msl, "centroid_p", "centroid_no_p");
    trial_expect(&arena, linear, VERDICT_EQUIVALENT);
    arena_free(&arena);
}

static void outputs_are_neither_lost_nor_added(void **state) {
    (void)state;
    Arena arena = {0};
    Trial trial = fragment(&arena, "");
    EXPECT_EDITS(&arena, trial, {"color(0)", "color(1)", VERDICT_DIVERGENT, "interface/output-missing/location"},
                 {"color(0)", "color(0), index(1)", VERDICT_DIVERGENT, "interface/output-missing/location"},
                 {"depth(any)", "color(1)", VERDICT_DIVERGENT, "interface/output-missing/built-in"},
                 {"depth(any)", "color(0)", VERDICT_ILL_FORMED, "ill-formed/duplicate-binding/output"},
                 {"color(0)", "color(8)", VERDICT_ILL_FORMED, "ill-formed/binding-limit/color"},
                 {"Out {", "Out { uint s [[stencil]];", VERDICT_DIVERGENT, "interface/output-added/stencil"},
                 {"Out {", "Out { float4 spare [[color(3)]];", VERDICT_DIVERGENT, "interface/output-added/color"});
    trial.msl = replaced(&arena, replaced(&arena, trial.msl, "Out {", "Out { uint mask [[sample_mask]];"), "return",
                         "out.mask = ~0u; return");
    EXPECT_EDITS(&arena, trial, {"~0u", "0", VERDICT_DIVERGENT, "wrong-value/output/stage"},
                 {"~0u", "0x7f", VERDICT_DIVERGENT}, {"~0u", "0xff", VERDICT_EQUIVALENT});
    arena_free(&arena);
}

static void a_direction_of_depth_may_be_dropped_and_not_added(void **state) {
    (void)state;
    Arena arena = {0};
    EXPECT_EDITS(&arena, fragment(&arena, ""), {"any", "less", VERDICT_DIVERGENT, "interface/depth-direction/less"});
    EXPECT_EDITS(&arena, fragment(&arena, "OpExecutionMode %main DepthGreater"), {"any", "greater", VERDICT_EQUIVALENT},
                 {"any", "less", VERDICT_DIVERGENT});
    EXPECT_EDITS(&arena, fragment(&arena, "OpExecutionMode %main DepthLess"), {"any", "less", VERDICT_EQUIVALENT},
                 {"any", "greater", VERDICT_DIVERGENT});
    EXPECT_EDITS(&arena, fragment(&arena, "OpExecutionMode %main DepthUnchanged"), {"any", "less", VERDICT_EQUIVALENT},
                 {"any", "greater", VERDICT_EQUIVALENT});
    arena_free(&arena);
}

static void early_tests_go_together_and_make_depth_needless(void **state) {
    (void)state;
    Arena arena = {0};
    Trial trial = fragment(&arena, "OpExecutionMode %main EarlyFragmentTests");
    trial.msl = replaced(&arena, replaced(&arena, trial.msl, "float z [[depth(any)]];", ""), "fragment Out",
                         "[[early_fragment_tests]] fragment Out");
    trial.msl = replaced(&arena, trial.msl, "out.z = in.z;", "");
    EXPECT_EDITS(&arena, trial, {"[[early_fragment_tests]]", "", VERDICT_DIVERGENT, "interface/early-tests/dropped"},
                 {"Out {", "Out { float z [[depth(any)]];", VERDICT_ILL_FORMED},
                 {"stage_in]]", "stage_in]], uint m [[sample_mask, post_depth_coverage]]", VERDICT_DIVERGENT,
                  "interface/post-depth-coverage/added"});
    trial.module = replaced(&arena, fragment(&arena, "").module, "OpStore %depth %z", "");
    assert_string_equal(trial_expect(&arena, trial, VERDICT_DIVERGENT).key.text, "interface/early-tests/added");
    arena_free(&arena);
}

static void a_vertex_keeps_invariance_and_clip_distances(void **state) {
    (void)state;
    Arena arena = {0};
    Trial trial = {
        "OpCapability Shader\nOpCapability ClipDistance\nOpMemoryModel Logical GLSL450\n"
        "OpEntryPoint Vertex %main \"main\" %given %position %clips\nOpDecorate %given Location 0\n"
        "OpDecorate %position BuiltIn Position\nOpDecorate %position Invariant\nOpDecorate %clips BuiltIn "
        "ClipDistance\n" TYPES "%Clips = OpTypeArray %float %one\n%out_clips = OpTypePointer Output %Clips\n"
        "%given = OpVariable %in_float4 Input\n%position = OpVariable %out_float4 Output\n"
        "%clips = OpVariable %out_clips Output\n%main = OpFunction %void None %function\n%entry = OpLabel\n"
        "%v = OpLoad %float4 %given\nOpStore %position %v\n%x = OpCompositeExtract %float %v 0\n"
        "%clip = OpAccessChain %out_float %clips %zero\nOpStore %clip %x\nOpReturn\nOpFunctionEnd\n",
        "using namespace metal;\nstruct In { float4 v [[attribute(0)]]; };\n"
        "struct Out { float4 p [[position, invariant]]; float c [[clip_distance]]; float d [[user(clip0)]]; };\n"
        "vertex Out main0(In in [[stage_in]]) { Out o = {}; o.p = in.v; o.c = in.v.x; o.d = in.v.x; return o; }"};
    EXPECT_EDITS(&arena, trial, {", invariant", "", VERDICT_DIVERGENT, "interface/invariance/position"},
                 {"o.c = in.v.x", "o.c = in.v.y", VERDICT_DIVERGENT},
                 {"o.d = in.v.x", "o.d = in.v.y", VERDICT_DIVERGENT},
                 {"clip_distance", "user(locn5)", VERDICT_DIVERGENT, "interface/output-missing/built-in"},
                 {"Out {", "Out { uint layer [[render_target_array_index]];", VERDICT_UNKNOWN},
                 {"Out {", "Out { uint viewport [[viewport_array_index]];", VERDICT_EQUIVALENT},
                 {"user(clip0)", "user(locn5)", VERDICT_DIVERGENT, "interface/output-missing/built-in"});
    trial.msl = replaced(&arena, trial.msl, ", invariant", "");
    options_set(&trial.options, OPTION_VERSION, 20000);
    assert_non_null(strstr(trial_expect(&arena, trial, VERDICT_BOUNDED).message, "Invariant"));
    arena_free(&arena);
}

static void slots_and_textures_are_the_promised_ones(void **state) {
    (void)state;
    Arena arena = {0};
    Trial trial = trial_kernel(&arena, "", "data.a = 42;");
    trial.module = replaced(&arena, trial.module, "OpReturn", "%unread = OpLoad %Image %image\nOpReturn");
    EXPECT_EDITS(&arena, trial, {"buffer(0)", "buffer(30)", VERDICT_EQUIVALENT},
                 {"buffer(0)", "buffer(31)", VERDICT_ILL_FORMED, "ill-formed/binding-limit/buffer"},
                 {"texture(0)", "texture(128)", VERDICT_ILL_FORMED, "ill-formed/binding-limit/texture"},
                 {"uint3 id", "array<sampler, 2> s [[sampler(14)]], uint3 id", VERDICT_EQUIVALENT},
                 {"uint3 id", "array<sampler, 2> s [[sampler(15)]], uint3 id", VERDICT_ILL_FORMED},
                 {"texture2d<uint", "texture3d<uint", VERDICT_DIVERGENT, "interface/texture-type/dimension"},
                 {"texture2d<uint", "texture2d_array<uint", VERDICT_DIVERGENT, "interface/texture-type/layers"},
                 {"texture2d<uint", "texture2d<float", VERDICT_DIVERGENT, "interface/texture-type/element"},
                 {"kernel", "[[max_total_threads_per_threadgroup(4)]] kernel", VERDICT_EQUIVALENT},
                 {"kernel", "[[max_total_threads_per_threadgroup(3)]] kernel", VERDICT_DIVERGENT});
    trial.msl = replaced(&arena, trial.msl, "texture(1)", "texture(9)");
    trial.msl = replaced(&arena, trial.msl, "texture(0)", "texture(1)");
    options_set(&trial.options, OPTION_DECORATION_BINDING, 1);
    EXPECT_EDITS(&arena, trial, {"buffer(0)", "buffer(1)", VERDICT_DIVERGENT, "interface/slot/buffer"},
                 {"texture(1)", "texture(0)", VERDICT_DIVERGENT, "interface/slot/texture"},
                 {"[[buffer(0)]]", "", VERDICT_UNKNOWN});
    arena_free(&arena);
}

static void a_cast_gives_a_texture_no_more_access(void **state) {
    (void)state;
    Arena arena = {0};
    EXPECT_EDITS(
        &arena,
        trial_kernel(&arena, "", "reinterpret_cast<thread texture2d<float, access::read>&>(colors); data.a = 42;"),
        {"float, access::read>", "float, access::read_write>", VERDICT_UNSUPPORTED});
    arena_free(&arena);
}

// The module stores the specialization constant 3, whose default is 42.
static Trial specialized(Arena *arena, const char *declarations, const char *body) {
    Trial trial = trial_kernel(arena, declarations, body);
    trial.module = replaced(arena, trial.module, "%answer = OpConstant", "%answer = OpSpecConstant");
    trial.module = replaced(arena, trial.module, "OpDecorate", "OpDecorate %answer SpecId 3\nOpDecorate");
    return trial;
}

#define FUNCTION_CONSTANT \
    "constant uint g [[function_constant(3)]]; constant uint n = is_function_constant_defined(g) ? g : 42;\n"
#define MACRO "#ifndef SPIRV_CROSS_CONSTANT_ID_3\n#define SPIRV_CROSS_CONSTANT_ID_3 42u\n#endif\n"

static void a_specialization_constant_stays_one(void **state) {
    (void)state;
    Arena arena = {0};
    EXPECT_EDITS(&arena, specialized(&arena, FUNCTION_CONSTANT, "data.a = n;"), {"(3)", "(0)", VERDICT_DIVERGENT},
                 {FUNCTION_CONSTANT, "constant uint n = 42;", VERDICT_DIVERGENT});
    EXPECT_EDITS(&arena, specialized(&arena, MACRO FUNCTION_CONSTANT, "data.a = SPIRV_CROSS_CONSTANT_ID_3;"),
                 {"= SPIRV_CROSS_CONSTANT_ID_3", "= 42", VERDICT_BOUNDED}, {"42u", "41u", VERDICT_DIVERGENT});
    EXPECT_EDITS(&arena, specialized(&arena, MACRO, "data.a = SPIRV_CROSS_CONSTANT_ID_3;"),
                 {"ID_3;", "ID_3 & 0xffff;", VERDICT_BOUNDED},
                 {"= SPIRV_CROSS_CONSTANT_ID_3", "= 42", VERDICT_BOUNDED});
    Trial old = specialized(&arena, "", "data.a = 42;");
    options_set(&old.options, OPTION_VERSION, 10100);
    old.msl = "struct Data { uint a; }; kernel void main0(device Data& data [[buffer(0)]]) { data.a = 42; }";
    old.binding = "data=0.0";
    assert_non_null(strstr(trial_expect(&arena, old, VERDICT_BOUNDED).message, "specialization constant 3"));
    arena_free(&arena);
}

// The module also has a workgroup array of that length, and reads the cell that `data.a` names.
static void a_length_that_is_a_macro_is_proved_for_every_value(void **state) {
    (void)state;
    Arena arena = {0};
    Trial trial = specialized(&arena, MACRO "constant uint n = SPIRV_CROSS_CONSTANT_ID_3;",
                              "threadgroup uint shared[n]; shared[data.a] = n; data.a = shared[data.a];");
    trial.module =
        replaced(&arena, trial.module, "%data = OpVariable",
                 "%Row = OpTypeArray %uint %answer\n%to_row = OpTypePointer Workgroup %Row\n%data = OpVariable");
    trial.module = replaced(&arena, trial.module, "OpVariable %to_shared", "OpVariable %to_row");
    trial.module = replaced(&arena, trial.module, "OpStore %a %answer",
                            "%i = OpLoad %uint %a\n%cell = OpAccessChain %to_shared %shared %i\nOpStore %cell %answer\n"
                            "%found = OpLoad %uint %cell\nOpStore %a %found");
    EXPECT_EDITS(&arena, trial, {"shared[n]", "shared[42]", VERDICT_BOUNDED},
                 {"shared[n]", "shared[n / 2 * 2]", VERDICT_BOUNDED},
                 {"shared[data.a] = n", "shared[ushort(data.a)] = n", VERDICT_BOUNDED});
    arena_free(&arena);
}

static void no_workgroup_has_size_zero(void **state) {
    (void)state;
    Arena arena = {0};
    Trial trial = specialized(&arena, FUNCTION_CONSTANT, "data.a = n ? n : 1;");
    trial_expect(&arena, trial, VERDICT_DIVERGENT);
    trial.module = replaced(&arena, trial.module, "OpExecutionMode %main LocalSize 4 1 1",
                            "OpExecutionModeId %main LocalSizeId %answer %unit %unit");
    trial.module = replaced(&arena, trial.module, "%zero =", "%unit = OpConstant %uint 1\n%zero =");
    EXPECT_EDITS(&arena, trial, {"n ? n", "n != 2 ? n", VERDICT_DIVERGENT});
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inputs_keep_their_interpolation),
        cmocka_unit_test(outputs_are_neither_lost_nor_added),
        cmocka_unit_test(a_direction_of_depth_may_be_dropped_and_not_added),
        cmocka_unit_test(early_tests_go_together_and_make_depth_needless),
        cmocka_unit_test(a_vertex_keeps_invariance_and_clip_distances),
        cmocka_unit_test(slots_and_textures_are_the_promised_ones),
        cmocka_unit_test(a_cast_gives_a_texture_no_more_access),
        cmocka_unit_test(a_specialization_constant_stays_one),
        cmocka_unit_test(a_length_that_is_a_macro_is_proved_for_every_value),
        cmocka_unit_test(no_workgroup_has_size_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
