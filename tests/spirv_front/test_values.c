// What SPIR-V computes, against values worked out from its specification.
#include "tests/spirv_front/fragment.h"

#include "base/arena.h"

typedef struct {
    const char *body;
    uint32_t result;
} Case;

#define TRUTH(test) "%t = " test "\n%r = OpSelect %uint %t %u1 %u0"
#define WHOLE(lines) lines "\n%r = OpConvertFToU %uint %x"
#define GLSL(call) "%r = OpExtInst %uint %glsl " call
#define FLOAT(call) WHOLE("%x = OpExtInst %float %glsl " call)

static void check_cases(const Case *cases, size_t count, const char *globals) {
    for (size_t i = 0; i < count; i++)
        expect_result((Fragment){cases[i].body, .globals = globals}, cases[i].result);
}

static void integers(void **state) {
    (void)state;
    static const Case cases[] = {
        {"%r = OpISub %uint %u3 %u5", 0xfffffffe},
        {"%r = OpSDiv %uint %i_7 %i2", 0xfffffffd},
        {"%r = OpUDiv %uint %u0xfffffff9 %u2", 0x7ffffffc},
        {"%r = OpSMod %uint %u17 %u5", 2},
        {"%r = OpShiftRightArithmetic %uint %u0x80000000 %u31", 0xffffffff},
        {"%r = OpShiftRightLogical %uint %i_1 %u28", 15},
        {"%n = OpUConvert %ulong %u4\n%r = OpShiftLeftLogical %uint %u3 %n", 48},
        {"%n = OpUConvert %uchar %u0x180\n%r = OpSConvert %uint %n", 0xffffff80},
        {"%n = OpUConvert %ushort %u0xffff\n%m = OpIAdd %ushort %n %n\n%r = OpUConvert %uint %m", 0xfffe},
        {"%r = OpBitCount %uint %u0xf00f1", 9},
        {"%r = OpBitReverse %uint %u6", 0x60000000},
        {"%r = OpBitFieldUExtract %uint %u0xabcd %u4 %u8", 0xbc},
        {"%r = OpBitFieldSExtract %uint %u0xabcd %u4 %u8", 0xffffffbc},
        {"%r = OpBitFieldSExtract %uint %u0xffffffff %u32 %u0", 0},
        {"%r = OpBitFieldUExtract %uint %u0x89abcdef %u0 %u32", 0x89abcdef},
        {"%r = OpBitFieldInsert %uint %u0xffff %u0x112 %u4 %u8", 0xf12f},
        {"%p = OpIAddCarry %Pair %u0xffffffff %u2\n%r = OpCompositeExtract %uint %p 1", 1},
        {"%p = OpIAddCarry %Pair %u0xffffffff %u0\n%r = OpCompositeExtract %uint %p 1", 0},
        {"%p = OpISubBorrow %Pair %u1 %u2\n%r = OpCompositeExtract %uint %p 1", 1},
        {"%p = OpUMulExtended %Pair %u0xffffffff %u3\n%r = OpCompositeExtract %uint %p 1", 2},
        {"%p = OpSMulExtended %Pair %u0xffffffff %u3\n%r = OpCompositeExtract %uint %p 1", 0xffffffff},
        {TRUTH("OpSLessThan %bool %u0xffffffff %u0"), 1},
        {TRUTH("OpULessThan %bool %i_1 %i0"), 0},
        {TRUTH("OpSGreaterThanEqual %bool %u5 %u5"), 1},
        {TRUTH("OpULessThanEqual %bool %u6 %u5"), 0},
        {TRUTH("OpUGreaterThan %bool %u6 %u5"), 1},
        {GLSL("SAbs %i_9"), 9},
        {GLSL("SSign %i_9"), 0xffffffff},
        {GLSL("SMax %u0xffffffff %u0"), 0},
        {GLSL("UClamp %u9 %u2 %u5"), 5},
        {GLSL("FindILsb %u40"), 3},
        {GLSL("FindILsb %u0"), 0xffffffff},
        {GLSL("FindUMsb %u40"), 5},
        {GLSL("FindSMsb %i_1"), 0xffffffff},
        {GLSL("FindSMsb %i_9"), 3},
    };
    check_cases(cases, COUNT_OF(cases), "%Pair = OpTypeStruct %uint %uint");
}

static const char vectors[] =
    "%v12 = OpConstantComposite %vec2 %f1 %f2\n%v34 = OpConstantComposite %vec2 %f3 %f4\n"
    "%m = OpConstantComposite %mat2 %v12 %v34\n%v56 = OpConstantComposite %vec2 %f5 %f6\n"
    "%c0 = OpConstantComposite %vec3 %f1 %f2 %f3\n%c1 = OpConstantComposite %vec3 %f1 %f3 %f7\n"
    "%c2 = OpConstantComposite %vec3 %f2 %f5 %f12\n"
    "%n = OpConstantComposite %mat3 %c0 %c1 %c2";

static void floats(void **state) {
    (void)state;
    static const Case cases[] = {
        {WHOLE("%x = OpDot %float %v12 %v34"), 11},
        {WHOLE("%y = OpMatrixTimesVector %vec2 %m %v56\n%x = OpCompositeExtract %float %y 0"), 1 * 5 + 3 * 6},
        {WHOLE("%y = OpVectorTimesMatrix %vec2 %v56 %m\n%x = OpCompositeExtract %float %y 0"), 5 * 1 + 6 * 2},
        {WHOLE("%y = OpMatrixTimesMatrix %mat2 %m %m\n%x = OpCompositeExtract %float %y 1 0"), 1 * 3 + 3 * 4},
        {WHOLE("%y = OpOuterProduct %mat2 %v12 %v56\n%x = OpCompositeExtract %float %y 1 0"), 6},
        {WHOLE("%y = OpMatrixTimesScalar %mat2 %m %f3\n%x = OpCompositeExtract %float %y 1 1"), 12},
        {WHOLE("%y = OpTranspose %mat2 %m\n%x = OpCompositeExtract %float %y 0 1"), 3},
        {WHOLE("%x = OpFMod %float %f_7 %f4"), 1},
        {FLOAT("Determinant %n"), 2},
        {WHOLE("%y = OpExtInst %mat3 %glsl MatrixInverse %n\n%z = OpMatrixTimesVector %vec3 %y %c2\n"
               "%x = OpCompositeExtract %float %z 2"),
         1},
        {WHOLE("%y = OpExtInst %vec3 %glsl Cross %c0 %c1\n%x = OpCompositeExtract %float %y 0"), 2 * 7 - 3 * 3},
        {FLOAT("FMix %f2 %f10 %f0_25"), 4},
        {FLOAT("Step %f2 %f2"), 1},
        {FLOAT("Step %f3 %f2"), 0},
        {FLOAT("Fma %f2 %f3 %f4"), 10},
        {FLOAT("Fma %f_1 %f3 %f4"), 1},
        {FLOAT("FClamp %f9 %f2 %f5"), 5},
        {FLOAT("Distance %f2 %f9"), 7},
        {FLOAT("Reflect %f_3 %f1"), 3},
        {FLOAT("FaceForward %f_3 %f1 %f1"), 3},
        {GLSL("PackHalf2x16 %v12"), 0x40003c00},
        {WHOLE("%y = OpExtInst %vec2 %glsl UnpackHalf2x16 %u0x45003c00\n%x = OpCompositeExtract %float %y 1"), 5},
        {"%x = OpBitcast %float %u0x7f800000\n" TRUTH("OpIsInf %bool %x"), 1},
        {"%x = OpBitcast %float %u0x7f800000\n" TRUTH("OpIsNan %bool %x"), 0},
        {TRUTH("OpFOrdGreaterThanEqual %bool %f2 %f3"), 0},
    };
    check_cases(cases, COUNT_OF(cases), vectors);
}

static void composites(void **state) {
    (void)state;
    static const Case cases[] = {
        {"%r = OpCompositeExtract %uint %s 1 1 0", 7},
        {"%t = OpCompositeInsert %S %u9 %s 1 0 1\n%r = OpCompositeExtract %uint %t 1 0 1", 9},
        {"%t = OpCompositeInsert %S %u9 %s 1 0 1\n%r = OpCompositeExtract %uint %t 1 1 1", 8},
        {"%t = OpVectorShuffle %uvec2 %v %w 4294967295 2\n%r = OpCompositeExtract %uint %t 1", 7},
        {"%t = OpCompositeConstruct %uvec4 %u1 %w %u2\n%r = OpVectorExtractDynamic %uint %t %u2", 8},
        {"%t = OpVectorInsertDynamic %uvec2 %v %u3 %u0\n%r = OpCompositeExtract %uint %t 0", 3},
        {"%t = OpBitcast %ulong %v\n%h = OpShiftRightLogical %ulong %t %u31\n%r = OpUConvert %uint %h", 12},
        {"%r = OpCompositeExtract %uint %zero 1 1 1", 0},
    };
    check_cases(cases, COUNT_OF(cases),
                "%Two = OpTypeArray %uvec2 %u2\n%S = OpTypeStruct %uint %Two\n%v = OpConstantComposite %uvec2 %u5 %u6\n"
                "%w = OpConstantComposite %uvec2 %u7 %u8\n%two = OpConstantComposite %Two %v %w\n"
                "%s = OpConstantComposite %S %u4 %two\n%zero = OpConstantNull %S");
}

static void undefined_results(void **state) {
    (void)state;
    static const char *const bodies[] = {
        "%unused = OpUDiv %uint %a %u0\n%r = OpCopyObject %uint %u1",
        "%r = OpSDiv %uint %u0x80000000 %i_1",
        "%r = OpSRem %uint %i_7 %u2",
        "%r = OpSMod %uint %u7 %i_2",
        "%r = OpShiftLeftLogical %uint %a %u32",
        "%r = OpBitFieldUExtract %uint %a %u30 %u3",
        "%r = OpBitFieldInsert %uint %a %b %u0xffffffff %u2",
        "%r = OpExtInst %uint %glsl UClamp %a %u5 %u2",
        "%r = OpUndef %uint",
        "%v = OpCompositeConstruct %uvec2 %a %b\n%r = OpVectorExtractDynamic %uint %v %u2",
        "%p = OpAccessChain %Cell %cells %u0 %u16\n%r = OpLoad %uint %p",
    };
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        expect_undefined((Fragment){bodies[i]});
    // An undefined value does no harm until it is used.
    expect_result((Fragment){"%x = OpShiftLeftLogical %uint %a %u32\n%t = OpIEqual %bool %a %a\n"
                             "%r = OpSelect %uint %t %u5 %x"},
                  5);
}

static void vendor_functions(void **state) {
    (void)state;
    static const Case cases[] = {
        {"%r = OpUMul32x16INTEL %uint %u0x10001 %u0x30002", 0x20002},
        {"%r = OpIMul32x16INTEL %uint %u0x10000 %u0xffff", 0xffff0000},
        {"%r = OpAbsISubINTEL %uint %i_3 %i4", 7},
        {"%r = OpUAverageRoundedINTEL %uint %u0xffffffff %u0", 0x80000000},
        {"%r = OpISubSatINTEL %uint %u0x80000000 %u1", 0x80000000},
        {"%r = OpExtInst %uint %amd SMid3AMD %u0xffffffff %u5 %u2", 2},
        {"%r = OpExtInst %uint %amd UMax3AMD %u0xffffffff %u5 %u2", 0xffffffff},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_result((Fragment){cases[i].body, .capabilities =
                                                    "OpCapability IntegerFunctions2INTEL\n"
                                                    "OpExtension \"SPV_INTEL_shader_integer_functions2\"\n"
                                                    "%amd = OpExtInstImport \"SPV_AMD_shader_trinary_minmax\""},
                      cases[i].result);
}

static void phis_change_together(void **state) {
    (void)state;
    // Ten rounds of (x, y) = (y, x + y) from (0, 1) reach the tenth Fibonacci number.
    expect_result((Fragment){"OpBranch %head\n%head = OpLabel\n%r = OpPhi %uint %u0 %entry %y %next\n"
                             "%y = OpPhi %uint %u1 %entry %sum %next\n%k = OpPhi %uint %u0 %entry %k1 %next\n"
                             "%more = OpULessThan %bool %k %u10\nOpLoopMerge %done %next None\n"
                             "OpBranchConditional %more %next %done\n%next = OpLabel\n%sum = OpIAdd %uint %r %y\n"
                             "%k1 = OpIAdd %uint %k %u1\nOpBranch %head\n%done = OpLabel"},
                  55);
}

static void calls_and_switches(void **state) {
    (void)state;
    // pick(1) falls through from case 1 into case 2, pick(2) is case 2 alone, and pick(9) the default.
    expect_result(
        (Fragment){"%x = OpFunctionCall %uint %pick %u1\n%y = OpFunctionCall %uint %pick %u2\n"
                   "%z = OpFunctionCall %uint %pick %u9\n%s = OpIAdd %uint %x %y\n%r = OpIAdd %uint %s %z",
                   .globals = "%Pick = OpTypeFunction %uint %uint\n%Local = OpTypePointer Function %uint",
                   .functions =
                       "%pick = OpFunction %uint None %Pick\n%key = OpFunctionParameter %uint\n%top = OpLabel\n"
                       "%total = OpVariable %Local Function %u0\nOpSelectionMerge %end None\n"
                       "OpSwitch %key %end 1 %one 2 %two\n%one = OpLabel\nOpStore %total %u100\nOpBranch %two\n"
                       "%two = OpLabel\n%old = OpLoad %uint %total\n%new = OpIAdd %uint %old %u20\n"
                       "OpReturnValue %new\n%end = OpLabel\nOpReturnValue %u3\nOpFunctionEnd"},
        120 + 20 + 3);
}

static void specialization_constants_size_arrays(void **state) {
    (void)state;
    Fragment fragment = {"%p = OpAccessChain %Element %table %u5\nOpStore %p %size\n%r = OpLoad %uint %p",
                         "OpDecorate %count SpecId 7",
                         "%count = OpSpecConstant %uint 3\n%size = OpSpecConstantOp %uint IMul %count %u2\n"
                         "%Table = OpTypeArray %uint %size\n%TablePointer = OpTypePointer Private %Table\n"
                         "%Element = OpTypePointer Private %uint\n%table = OpVariable %TablePointer Private"};
    expect_result(fragment, 6);
    fragment.body = "%p = OpAccessChain %Element %table %u6\nOpStore %p %size\n%r = OpLoad %uint %p";
    expect_undefined(fragment);
}

static void matrices_follow_their_layout(void **state) {
    (void)state;
    static const struct {
        const char *order;
        uint32_t offset; // of row 2 of column 1, in the second of two matrices that start at byte 16
    } layouts[] = {{"ColMajor", 16 + 96 + 32 + 8}, {"RowMajor", 16 + 96 + 64 + 4}};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        Arena arena = {0};
        const char *decorations = arena_format(
            &arena,
            "OpDecorate %%Two ArrayStride 96\nOpDecorate %%Block Block\nOpMemberDecorate %%Block 0 Offset 16\n"
            "OpMemberDecorate %%Block 0 MatrixStride 32\nOpMemberDecorate %%Block 0 %s\n"
            "OpDecorate %%block DescriptorSet 0\nOpDecorate %%block Binding 1",
            layouts[i].order);
        Fragment fragment = {"%p = OpAccessChain %Column %block %u0 %u1 %u1\n%v = OpLoad %vec3 %p\n"
                             "%x = OpCompositeExtract %float %v 2\n%r = OpBitcast %uint %x",
                             decorations,
                             "%Two = OpTypeArray %mat3 %u2\n%Block = OpTypeStruct %Two\n"
                             "%BlockPointer = OpTypePointer Uniform %Block\n%Column = OpTypePointer Uniform %vec3\n"
                             "%block = OpVariable %BlockPointer Uniform"};
        for (uint64_t seed = 0; seed < 4; seed++) {
            const Witness *witness = fragment_sample(&arena, fragment, seed);
            assert_int_equal(final_word(witness, 0, 12), initial_word(witness, 1, layouts[i].offset));
        }
        arena_free(&arena);
    }
}

static void atomics_update_their_cell(void **state) {
    (void)state;
    static const struct {
        const char *atomic;
        uint32_t after; // the cell starts at 5
    } cases[] = {
        {"IIncrement %uint %pc %u1 %u0", 6},
        {"IDecrement %uint %pc %u1 %u0", 4},
        {"IAdd %uint %pc %u1 %u0 %u3", 8},
        {"ISub %uint %pc %u1 %u0 %u3", 2},
        {"SMin %uint %pc %u1 %u0 %u0xffffffff", 0xffffffff},
        {"UMin %uint %pc %u1 %u0 %u0xffffffff", 5},
        {"SMax %uint %pc %u1 %u0 %u0xffffffff", 5},
        {"UMax %uint %pc %u1 %u0 %u0xffffffff", 0xffffffff},
        {"And %uint %pc %u1 %u0 %u3", 1},
        {"Or %uint %pc %u1 %u0 %u3", 7},
        {"Xor %uint %pc %u1 %u0 %u3", 6},
        {"Exchange %uint %pc %u1 %u0 %u3", 3},
        {"CompareExchange %uint %pc %u1 %u0 %u0 %u9 %u5", 9},
        {"CompareExchange %uint %pc %u1 %u0 %u0 %u5 %u9", 5},
        {"Load %uint %pc %u1 %u0", 5},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Arena arena = {0};
        const char *body = arena_format(&arena, "OpAtomicStore %%pc %%u1 %%u0 %%u5\n%%r = OpAtomic%s", cases[i].atomic);
        const Witness *witness = fragment_sample(&arena, (Fragment){body}, 1);
        assert_int_equal(final_word(witness, 0, 8), cases[i].after);
        assert_int_equal(final_word(witness, 0, 12), 5);
        arena_free(&arena);
    }
}

static void variable_pointers_keep_their_place(void **state) {
    (void)state;
    Arena arena = {0};
    Fragment fragment = {"%t = OpULessThan %bool %a %b\n%p = OpSelect %Cell %t %pa %pb\n"
                         "%q = OpPtrAccessChain %Cell %p %u1\n%r = OpLoad %uint %q",
                         "OpDecorate %Cell ArrayStride 4"};
    for (uint64_t seed = 0; seed < 16; seed++) {
        const Witness *witness = fragment_sample(&arena, fragment, seed);
        bool first = initial_word(witness, 0, 0) < initial_word(witness, 0, 4);
        assert_int_equal(final_word(witness, 0, 12), initial_word(witness, 0, first ? 4 : 8));
    }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers),
        cmocka_unit_test(floats),
        cmocka_unit_test(composites),
        cmocka_unit_test(undefined_results),
        cmocka_unit_test(vendor_functions),
        cmocka_unit_test(phis_change_together),
        cmocka_unit_test(calls_and_switches),
        cmocka_unit_test(specialization_constants_size_arrays),
        cmocka_unit_test(matrices_follow_their_layout),
        cmocka_unit_test(atomics_update_their_cell),
        cmocka_unit_test(variable_pointers_keep_their_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
