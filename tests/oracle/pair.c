#include "tests/oracle/pair.h"

#include "spirv/tools.h"
#include "translator/options.h"

static const char module_text[] =
    "; Version: 1.3\n"
    "OpCapability Shader\nOpCapability GroupNonUniformArithmetic\n"
    "OpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %%main \"main\"\n"
    "OpExecutionMode %%main LocalSize 8 1 1\n"
    "OpName %%a \"a\"\nOpName %%b \"b\"\nOpName %%w \"w\"\nOpName %%image \"image\"\nOpMemberName %%Block 0 \"v\"\n"
    "OpDecorate %%words ArrayStride 4\nOpMemberDecorate %%Block 0 Offset 0\nOpDecorate %%Block Block\n"
    "OpDecorate %%a DescriptorSet 0\nOpDecorate %%a Binding 0\nOpDecorate %%b DescriptorSet 0\nOpDecorate %%b Binding "
    "1\n"
    "OpDecorate %%image DescriptorSet 0\nOpDecorate %%image Binding 2\n%s\n"
    "%%void = OpTypeVoid\n%%function = OpTypeFunction %%void\n%%bool = OpTypeBool\n%%uint = OpTypeInt 32 0\n"
    "%%float = OpTypeFloat 32\n%%uint2 = OpTypeVector %%uint 2\n"
    "%%u0 = OpConstant %%uint 0\n%%u1 = OpConstant %%uint 1\n%%u2 = OpConstant %%uint 2\n%%u4 = OpConstant %%uint 4\n"
    "%%subgroup = OpConstant %%uint 3\n%%u9 = OpConstant %%uint 9\n%%f3 = OpConstant %%float 3\n"
    "%%acquire = OpConstant %%uint 0x42\n%%release = OpConstant %%uint 0x44\n%%shared = OpConstant %%uint 0x108\n"
    "%%words = OpTypeArray %%uint %%u4\n%%Block = OpTypeStruct %%words\n%%block = OpTypePointer StorageBuffer %%Block\n"
    "%%cell = OpTypePointer StorageBuffer %%uint\n%%local = OpTypePointer Workgroup %%uint\n"
    "%%uint3 = OpTypeVector %%uint 3\n%%Image = OpTypeImage %%uint 2D 0 %d 0 2 R32ui\n%%handle = OpTypePointer "
    "UniformConstant %%Image\n"
    "%%texel = OpTypePointer Image %%uint\n"
    "%%a = OpVariable %%block StorageBuffer\n%%b = OpVariable %%block StorageBuffer\n"
    "%%w = OpVariable %%local Workgroup\n%%image = OpVariable %%handle UniformConstant\n"
    "%%main = OpFunction %%void None %%function\n%%entry = OpLabel\n"
    "%%a0 = OpAccessChain %%cell %%a %%u0 %%u0\n%%a1 = OpAccessChain %%cell %%a %%u0 %%u1\n"
    "%%a2 = OpAccessChain %%cell %%a %%u0 %%u2\n%%b0 = OpAccessChain %%cell %%b %%u0 %%u0\n"
    "%%b1 = OpAccessChain %%cell %%b %%u0 %%u1\n%%x = OpLoad %%uint %%b1\n"
    "%s\nOpReturn\nOpFunctionEnd\n";

static const char msl_text[] = "#include <metal_stdlib>\nusing namespace metal;\n"
                               "struct Block { uint v[4]; };\n"
                               "#define R memory_order_relaxed\n#define A0 (device atomic_uint*)&a.v[0]\n"
                               "#define CAS(e, v) atomic_compare_exchange_weak_explicit(A0, &e, v, R, R)\n"
                               "kernel void main0(device Block& a [[buffer(0)]], device Block& b [[buffer(1)]],\n"
                               "                  texture2d%s<uint, access::read_write> image [[texture(0)]]%s) {\n"
                               "    threadgroup uint w;\n    uint x = b.v[1];\n    %s\n}\n";

OracleResult pair_judge(Arena *arena, const Pair *pair, bool strict) {
    Error error;
    const char *text =
        arena_format(arena, module_text, pair->decorations ? pair->decorations : "", pair->arrayed, pair->spirv);
    SpirvModule *module = spirv_assemble(arena, text, strlen(text), &error);
    if (!module || !spirv_validate(module, &error))
        fail_msg("%s", error.message);
    Options options = {0};
    options_set(&options, OPTION_VERSION, 30200);
    const char *backing = strstr(pair->msl, "image_atomic") ? ", device atomic_uint* image_atomic [[buffer(2)]]" : "";
    OracleResult result;
    oracle_judge(
        arena,
        &(OracleRequest){module, NULL, .target = options_target(arena, &options),
                         .msl = arena_format(arena, msl_text, pair->arrayed ? "_array" : "", backing, pair->msl),
                         .strict = strict, .solver_seconds = 20},
        &result);
    return result;
}

void pair_expect(const Pair *pairs, size_t count) {
    uint32_t wrong = 0;
    for (const Pair *pair = pairs; pair < pairs + count; pair++) {
        Arena arena = {0};
        OracleResult result = pair_judge(&arena, pair, false);
        const char *got = result.key.text ? result.key.text : verdict_word(result.verdict);
        if (strcmp(got, pair->expected) != 0)
            print_error("%s\nis %s (%s), not %s\n", pair->msl, got, result.message, pair->expected);
        wrong += strcmp(got, pair->expected) != 0;
        bool has_run = result.verdict == VERDICT_DIVERGENT && result.key.category != FAULT_LOST_GUARANTEE;
        assert_true(has_run == (result.witness != NULL));
        arena_free(&arena);
    }
    assert_int_equal(wrong, 0);
}
