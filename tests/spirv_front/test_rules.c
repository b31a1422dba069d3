// Synchronization, images and stage outputs, and the modules that must never give a finding.
#include "tests/spirv_front/fragment.h"

#include "base/random.h"
#include "frontend/spirv/lower.h"

#define BOUND(name, binding) \
    "OpName %" name " \"" name "\"\nOpDecorate %" name " DescriptorSet 0\nOpDecorate %" name " Binding " binding "\n"
#define IMAGE(type)                                                                   \
    "%Image = OpTypeImage " type "\n%Handle = OpTypePointer UniformConstant %Image\n" \
    "%image = OpVariable %Handle UniformConstant\n%Texel = OpTypePointer Image %uint\n"
#define TEXEL "%v = OpCompositeConstruct %uvec2 %a %b\n%p = OpImageTexelPointer %Texel %image %v %u0\n"
#define COPY "%r = OpCopyObject %uint %a"

static const char second_buffer[] = "%other = OpVariable %CellsPointer StorageBuffer";

static void forbidden_modules_are_invalid(void **state) {
    (void)state;
    static const char add[] = TEXEL "%r = OpAtomicIAdd %uint %p %u1 %u0 %c";
    static const Fragment fragments[] = {
        {"%r = OpAtomicIAdd %uint %pa %u1 %u0 %c", "OpDecorate %cells NonWritable"},
        {COPY, "OpMemberDecorate %Cells 0 NonWritable"},
        {COPY, "OpDecorate %cells NonReadable"},
        {"%p = OpAccessChain %Word %block %u0\n%r = OpAtomicIAdd %uint %p %u1 %u0 %c",
         BOUND("block", "1") "OpDecorate %Block Block\nOpMemberDecorate %Block 0 Offset 0",
         "%Block = OpTypeStruct %uint\n%Pointer = OpTypePointer Uniform %Block\n%Word = OpTypePointer Uniform %uint\n"
         "%block = OpVariable %Pointer Uniform"},
        {add, BOUND("image", "1"), IMAGE("%uint 2D 0 0 0 2 R32i")},
        {add, BOUND("image", "1"), IMAGE("%uint 2D 0 0 0 1 R32ui")},
        {add, BOUND("image", "0"), IMAGE("%uint 2D 0 0 0 2 R32ui")},
        {add, BOUND("image", "1") "OpDecorate %image NonWritable", IMAGE("%uint 2D 0 0 0 2 R32ui")},
        {add, BOUND("image", "1") "OpDecorate %image NonReadable", IMAGE("%uint 2D 0 0 0 2 R32ui")},
        {TEXEL "%r = OpLoad %uint %p", BOUND("image", "1"), IMAGE("%uint 2D 0 0 0 2 R32ui")},
        {"%p = OpImageTexelPointer %Texel %image %a %u0\n%r = OpAtomicIAdd %uint %p %u1 %u0 %c", BOUND("image", "1"),
         IMAGE("%uint 1D 0 0 0 2 R32ui")},
    };
    for (size_t i = 0; i < COUNT_OF(fragments); i++) {
        expect_verdict(fragments[i], (MetalFragment){"r = 1;"}, VERDICT_INVALID);
        expect_verdict(fragments[i], (MetalFragment){"r = uint2(1);"}, VERDICT_INVALID);
    }
}

static void an_atomic_needs_only_the_access_that_it_makes(void **state) {
    (void)state;
    static const char *const accesses[] = {"%r = OpAtomicLoad %uint %p %u1 %u0", "OpAtomicStore %p %u1 %u0 %c\n" COPY};
    static const char *const limits[] = {"NonWritable", "NonReadable"};
    static const struct {
        const char *pointer, *declarations;
    } places[] = {
        {"%p = OpAccessChain %Cell %image %u0 %u0\n", "%image = OpVariable %CellsPointer StorageBuffer"},
        {TEXEL, IMAGE("%uint 2D 0 0 0 2 R32ui")},
    };
    Arena arena = {0};
    for (size_t place = 0; place < COUNT_OF(places); place++) {
        for (size_t i = 0; i < 4; i++) {
            Fragment fragment = {arena_format(&arena, "%s%s", places[place].pointer, accesses[i / 2]),
                                 arena_format(&arena, "%sOpDecorate %%image %s", BOUND("image", "1"), limits[i % 2]),
                                 places[place].declarations};
            OracleResult result = fragment_judge(&arena, fragment, (MetalFragment){"r = 1;"});
            bool is_allowed = i / 2 == i % 2;
            expect_outcome(&result, is_allowed ? VERDICT_DIVERGENT : VERDICT_INVALID, fragment.body);
            if (!is_allowed)
                assert_string_equal(strchr(result.message, '('), "(%image)");
        }
    }
    arena_free(&arena);
}

static void shared_bindings_are_one_object(void **state) {
    (void)state;
    Fragment fragment = {"OpStore %pa %u7\n%p = OpAccessChain %Cell %other %u0 %u0\n%r = OpLoad %uint %p",
                         BOUND("other", "0") "OpDecorate %cells Aliased\nOpDecorate %other Aliased", second_buffer};
    MetalFragment stale = {"cells.words[0] = 7; r = a;"};
    expect_result(fragment, 7);
    expect_verdict(fragment, stale, VERDICT_DIVERGENT);
    fragment.decorations = BOUND("other", "0");
    expect_verdict(fragment, stale, VERDICT_UNKNOWN);
}

static void barriers_cover_what_their_semantics_order(void **state) {
    (void)state;
    static const struct {
        const char *operands, *flags;
        Verdict verdict;
    } cases[] = {
        {"%u2 %u1 %u0x48", "mem_device", VERDICT_EQUIVALENT},
        {"%u2 %u1 %u0x48", "mem_threadgroup", VERDICT_DIVERGENT},
        {"%u2 %u2 %u0", "mem_none", VERDICT_EQUIVALENT},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *body = arena_format(
            &arena, "OpControlBarrier %s\n%%v = OpLoad %%uint %%pa\n%%r = OpIAdd %%uint %%v %%b", cases[i].operands);
        const char *metal =
            arena_format(&arena, "threadgroup_barrier(mem_flags::%s); r = cells.words[0] + b;", cases[i].flags);
        expect_verdict((Fragment){body}, (MetalFragment){metal}, cases[i].verdict);
    }
    arena_free(&arena);
}

static void workgroup_bools_take_the_size_of_the_msl(void **state) {
    (void)state;
    Fragment fragment = {"%t = OpULessThan %bool %a %b\n%p = OpAccessChain %Flag %flags %u1\nOpStore %p %t\n"
                         "OpControlBarrier %u2 %u2 %u0x108\n%q = OpAccessChain %Flag %flags %u1\n"
                         "%s = OpLoad %bool %q\n%r = OpSelect %uint %s %u1 %u0",
                         "OpName %flags \"flags\"",
                         "%Flags = OpTypeArray %bool %u4\n%Pointer = OpTypePointer Workgroup %Flags\n"
                         "%Flag = OpTypePointer Workgroup %bool\n%flags = OpVariable %Pointer Workgroup"};
#define FLAGS(type, index)                                                                           \
    (MetalFragment){"threadgroup " type                                                              \
                    " flags[4]; flags[1] = a < b; threadgroup_barrier(mem_flags::mem_threadgroup); " \
                    "r = flags[" index "];"}
    expect_verdict(fragment, FLAGS("bool", "1"), VERDICT_EQUIVALENT);
    expect_verdict(fragment, FLAGS("short", "1"), VERDICT_EQUIVALENT);
    expect_verdict(fragment, FLAGS("short", "3"), VERDICT_DIVERGENT);
}

static void cube_arrays_count_faces(void **state) {
    (void)state;
    Fragment fragment = {"%v = OpCompositeConstruct %uvec3 %a %b %u15\n%h = OpLoad %Image %image\n"
                         "%t = OpImageRead %uvec4 %h %v\n%r = OpCompositeExtract %uint %t 0",
                         BOUND("image", "1"), IMAGE("%uint Cube 0 1 0 2 R32ui")};
    static const char parameter[] = ", texturecube_array<uint, access::read> image [[texture(0)]]";
    expect_verdict(fragment, (MetalFragment){"r = image.read(uint2(a, b), 3, 2).x;", parameter}, VERDICT_EQUIVALENT);
    expect_verdict(fragment, (MetalFragment){"r = image.read(uint2(a, b), 2, 3).x;", parameter}, VERDICT_DIVERGENT);
}

static void outputs_and_discards(void **state) {
    (void)state;
    Fragment fragment = {
        "%t = OpULessThan %bool %a %b\nOpSelectionMerge %kept None\nOpBranchConditional %t %gone %kept\n"
        "%gone = OpLabel\nOpKill\n%kept = OpLabel\n%v = OpLoad %vec2 %given\n"
        "%w = OpVectorShuffle %vec2 %v %v 1 0\nOpStore %colour %w\n" COPY,
        "OpDecorate %given Location 3\nOpDecorate %colour Location 1",
        "%In = OpTypePointer Input %vec2\n%given = OpVariable %In Input\n"
        "%Out = OpTypePointer Output %vec2\n%colour = OpVariable %Out Output",
        .stage = "Fragment", .interface = "%given %colour"};
    static const struct {
        const char *test, *lanes;
        Verdict verdict;
    } cases[] = {{"<", "yx", VERDICT_EQUIVALENT}, {"<", "xy", VERDICT_DIVERGENT}, {"<=", "yx", VERDICT_DIVERGENT}};
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *msl =
            arena_format(&arena,
                         "struct In { float2 given [[user(locn3)]]; };\nstruct Out { float2 colour [[color(1)]]; };\n"
                         "fragment Out main0(In in [[stage_in]], device Cells& cells [[buffer(0)]]) {\n"
                         "if (cells.words[0] %s cells.words[1]) discard_fragment();\n"
                         "cells.words[3] = cells.words[0]; Out out = {}; out.colour = in.given.%s; return out;\n}\n",
                         cases[i].test, cases[i].lanes);
        OracleResult outcome = fragment_judge_text(&arena, fragment, msl);
        expect_outcome(&outcome, cases[i].verdict, msl);
    }
    arena_free(&arena);
}

static void sample_rate_positions_are_the_samples(void **state) {
    (void)state;
    Fragment fragment = {"%v = OpLoad %vec4 %position\n%x = OpCompositeExtract %float %v 0\n%r = OpBitcast %uint %x",
                         "OpDecorate %position BuiltIn FragCoord",
                         "%In = OpTypePointer Input %vec4\n%position = OpVariable %In Input", .stage = "Fragment",
                         .interface = "%position"};
    MetalFragment centre = {"r = as_type<uint>(position.x);", ", float4 position [[position]]"};
    MetalFragment moved = {"r = as_type<uint>(position.x + (get_sample_position(number).x - 0.5));",
                           ", float4 position [[position]], uint number [[sample_id]]"};
    expect_verdict(fragment, centre, VERDICT_EQUIVALENT);
    fragment.capabilities = "OpCapability SampleRateShading";
    expect_verdict(fragment, moved, VERDICT_EQUIVALENT);
    expect_verdict(fragment, centre, VERDICT_EQUIVALENT); // nothing asks for a run for each sample
    expect_verdict(fragment, (MetalFragment){centre.body, moved.parameters}, VERDICT_DIVERGENT);
}

static void sample_rate_coverage_is_the_samples(void **state) {
    (void)state;
    Fragment fragment = {"%p = OpAccessChain %Word %mask %u0\n%r = OpLoad %uint %p",
                         "OpDecorate %mask BuiltIn SampleMask",
                         "%One = OpTypeArray %uint %u1\n%In = OpTypePointer Input %One\n%Word = OpTypePointer Input "
                         "%uint\n%mask = OpVariable %In Input",
                         .stage = "Fragment", .interface = "%mask"};
    const char *inputs = ", uint mask [[sample_mask]], uint number [[sample_id]]";
    expect_verdict(fragment, (MetalFragment){"r = mask;", ", uint mask [[sample_mask]]"}, VERDICT_EQUIVALENT);
    fragment.capabilities = "OpCapability SampleRateShading";
    expect_verdict(fragment, (MetalFragment){"r = mask & 1 << number;", inputs}, VERDICT_EQUIVALENT);
    expect_verdict(fragment, (MetalFragment){"r = mask;", inputs}, VERDICT_UNKNOWN);
}

static void function_constants_free_their_specialization(void **state) {
    (void)state;
    Fragment fragment = {"%r = OpIAdd %uint %a %twice", "OpDecorate %count SpecId 7",
                         "%count = OpSpecConstant %uint 3\n%twice = OpSpecConstantOp %uint IMul %count %u2"};
    static const char constant[] = "constant uint given [[function_constant(7)]];\n"
                                   "constant uint count = is_function_constant_defined(given) ? given : 3u;";
    expect_verdict(fragment, (MetalFragment){"r = a + 6;"}, VERDICT_DIVERGENT);
    expect_verdict(fragment, (MetalFragment){"r = a + count * 2;", .globals = constant}, VERDICT_EQUIVALENT);
    expect_verdict(fragment, (MetalFragment){"r = a + count + 3;", .globals = constant}, VERDICT_DIVERGENT);
}

static void unmodelled_constructs_are_named(void **state) {
    (void)state;
    Arena arena = {0};
    Fragment fragment = {"%r = OpGroupNonUniformIAdd %uint %u3 ClusteredReduce %a %u3",
                         .capabilities = "OpCapability GroupNonUniformClustered"};
    OracleResult outcome = fragment_judge(&arena, fragment, (MetalFragment){"r = a;"});
    expect_outcome(&outcome, VERDICT_UNSUPPORTED, fragment.body);
    assert_string_equal(outcome.message, "SPIR-V: a cluster whose size is no power of two up to 64");
    arena_free(&arena);
}

// What the front end makes of a module: `equivalent` stands for a program.
static Verdict lower_alone(Arena *arena, const SpirvModule *module) {
    Diagnostics *diagnostics = arena_new(arena, Diagnostics);
    *diagnostics = (Diagnostics){arena, arena_new(arena, OracleResult)};
    if (!setjmp(diagnostics->jump))
        spirv_lower(spirv_describe(diagnostics, module, NULL, arena_new(arena, World)),
                    &(Target){.row_alignment = {4}});
    return diagnostics->result->verdict;
}

static void damaged_modules_end_in_a_verdict(void **state) {
    (void)state;
    Arena arena = {0}, scratch = {0};
    const SpirvModule *module = fragment_module(
        &arena, (Fragment){TEXEL "%x = OpAtomicSMax %uint %p %u1 %u0 %c\n%t = OpULessThan %bool %x %b\n"
                                 "OpSelectionMerge %end None\nOpBranchConditional %t %then %end\n%then = OpLabel\n"
                                 "%y = OpFunctionCall %uint %least %v\nOpBranch %end\n%end = OpLabel\n"
                                 "%r = OpPhi %uint %x %entry %y %then",
                           BOUND("image", "1"), IMAGE("%uint 2D 0 0 0 2 R32ui") "%Least = OpTypeFunction %uint %uvec2",
                           "%least = OpFunction %uint None %Least\n%pair = OpFunctionParameter %uvec2\n%top = OpLabel\n"
                           "%lane = OpCompositeExtract %uint %pair 1\n%low = OpExtInst %uint %glsl UMin %lane %u9\n"
                           "OpReturnValue %low\nOpFunctionEnd"});
    assert_int_equal(lower_alone(&scratch, module), VERDICT_EQUIVALENT);
    uint32_t counts[VERDICT_COUNT] = {0};
    for (uint64_t seed = 0; seed < 20000; seed++, arena_reset(&scratch)) {
        SpirvModule *damaged = spirv_clone(&scratch, module);
        SpirvInstruction *victim = damaged->instructions.items[random_mix(3 * seed) % damaged->instructions.count];
        uint32_t word = random_mix(3 * seed + 1) % (victim->count + 1);
        uint32_t id = random_mix(3 * seed + 2) % (damaged->definitions.count + 2);
        if (word < victim->count)
            victim->operands[word] = id;
        else if (victim->type)
            victim->type = id;
        else
            victim->count /= 2;
        counts[lower_alone(&scratch, damaged)]++;
    }
    assert_true(counts[VERDICT_INVALID] > 5000);
    assert_int_equal(counts[VERDICT_EQUIVALENT] + counts[VERDICT_INVALID] + counts[VERDICT_UNSUPPORTED], 20000);
    arena_free(&scratch);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(forbidden_modules_are_invalid),
        cmocka_unit_test(an_atomic_needs_only_the_access_that_it_makes),
        cmocka_unit_test(shared_bindings_are_one_object),
        cmocka_unit_test(barriers_cover_what_their_semantics_order),
        cmocka_unit_test(workgroup_bools_take_the_size_of_the_msl),
        cmocka_unit_test(cube_arrays_count_faces),
        cmocka_unit_test(outputs_and_discards),
        cmocka_unit_test(sample_rate_positions_are_the_samples),
        cmocka_unit_test(sample_rate_coverage_is_the_samples),
        cmocka_unit_test(function_constants_free_their_specialization),
        cmocka_unit_test(unmodelled_constructs_are_named),
        cmocka_unit_test(damaged_modules_end_in_a_verdict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
