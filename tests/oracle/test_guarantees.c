// Each guarantee: MSL that keeps it is proved, MSL that loses it is a finding, and MSL that cannot have it is bounded.
#include "oracles/oracle.h"
#include "spirv/tools.h"
#include "tests/unit.h"
#include "translator/options.h"

typedef struct {
    const char *decorations, *spirv;
    const char *msl;
    const char *expected;  // a finding's key after its class, or a verdict
    uint32_t version;      // 3.2 unless given
    const char *qualifier; // of the buffer `a`
    const char *attribute; // likewise
    const char *texture;   // the last of its template arguments
    const char *modes;     // which make it a fragment shader
    bool has_model;        // Vulkan's memory model
    bool omits_texture_fences;
} Row;

// Both have a buffer `a`, a word `w` of the workgroup, an image, and the index `id` of a compute invocation.
static const char module_text[] =
    "; Version: 1.5\nOpCapability Shader\nOpCapability StorageBuffer16BitAccess\n"
    "OpCapability GroupNonUniformArithmetic\nOpCapability DemoteToHelperInvocation\n"
    "OpCapability FragmentShaderPixelInterlockEXT\n%s"
    "OpExtension \"SPV_EXT_demote_to_helper_invocation\"\nOpExtension \"SPV_EXT_fragment_shader_interlock\"\n"
    "OpMemoryModel Logical %s\nOpEntryPoint %s\n%s\nOpName %%a \"a\"\nOpName %%w \"w\"\nOpName %%image "
    "\"image\"\n%s\n%s";
static const char declarations[] =
    "OpDecorate %words ArrayStride 4\nOpDecorate %Block Block\nOpMemberDecorate %Block 0 Offset 0\n"
    "OpMemberDecorate %Block 1 Offset 4\nOpMemberDecorate %Block 2 Offset 8\nOpMemberDecorate %Block 3 Offset 12\n"
    "OpMemberDecorate %Block 4 Offset 16\nOpDecorate %a DescriptorSet 0\nOpDecorate %a Binding 0\n"
    "OpDecorate %image DescriptorSet 0\nOpDecorate %image Binding 1\n"
    "OpDecorate %index BuiltIn LocalInvocationIndex\n"
    "%void = OpTypeVoid\n%function = OpTypeFunction %void\n%bool = OpTypeBool\n%uint = OpTypeInt 32 0\n"
    "%float = OpTypeFloat 32\n%half = OpTypeFloat 16\n%uint2 = OpTypeVector %uint 2\n%uint4 = OpTypeVector %uint 4\n"
    "%u0 = OpConstant %uint 0\n%u1 = OpConstant %uint 1\n%u2 = OpConstant %uint 2\n%u3 = OpConstant %uint 3\n"
    "%u4 = OpConstant %uint 4\n%u5 = OpConstant %uint 5\n%u8 = OpConstant %uint 8\n%acquire = OpConstant %uint 0x42\n"
    "%release = OpConstant %uint 0x44\n%both = OpConstant %uint 0x48\n%origin = OpConstantNull %uint2\n"
    "%corner = OpConstantComposite %uint2 %u1 %u1\n%words = OpTypeArray %uint %u8\n"
    "%Block = OpTypeStruct %uint %uint %float %half %words\n%block = OpTypePointer StorageBuffer %Block\n"
    "%cell = OpTypePointer StorageBuffer %uint\n%float_cell = OpTypePointer StorageBuffer %float\n"
    "%half_cell = OpTypePointer StorageBuffer %half\n%local = OpTypePointer Workgroup %uint\n"
    "%input = OpTypePointer Input %uint\n%Image = OpTypeImage %uint 2D 0 0 0 2 R32ui\n"
    "%handle = OpTypePointer UniformConstant %Image\n%a = OpVariable %block StorageBuffer\n"
    "%w = OpVariable %local Workgroup\n%image = OpVariable %handle UniformConstant\n%index = OpVariable %input Input\n"
    "%main = OpFunction %void None %function\n%entry = OpLabel\n%flag = OpAccessChain %cell %a %u0\n"
    "%data = OpAccessChain %cell %a %u1\n%f = OpAccessChain %float_cell %a %u2\n%h = OpAccessChain %half_cell %a %u3\n"
    "%texture = OpLoad %Image %image\n";
static const char msl_text[] =
    "#include <metal_stdlib>\nusing namespace metal;\n"
    "struct Block { uint flag; uint data; float f; half h; uint v[8]; };\n"
    "[[clang::optnone]] float times(float l, float r) { return l * r; }\n"
    "#define R memory_order_relaxed\n#define FLAG (%1$s device atomic_uint*)&a.flag\n"
    "#define FENCE(m, s) atomic_thread_fence(mem_flags::mem_##m, memory_order_seq_cst, thread_scope_##s);\n"
    "%2$s void main0(%1$s device Block& a [[buffer(0)%3$s]],\n"
    "    texture2d<uint, access::read_write%4$s> image [[texture(0)]]%5$s) {\n%6$s\n}\n";

static const char *or_empty(const char *text) {
    return text ? text : "";
}

static OracleResult judge(Arena *arena, const Row *row, bool quick) {
    Error error;
    const char *text =
        arena_format(arena, module_text, row->has_model ? "OpCapability VulkanMemoryModel\n" : "",
                     row->has_model ? "Vulkan" : "GLSL450",
                     row->modes ? "Fragment %main \"main\" %a %image\nOpExecutionMode %main OriginUpperLeft"
                                : "GLCompute %main \"main\" %a %image %w %index\nOpExecutionMode %main LocalSize 8 1 1",
                     or_empty(row->modes), or_empty(row->decorations),
                     arena_format(arena, "%s%s\nOpReturn\nOpFunctionEnd\n", declarations, row->spirv));
    SpirvModule *module = spirv_assemble(arena, text, strlen(text), &error);
    if (!module || !spirv_validate(module, &error))
        fail_msg("%s", error.message);
    Options options = {0};
    options_set(&options, OPTION_VERSION, row->version ? row->version : 30200);
    options_set(&options, OPTION_NO_TEXTURE_FENCES, row->omits_texture_fences);
    const char *msl = arena_format(arena, msl_text, or_empty(row->qualifier), row->modes ? "fragment" : "kernel",
                                   or_empty(row->attribute), or_empty(row->texture),
                                   row->modes ? "" : ", uint id [[thread_index_in_threadgroup]]", row->msl);
    OracleResult result;
    oracle_judge(arena,
                 &(OracleRequest){module, .target = options_target(arena, &options), .msl = msl, .quick = quick,
                                  .solver_seconds = 20},
                 &result);
    return result;
}

// A campaign and the reducer, which ask for a quick result, must find just what `check` does.
static void expect(const Row *rows, size_t count) {
    uint32_t wrong = 0;
    for (const Row *row = rows; row < rows + count; row++) {
        Arena arena = {0};
        OracleResult result = judge(&arena, row, false), quick = judge(&arena, row, true);
        bool is_lost = result.key.category == FAULT_LOST_GUARANTEE;
        const char *got = is_lost ? strchr(result.key.text, '/') + 1 : verdict_word(result.verdict);
        if (strcmp(got, row->expected) != 0 || !fault_key_equal(result.key, quick.key)) {
            print_error("%s\nis %s (%s; quickly, %s), not %s\n", row->msl, got, result.message, quick.message,
                        row->expected);
            wrong++;
        }
        assert_true(!is_lost ||
                    (result.expected && result.actual && result.why && (result.line || result.instruction)));
        arena_free(&arena);
    }
    assert_int_equal(wrong, 0);
}

#define EXPECT(...) expect((const Row[]){__VA_ARGS__}, COUNT_OF(((const Row[]){__VA_ARGS__})))

#define COHERENT "OpDecorate %a Coherent"
#define VOLATILE "OpDecorate %a Volatile"
#define COPY "%x = OpLoad %uint %flag\nOpStore %data %x\n"
#define IF(condition, body)                                                                            \
    "OpSelectionMerge %end None\nOpBranchConditional " condition " %then %end\n%then = OpLabel\n" body \
    "OpBranch %end\n%end = OpLabel\n"

static void qualifiers_are_compared_by_access(void **state) {
    (void)state;
    static const char member[] = "OpMemberDecorate %Block 0 Volatile", plain[] = "a.data = a.flag;";
    EXPECT({VOLATILE, COPY, plain, "equivalent", .qualifier = "volatile"}, {VOLATILE, COPY, plain, "volatile/buffer"},
           {VOLATILE, COPY, plain, "volatile/buffer", .qualifier = "coherent"},
           {VOLATILE, COPY, "a.data = *(device uint*)&a.flag;", "volatile/buffer", .qualifier = "volatile"},
           {member, COPY, "a.data = *(volatile device uint*)&a.flag;", "equivalent"},
           {member, COPY, "*(volatile device uint*)&a.data = a.flag;", "volatile/buffer"},
           {NULL, "OpStore %data %u1 Volatile", "a.data = 1;", "volatile/buffer"},
           {"OpDecorate %w Volatile", "OpStore %w %u1", "threadgroup uint w; w = 1;", "volatile/threadgroup"},
           {COHERENT, COPY, plain, "equivalent", .qualifier = "coherent"},
           {COHERENT, COPY, plain, "coherent/buffer", .qualifier = "volatile"},
           {COHERENT, COPY, plain, "equivalent", 30100, "volatile"}, {COHERENT, COPY, plain, "coherent/buffer", 30100},
           {NULL, "OpStore %data %u1 MakePointerAvailable|NonPrivatePointer %u5", "a.data = 1;", "coherent/buffer",
            .has_model = true},
           {NULL, "OpStore %data %u1 MakePointerAvailable|NonPrivatePointer %u2", "a.data = 1;", "equivalent",
            .has_model = true});
}

static void images_have_fewer_forms(void **state) {
    (void)state;
    static const char coherent[] = "OpDecorate %image Coherent", write[] = "OpImageWrite %texture %origin %u1",
                      msl[] = "image.write(1, uint2(0));";
    EXPECT({coherent, write, msl, "equivalent", .texture = ", memory_coherence_device"},
           {coherent, write, msl, "coherent/texture"}, {coherent, write, msl, "bounded", 30100},
           {"OpDecorate %image Volatile", write, msl, "bounded"});
}

#define SPIN                                                                                    \
    "OpBranch %head\n%head = OpLabel\n%x = OpLoad %uint %flag\n%wait = OpIEqual %bool %x %u0\n" \
    "OpLoopMerge %done %head None\nOpBranchConditional %wait %head %done\n%done = OpLabel\nOpStore %data %u1"
#define SUM(second) \
    "%x = OpLoad %uint %flag\n%y = OpLoad %uint %flag\n%z = OpIAdd %uint %x " second "\nOpStore %data %z"

static void a_volatile_access_is_made_as_often(void **state) {
    (void)state;
    static const char lifted[] = "uint x = a.flag; while (x == 0) {} a.data = 1;";
    EXPECT({VOLATILE, SPIN, "while (a.flag == 0) {} a.data = 1;", "equivalent", .qualifier = "volatile"},
           {VOLATILE, SPIN, lifted, "volatile-lifted/buffer", .qualifier = "volatile"},
           {COHERENT, SPIN, lifted, "unknown", .qualifier = "coherent"}, {NULL, SPIN, lifted, "equivalent"},
           {VOLATILE, SUM("%y"), "a.data = a.flag + a.flag;", "equivalent", .qualifier = "volatile"},
           {VOLATILE, SUM("%y"), "uint x = a.flag; a.data = x + x;", "volatile-merged/buffer", .qualifier = "volatile"},
           {VOLATILE, COPY "OpStore %flag %x", "a.data = a.flag; a.flag = a.flag;", "volatile-repeated/buffer",
            .qualifier = "volatile"});
}

#define LOCKED(body) "OpBeginInvocationInterlockEXT\n" body "OpEndInvocationInterlockEXT\n"
#define ORDERED "OpExecutionMode %main PixelInterlockOrderedEXT"

static void only_the_critical_section_needs_raster_order(void **state) {
    (void)state;
    static const char both[] = "a.data = 1; image.write(1, uint2(0));", group[] = ", raster_order_group(0)";
#define WRITE "OpImageWrite %texture %origin %u1\n"
    EXPECT({NULL, LOCKED("OpStore %data %u1\n") WRITE, both, "equivalent", .attribute = group, .modes = ORDERED},
           {NULL, LOCKED("OpStore %data %u1\n") WRITE, both, "raster-order/buffer", .modes = ORDERED},
           {NULL, LOCKED("OpStore %data %u1\n" WRITE), both, "raster-order/texture", .attribute = group,
            .modes = ORDERED});
}

#define PUBLISH "OpStore %data %u1\nOpAtomicStore %flag %u1 %release %u1\n"
#define CONSUME "%x = OpAtomicLoad %uint %flag %u1 %acquire\nOpStore %data %x\n"
#define SET "atomic_store_explicit(FLAG, 1, R);"
#define GET "uint x = atomic_load_explicit(FLAG, R);"
#define SHARED .qualifier = "coherent"

static void an_atomic_that_orders_needs_a_fence_on_that_side(void **state) {
    (void)state;
    EXPECT(
        {COHERENT, PUBLISH, "a.data = 1; FENCE(device, device)" SET, "equivalent", SHARED},
        {COHERENT, PUBLISH, "a.data = 1;" SET, "release/atomic", SHARED},
        {COHERENT, PUBLISH, "a.data = 1;" SET "FENCE(device, device)", "release/atomic", SHARED},
        {COHERENT, PUBLISH, "FENCE(device, device) a.data = 1;" SET, "release/atomic", SHARED},
        {COHERENT, PUBLISH, "a.data = 1; FENCE(device, threadgroup)" SET, "release/atomic", SHARED},
        {COHERENT, PUBLISH, "a.data = 1; FENCE(texture, device)" SET, "release/atomic", SHARED},
        {COHERENT, PUBLISH, "a.data = 1; if (id) { FENCE(device, device) }" SET, "release/atomic", SHARED},
        {COHERENT, PUBLISH, "a.data = 1;" SET, "bounded", 30100, "volatile"},
        {NULL, PUBLISH, "a.data = 1;" SET, "bounded"},
        {COHERENT, CONSUME, GET "FENCE(device, device) a.data = x;", "equivalent", SHARED},
        {COHERENT, CONSUME, "FENCE(device, device)" GET "a.data = x;", "acquire/atomic", SHARED},
        {COHERENT, "OpAtomicStore %flag %u1 %release %u1\nOpStore %data %u1", SET "a.data = 1;", "equivalent", SHARED});
}

#define FENCED(scope) "OpStore %data %u1\nOpMemoryBarrier " scope " %both\nOpAtomicStore %flag %u1 %u0 %u1\n"
#define BARRIER "a.data = 1; threadgroup_barrier(mem_flags::mem_device);" SET
#define BELOW(divisor) \
    "%id = OpLoad %uint %index\n%part = OpUDiv %uint %id " divisor "\n%is = OpIEqual %bool %part %u0\n"

static void a_barrier_is_no_fence(void **state) {
    (void)state;
    EXPECT({COHERENT, FENCED("%u2"), BARRIER, "equivalent", SHARED},
           {COHERENT, FENCED("%u1"), BARRIER, "scope/barrier", SHARED},
           {COHERENT, FENCED("%u1"),
            "a.data = 1; threadgroup_barrier(mem_flags::mem_device); FENCE(device, device)" SET, "equivalent", SHARED},
           {COHERENT, FENCED("%u1"),
            "a.data = 1; threadgroup_barrier(mem_flags::mem_device); FENCE(texture, device)" SET, "scope/barrier",
            SHARED},
           {COHERENT, FENCED("%u2") "OpMemoryBarrier %u1 %both", BARRIER "FENCE(device, device)", "equivalent", SHARED},
           {COHERENT, FENCED("%u1"), BARRIER, "equivalent", 30100, "volatile"},
           {NULL, BELOW("%u4") IF("%is", FENCED("%u2")), "if (id / 4 == 0) {" BARRIER "}", "divergent-barrier/fence"},
           {NULL, BELOW("%u8") IF("%is", FENCED("%u2")), "if (id / 8 == 0) {" BARRIER "}", "equivalent"},
           {NULL, BELOW("%u4") IF("%is", FENCED("%u2")), "if (id / 4 == 0) {" BARRIER "}", "bounded", 30100});
}

#define READ(at) WRITE "%t = OpImageRead %uint4 %texture " at "\n%x = OpCompositeExtract %uint %t 0\nOpStore %data %x"

static void a_texel_is_fenced_between_a_write_and_a_read(void **state) {
    (void)state;
    static const char unfenced[] = "image.write(1, uint2(0)); a.data = image.read(uint2(0)).x;";
    EXPECT({NULL, READ("%origin"), "image.write(1, uint2(0)); image.fence(); a.data = image.read(uint2(0)).x;",
            "equivalent"},
           {NULL, READ("%origin"), unfenced, "texture-fence/texture"},
           {NULL, READ("%origin"), "image.fence(); image.write(1, uint2(0)); a.data = image.read(uint2(0)).x;",
            "texture-fence/texture"},
           {NULL, READ("%origin"), unfenced, "equivalent", .omits_texture_fences = true},
           {NULL,
            "%t = OpImageRead %uint4 %texture %origin\n%x = OpCompositeExtract %uint %t 0\nOpImageWrite %texture "
            "%origin %x\nOpStore %data %x",
            "image.write(image.read(uint2(0)).x, uint2(0)); a.data = image.read(uint2(0)).x;", "unknown"},
           {NULL, READ("%corner"), "image.write(1, uint2(0)); a.data = image.read(uint2(1)).x;", "equivalent"});
}

#define SQUARE "%x = OpLoad %float %f\n%y = OpFMul %float %x %x\n"
#define NARROW "%x = OpLoad %float %f\n%y = OpFConvert %half %x\nOpStore %h %y"

static void floats_round_as_asked(void **state) {
    (void)state;
    static const char exact[] = "OpDecorate %y NoContraction", sum[] = SQUARE "%z = OpFAdd %float %y %x\nOpStore %f %z";
    EXPECT(
        {exact, sum, "a.f = times(a.f, a.f) + a.f;", "equivalent"},
        {exact, sum, "a.f = a.f * a.f + a.f;", "no-contraction/operator"},
        {exact, sum, "\n#pragma METAL fp contract(off)\na.f = a.f * a.f + a.f;", "equivalent"},
        {exact, sum, "{\n#pragma METAL fp contract(off)\n} a.f = a.f * a.f + a.f;", "no-contraction/operator"},
        {exact, sum, "a.f = a.f * a.f + a.f; {\n#pragma METAL fp contract(off)\n}", "no-contraction/operator"},
        {exact, sum, "\n#pragma clang fp contract(off)\n{\n#pragma clang fp contract(fast)\na.f = a.f * a.f + a.f; }",
         "no-contraction/operator"},
        {exact, sum, "\n#pragma clang optimize off\n#pragma METAL fp math_mode(safe)\na.f = a.f * a.f + a.f;",
         "bounded"},
        {exact, sum, "float unused = a.f * a.f + a.f; a.f = times(a.f, a.f) + a.f;", "equivalent"},
        {exact, sum, "float unused = times(a.f, a.f); a.f = a.f * a.f + a.f;", "no-contraction/operator"},
        {exact, sum, "float unused[2]; unused[a.flag & 1] = a.f * a.f + a.f; a.f = times(a.f, a.f) + a.f;", "bounded"},
        {"OpDecorate %y NoContraction\nOpDecorate %y2 NoContraction",
         SQUARE "%y2 = OpFMul %float %x %x\n%z = OpFAdd %float %y %y2\nOpStore %f %z",
         "a.f = times(a.f, a.f) + a.f * a.f;", "no-contraction/operator"},
        {exact, SQUARE "OpStore %f %y", "a.f = a.f * a.f;", "equivalent"},
        {"OpDecorate %y FPRoundingMode RTZ", NARROW, "a.h = half(a.f);", "rounding-mode/conversion"},
        {"OpDecorate %y FPRoundingMode RTE", NARROW, "a.h = half(a.f);", "equivalent"});
}

#define PAIR_AT(step)                                                                    \
    "%x = OpLoad %uint %flag\n%i = OpIMul %uint %x " step "\n%j = OpIAdd %uint %i %u1\n" \
    "%p = OpAccessChain %cell %a %u4 %i\n%q = OpAccessChain %cell %a %u4 %j\nOpStore %p %u1\nOpStore %q %u2"

static void a_vector_needs_its_alignment(void **state) {
    (void)state;
    EXPECT({NULL, PAIR_AT("%u2"), "*(device uint2*)&a.v[a.flag * 2] = uint2(1, 2);", "equivalent"},
           {NULL, PAIR_AT("%u3"), "*(device uint2*)&a.v[a.flag * 3] = uint2(1, 2);", "alignment/buffer"},
           {NULL, PAIR_AT("%u2"), "(*(device uint2*)&a.v[a.flag * 2]).yx = uint2(2, 1);", "equivalent"},
           {NULL, PAIR_AT("%u3"), "(*(device uint2*)&a.v[a.flag * 3]).yx = uint2(2, 1);", "bounded"},
           {NULL, PAIR_AT("%u3"), "*(device packed_uint2*)&a.v[a.flag * 3] = uint2(1, 2);", "equivalent"});
}

#define COUNT "%n = OpGroupNonUniformIAdd %uint %u3 Reduce %u1\nOpStore %data %n\n"
#define DEMOTED "%x = OpLoad %uint %flag\n%is = OpIEqual %bool %x %u0\n" IF("%is", "OpDemoteToHelperInvocation\n")

static void helpers_go_on_helping(void **state) {
    (void)state;
    static const char skips[] =
        "%helper = OpIsHelperInvocationEXT %bool\n%is = OpLogicalNot %bool %helper\n" IF("%is", COUNT);
    EXPECT(
        {NULL, skips, "if (!simd_is_helper_thread()) a.data = simd_sum(1u);", "equivalent", .modes = ""},
        {NULL, skips, "a.data = simd_sum(1u);", "unknown", .modes = ""},
        {NULL, DEMOTED COUNT, "if (a.flag == 0) discard_fragment(); a.data = simd_sum(1u);", "equivalent", .modes = ""},
        {NULL, DEMOTED COUNT, "if (a.flag == 0) { discard_fragment(); return; } a.data = simd_sum(1u);",
         "demotion/discard", .modes = ""},
        {NULL, DEMOTED "OpStore %data %u1", "if (a.flag == 0) { discard_fragment(); return; } a.data = 1;",
         "equivalent", .modes = ""});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(qualifiers_are_compared_by_access),
        cmocka_unit_test(images_have_fewer_forms),
        cmocka_unit_test(a_volatile_access_is_made_as_often),
        cmocka_unit_test(only_the_critical_section_needs_raster_order),
        cmocka_unit_test(an_atomic_that_orders_needs_a_fence_on_that_side),
        cmocka_unit_test(a_barrier_is_no_fence),
        cmocka_unit_test(a_texel_is_fenced_between_a_write_and_a_read),
        cmocka_unit_test(floats_round_as_asked),
        cmocka_unit_test(a_vector_needs_its_alignment),
        cmocka_unit_test(helpers_go_on_helping),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
