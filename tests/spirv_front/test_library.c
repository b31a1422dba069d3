// Metal's library functions against the SPIR-V that they stand for: the right spelling is proved, and a near miss is
// not.
#include "tests/spirv_front/fragment.h"

typedef struct {
    const char *spirv, *right, *wrong;
} Case;

static void expect_unproved(Fragment fragment, MetalFragment metal) {
    Arena arena = {0};
    OracleResult outcome = fragment_judge(&arena, fragment, metal);
    if (outcome.verdict != VERDICT_DIVERGENT)
        expect_outcome(&outcome, VERDICT_UNKNOWN, metal.body);
    arena_free(&arena);
}

static void integer_functions(void **state) {
    (void)state;
    static const Case cases[] = {
        {"%r = OpExtInst %uint %glsl SMin %a %b", "r = min(int(a), int(b));", "r = min(a, b);"},
        {"%r = OpExtInst %uint %glsl SAbs %a", "r = abs(int(a));", "r = abs(a);"},
        {"%r = OpExtInst %uint %glsl UClamp %a %b %c", "r = min(c, max(b, a));", "r = clamp(int(a), int(b), int(c));"},
        {"%r = OpExtInst %uint %glsl FindUMsb %a", "r = 31u - clz(a);", "r = clz(a);"},
        {"%r = OpExtInst %uint %glsl FindILsb %a", "r = select(~0u, ctz(a), a != 0u);", "r = ctz(a);"},
        {"%r = OpBitCount %uint %a", "r = popcount(a);", "r = popcount(ushort(a));"},
        {"%r = OpBitFieldSExtract %uint %a %b %c", "r = extract_bits(int(a), b, c);", "r = extract_bits(a, b, c);"},
        {"%r = OpBitFieldInsert %uint %a %b %u3 %u5", "r = (a & ~0xf8u) | (b << 3 & 0xf8u);",
         "r = insert_bits(a, b, 5u, 3u);"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_verdict((Fragment){cases[i].spirv}, (MetalFragment){cases[i].right}, VERDICT_EQUIVALENT);
        expect_verdict((Fragment){cases[i].spirv}, (MetalFragment){cases[i].wrong}, VERDICT_DIVERGENT);
    }
}

// Each function is held to a value that the SPIR-V side merely states.
static void constant_values(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"addsat(0xfffffff0u, 32u)", "0xffffffff"},
        {"addsat(0x7ffffff0, 32)", "0x7fffffff"},
        {"addsat(-0x7ffffff0, -32)", "0x80000000"},
        {"addsat(5, -7)", "0xfffffffe"},
        {"subsat(5u, 7u)", "0"},
        {"subsat(-0x7ffffff0, 32)", "0x80000000"},
        {"subsat(0, -0x7fffffff - 1)", "0x7fffffff"},
        {"absdiff(-0x7fffffff, 2)", "0x80000001"},
        {"hadd(0xffffffffu, 0xfffffffcu)", "0xfffffffd"},
        {"hadd(-4, 1)", "0xfffffffe"},
        {"rhadd(-4, 1)", "0xffffffff"},
        {"median3(-4, 9, 2) + 10 * min3(7u, ~0u, 3u) + 100 * max3(1, -1, 0)", "132"},
        {"mulhi(-1, 3)", "0xffffffff"},
        {"mulhi(0xffffffffu, 3u)", "2"},
        {"all(bool2(true, false)) + 2 * any(bool2(true, false))", "2"},
        {"select(uint2(1, 2), uint2(3, 4), bool2(false, true)).y", "4"},
        {"uint(saturate(7.0f))", "1"},
        {"as_type<uint>(copysign(1.0f, -2.0f))", "0xbf800000"},
        {"uint((float2x3(float3(1, 2, 3), float3(4, 5, 6)) * float2(1, 10)).z)", "63"},
        {"uint((float3(1, 10, 100) * float2x3(float3(1, 2, 3), float3(4, 5, 6))).y)", "654"},
        {"uint(transpose(float2x3(float3(1, 2, 3), float3(4, 5, 6)))[2].x)", "3"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_verdict((Fragment){arena_format(&arena, "%%r = OpCopyObject %%uint %%u%s", cases[i][1])},
                       (MetalFragment){arena_format(&arena, "r = %s;", cases[i][0])}, VERDICT_EQUIVALENT);
    arena_free(&arena);
}

static void float_functions(void **state) {
    (void)state;
    static const Case cases[] = {
        {"OpExtInst %float %glsl Pow %x %y", "powr(x, y)", "powr(y, x)"},
        {"OpExtInst %float %glsl Sin %x", "precise::sin(x)", "cos(x)"},
        {"OpExtInst %float %glsl RoundEven %x", "rint(x)", "round(x)"},
        {"OpExtInst %float %glsl FMin %x %y", "fast::min(x, y)", "fast::max(x, y)"},
        {"OpExtInst %float %glsl FMix %x %y %z", "mix(x, y, z)", "mix(y, x, z)"},
        {"OpExtInst %float %glsl Step %x %y", "step(x, y)", "step(y, x)"},
        {"OpExtInst %float %glsl Length %v", "length(float2(x, y))", "length(float2(x, z))"},
        {"OpFMod %float %x %y", "x - floor(x / y) * y", "fmod(x, y)"},
        {"OpFRem %float %x %y", "fmod(x, y)", "x - floor(x / y) * y"},
        {"OpFSub %float %x %y", "fma(-1.0f, y, x)", "fma(-1.0f, x, y)"},
    };
    Arena arena = {0};
    static const char metal[] = "float x = as_type<float>(a), y = as_type<float>(b), z = as_type<float>(c);";
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Fragment fragment = {arena_format(&arena,
                                          "%%x = OpBitcast %%float %%a\n%%y = OpBitcast %%float %%b\n"
                                          "%%z = OpBitcast %%float %%c\n%%v = OpCompositeConstruct %%vec2 %%x %%y\n"
                                          "%%w = %s\n%%r = OpBitcast %%uint %%w",
                                          cases[i].spirv)};
        expect_verdict(fragment,
                       (MetalFragment){arena_format(&arena, "%s r = as_type<uint>(%s);", metal, cases[i].right)},
                       VERDICT_EQUIVALENT);
        expect_unproved(fragment,
                        (MetalFragment){arena_format(&arena, "%s r = as_type<uint>(%s);", metal, cases[i].wrong)});
    }
    arena_free(&arena);
}

static void overloads(void **state) {
    (void)state;
    Fragment fragment = {"%r = OpExtInst %uint %glsl UMin %a %b"};
    static const char *const refused[] = {
        "r = min(a, int(b));",          "r = min(uint2(a), int2(b)).x;", "r = min(a);",
        "r = dot(uint2(a), uint2(b));", "r = length(float(a));",
    };
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        expect_verdict(fragment, (MetalFragment){refused[i]}, VERDICT_ILL_FORMED);
    expect_verdict(fragment, (MetalFragment){"r = min(uint2(a), b).y;"}, VERDICT_EQUIVALENT);
    expect_verdict(fragment, (MetalFragment){"r = fast::min(half2(a), half2(b)).x;"}, VERDICT_ILL_FORMED);
}

static void subgroup_functions(void **state) {
    (void)state;
    static const Case cases[] = {
        {"%r = OpGroupNonUniformSMax %uint %u3 Reduce %a", "r = simd_max(int(a));", "r = simd_max(a);"},
        {"%r = OpGroupNonUniformIAdd %uint %u3 ExclusiveScan %a", "r = simd_prefix_exclusive_sum(a);",
         "r = simd_prefix_inclusive_sum(a);"},
        {"%r = OpGroupNonUniformShuffle %uint %u3 %a %b", "r = simd_shuffle(a, b);", "r = quad_shuffle(a, b);"},
        {"%t = OpULessThan %bool %a %b\n%v = OpGroupNonUniformBallot %uvec4 %u3 %t\n%r = OpCompositeExtract %uint %v 1",
         "r = uint(ulong(simd_ballot(a < b)) >> 32);", "r = uint(ulong(simd_ballot(a < b)));"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_verdict((Fragment){cases[i].spirv}, (MetalFragment){cases[i].right}, VERDICT_EQUIVALENT);
        expect_unproved((Fragment){cases[i].spirv}, (MetalFragment){cases[i].wrong});
    }
}

#define BALLOT "%t = OpULessThan %bool %a %b\n%v = OpGroupNonUniformBallot %uvec4 %u3 %t\n"

static void ballots_are_searched_a_word_at_a_time(void **state) {
    (void)state;
    static const Case cases[] = {
        {BALLOT "%r = OpGroupNonUniformBallotBitCount %uint %u3 Reduce %v", "r = popcount(low) + popcount(high);",
         "r = popcount(low);"},
        {BALLOT "%r = OpGroupNonUniformBallotFindLSB %uint %u3 %v", "r = low ? ctz(low) : 32 + ctz(high);",
         "r = high ? 32 + ctz(high) : ctz(low);"},
        {BALLOT "%r = OpGroupNonUniformBallotFindMSB %uint %u3 %v", "r = high ? 63 - clz(high) : 31 - clz(low);",
         "r = high ? 64 - clz(high) : 31 - clz(low);"},
    };
    static const char words[] = "uint2 bits = as_type<uint2>(ulong(simd_ballot(a < b)));"
                                "uint low = bits.x & extract_bits(~0u, 0, min(size, 32u));"
                                "uint high = bits.y & extract_bits(~0u, 0, uint(max(int(size) - 32, 0))); %s";
    const char *size = ", uint size [[threads_per_simdgroup]]";
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_verdict((Fragment){cases[i].spirv}, (MetalFragment){arena_format(&arena, words, cases[i].right), size},
                       VERDICT_EQUIVALENT);
        expect_unproved((Fragment){cases[i].spirv}, (MetalFragment){arena_format(&arena, words, cases[i].wrong), size});
    }
    arena_free(&arena);
}

static void sampling(void **state) {
    (void)state;
    static const Case cases[] = {
        {"OpImageSampleImplicitLod %vec4 %s %v", "sample(pictureSmplr, v.xy, uint(rint(v.z)))",
         "sample(pictureSmplr, v.yx, uint(rint(v.z)))"},
        {"OpImageSampleExplicitLod %vec4 %s %v Lod %f2", "sample(pictureSmplr, v.xy, uint(round(v.z)), level(2.0))",
         "sample(pictureSmplr, v.xy, uint(round(v.z)), bias(2.0))"},
        {"OpImageSampleImplicitLod %vec4 %s %v", "sample(pictureSmplr, v.xy, uint(rint(v.z)), int2(0))",
         "sample(pictureSmplr, v.xy, uint(v.z))"},
        {"OpImageGather %vec4 %s %v %u2", "gather(pictureSmplr, v.xy, uint(rint(v.z)), int2(0), component::z)",
         "gather(pictureSmplr, v.xy, uint(rint(v.z)))"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Fragment fragment = {
            arena_format(&arena,
                         "%%w = OpCompositeConstruct %%uvec3 %%a %%b %%c\n%%v = OpBitcast %%vec3 %%w\n"
                         "%%s = OpLoad %%Sampled %%picture\n%%t = %s\n%%x = OpCompositeExtract %%float %%t 1\n"
                         "%%r = OpBitcast %%uint %%x",
                         cases[i].spirv),
            "OpName %picture \"picture\"\nOpDecorate %picture DescriptorSet 0\nOpDecorate %picture Binding 1",
            "%Image = OpTypeImage %float 2D 0 1 0 1 Unknown\n%Sampled = OpTypeSampledImage %Image\n"
            "%Handle = OpTypePointer UniformConstant %Sampled\n%picture = OpVariable %Handle UniformConstant",
            .stage = "Fragment"};
        static const char form[] = "float3 v = as_type<float3>(uint3(a, b, c)); r = as_type<uint>(picture.%s.y);";
        MetalFragment metal = {arena_format(&arena, form, cases[i].right),
                               ", texture2d_array<float> picture [[texture(0)]], sampler pictureSmplr [[sampler(0)]]"};
        expect_verdict(fragment, metal, VERDICT_EQUIVALENT);
        metal.body = arena_format(&arena, form, cases[i].wrong);
        expect_unproved(fragment, metal);
    }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integer_functions),  cmocka_unit_test(constant_values),
        cmocka_unit_test(float_functions),    cmocka_unit_test(overloads),
        cmocka_unit_test(subgroup_functions), cmocka_unit_test(ballots_are_searched_a_word_at_a_time),
        cmocka_unit_test(sampling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
