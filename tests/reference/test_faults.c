// Each named fault is caught, with the kind that it promises, on a module that the correct translator gets right.
#include "tests/reference/harness.h"
#include "tests/unit.h"
#include "translator/reference/reference.h"

#define EMULATED "--msl-version 3.0"
#define FENCED "--msl-version 3.2"
#define TEXEL(image, coordinate) "%p = OpImageTexelPointer %texel %" image " %" coordinate " %u0\n"
#define ATOMIC(operation, pointer) "%old = OpAtomic" operation " %uint %" pointer " %u1 %u0 %input\n"
#define EXCHANGE "%old = OpAtomicCompareExchange %uint %a %u1 %u0 %u0 %u5 %input\n"
#define KEEP "OpStore %b %old\n"
#define CALL "%result = OpFunctionCall %uint %callee\n"
#define CALLEE(body) \
    "%callee = OpFunction %uint None %function\n%inside = OpLabel\n" body "OpReturnValue %old\nOpFunctionEnd"
#define INCREMENT(pointer) "%old = OpAtomicIIncrement %uint %" pointer " %u1 %u0\n"
#define WORKGROUP_BARRIER "OpControlBarrier %u2 %u2 %orders_workgroup\n"
#define BUFFER_BARRIER "OpControlBarrier %u2 %u2 %orders_buffers\n"
#define BUFFER_FENCE "OpMemoryBarrier %u2 %orders_buffers\n"
#define KERNEL(members, body) .glsl = "layout(binding = 0) buffer B { " members " };\nvoid main() { " body " }"
#define VERTEX(inputs, position) .glsl = inputs "\nvoid main() { gl_Position = " position "; }", .stage = "vert"
#define SAMPLED(colour)                                                                    \
    .glsl = "layout(binding = 0) uniform sampler2D t;\nlayout(location = 0) in vec2 at;\n" \
            "layout(location = 0) out vec4 colour;\nvoid main() { colour = " colour "; }", \
    .stage = "frag"
#define GROUPED(extension, call)                                                                        \
    .glsl = "#extension GL_KHR_shader_subgroup_" extension " : require\nlayout(local_size_x = 4) in;\n" \
            "layout(binding = 0) buffer B { uint v[4]; };\n"                                            \
            "void main() { uint i = gl_LocalInvocationIndex; v[i] = " call "(v[i]); }"

typedef struct {
    const char *fault;
    Sketch sketch;
} Example;

static const Example examples[] = {
    {"texture-sign", {NULL, TEXEL("plane", "xy") ATOMIC("SMax", "p")}},
    {"pointer-sign", {NULL, ATOMIC("SMin", "a")}},
    {"backing-sign", {EMULATED, TEXEL("plane", "xy") ATOMIC("SMax", "p")}},
    {"result-sign", {NULL, ATOMIC("Or", "a") "%half = OpShiftRightArithmetic %uint %old %u1\nOpStore %b %half"}},
    {"exchange-operands", {NULL, EXCHANGE}},
    {"exchange-result", {NULL, EXCHANGE KEEP}},
    {"decrement-adds", {NULL, "%old = OpAtomicIDecrement %uint %a %u1 %u0"}},
    {"dropped-layer", {NULL, TEXEL("layers", "xyz") INCREMENT("p")}},
    {"unpadded-pitch", {EMULATED, TEXEL("plane", "xy") INCREMENT("p")}},
    {"transposed-address", {EMULATED, TEXEL("plane", "xy") INCREMENT("p")}},
    {"cube-face", {"--msl-version 4.0", TEXEL("cubes", "xyz") INCREMENT("p")}},
    {"unfolded-texel-buffer", {NULL, TEXEL("row", "far") INCREMENT("p")}},
    {"stale-coordinate",
     {NULL, "%at = OpLoad %int2 %position\n" TEXEL("plane", "at") "%next = OpIAdd %int2 %at %xy\n"
                                                                  "OpStore %position %next\n" INCREMENT("p")}},
    {"first-lane", {NULL, "%p = OpAccessChain %cell %buffer %u3 %u2\n" INCREMENT("p")}},
    {"first-descriptor",
     {NULL, "%second = OpAccessChain %plane_pointer %planes %u1\n" TEXEL("second", "xy") INCREMENT("p")}},
    {"array-stride", {NULL, "%p = OpAccessChain %cell %buffer %u4 %u1\n" INCREMENT("p")}},
    {"load-past-atomic", {NULL, "%before = OpLoad %uint %a\n" INCREMENT("a") "OpStore %b %before"}},
    {"read-past-atomic",
     {NULL, "%image = OpLoad %plane_type %plane\n%before = OpImageRead %uint4 %image %xy\n" TEXEL("plane", "xy")
                INCREMENT("p") "%first = OpCompositeExtract %uint %before 0\nOpStore %b %first"}},
    {"store-past-atomic", {NULL, "OpStore %a %u5\n" INCREMENT("a")}},
    {"load-past-barrier", {NULL, "%old = OpLoad %uint %a\n" BUFFER_BARRIER KEEP}},
    {"dropped-barrier", {NULL, "OpStore %shared %input\n" WORKGROUP_BARRIER INCREMENT("shared") KEEP}},
    {"narrowed-barrier", {NULL, "OpStore %a %input\n" BUFFER_BARRIER INCREMENT("a") KEEP}},
    {"split-atomic", {NULL, ATOMIC("IAdd", "a")}},
    {"missing-retry", {NULL, EXCHANGE}},
    {"endless-retry", {NULL, EXCHANGE}},
    {"dropped-guard",
     {"--msl-version 3.1 --msl-check-discarded-frag-stores", "OpDemoteToHelperInvocation\n" INCREMENT("a"),
      .fragment = true}},
    {"dropped-call", {NULL, CALL, CALLEE("%p = OpAccessChain %cell %buffer %u0\n" INCREMENT("p"))}},
    {"dropped-atomic", {NULL, ATOMIC("Xor", "a")}},
    {"repeated-atomic", {NULL, ATOMIC("IAdd", "a") KEEP "OpStore %c %old"}},
    {"floor-as-trunc", {KERNEL("float x;", "x = floor(x);")}},
    {"conversion-sign", {KERNEL("uint n; float x;", "x = float(n);")}},
    {"swapped-halves", {KERNEL("uint n; vec2 x;", "x = unpackHalf2x16(n);")}},
    {"ignored-row-major", {KERNEL("layout(row_major) mat2 m; vec2 x;", "x = m[0];")}},
    {"swapped-product", {KERNEL("mat2 m, n;", "m = m * n;")}},
    {"unpacked-vector", {KERNEL("vec3 v; float w;", "v.x = w;")}},
    {"short-copy",
     {NULL, "%p = OpAccessChain %to_pair %buffer %u4\n%pair = OpCompositeConstruct %spaced %u1 %u2\nOpStore %p %pair",
      .globals = "%to_pair = OpTypePointer StorageBuffer %spaced"}},
    {"dropped-component", {VERTEX("layout(location = 0, component = 1) in float x;", "vec4(x)")}},
    {"vertex-as-instance", {VERTEX("", "vec4(gl_VertexIndex)")}},
    {"dropped-flip", {"--flip-vert-y", VERTEX("layout(location = 0) in vec4 p;", "p")}},
    {"dropped-offset", {SAMPLED("textureOffset(t, at, ivec2(1, 0))")}},
    {"gather-component", {SAMPLED("textureGather(t, at, 1)")}},
    {"height-as-width", {SAMPLED("vec4(textureSize(t, 0), 0, 0)")}},
    {"inclusive-scan", {GROUPED("arithmetic", "subgroupExclusiveAdd")}},
    {"quad-direction", {GROUPED("quad", "subgroupQuadSwapVertical")}},
    {"constant-sign",
     {NULL, "OpStore %a %part", .names = "OpDecorate %bins SpecId 0",
      .globals = "%bins = OpSpecConstant %uint 16\n%part = OpSpecConstantOp %uint ShiftRightArithmetic %bins %u1"}},
    {"dropped-fallthrough", {KERNEL("uint n, p, q;", "switch (n) { case 0: p = 1; case 1: q = 2; }")}},
    {"short-break",
     {NULL, "OpBranch %header\n%header = OpLabel\nOpLoopMerge %end %latch None\nOpBranch %choose\n"
            "%choose = OpLabel\nOpSelectionMerge %joined None\nOpSwitch %input %joined 0 %leave\n"
            "%leave = OpLabel\nOpBranch %end\n%joined = OpLabel\nOpStore %a %u1\nOpBranch %end\n"
            "%latch = OpLabel\nOpBranch %header\n%end = OpLabel"}},
    {"dropped-no-contraction", {KERNEL("float x, y;", "precise float z = x * y + x; x = z;")}},
    {"dropped-volatile", {NULL, "OpStore %a %input", .names = "OpDecorate %buffer Volatile"}},
    {"dropped-coherent", {FENCED, "OpStore %a %input", .names = "OpMemberDecorate %Buffer 0 Coherent"}},
    {"dropped-interlock",
     {NULL, "OpBeginInvocationInterlockEXT\nOpStore %a %input\nOpEndInvocationInterlockEXT", .fragment = true,
      .interlocked = true}},
    {"relaxed-atomic", {FENCED, INCREMENT("a") "%flag = OpAtomicIAdd %uint %b %u1 %orders_buffers %old"}},
    {"fence-as-barrier",
     {FENCED, INCREMENT("a") "%first = OpIEqual %bool %old %u0\nOpSelectionMerge %end None\nOpBranchConditional %first "
                             "%then %end\n%then = OpLabel\n" BUFFER_FENCE KEEP "OpBranch %end\n%end = OpLabel"}},
    {"dropped-texture-fence",
     {NULL, "%image = OpLoad %plane_type %plane\nOpImageWrite %image %xy %input\n%after = OpImageRead %uint4 %image "
            "%xy\n%old = OpCompositeExtract %uint %after 0\n" KEEP}},
    {"shifted-slot", {NULL, INCREMENT("a")}},
    {"layers-as-cube", {NULL, "%image = OpLoad %layers_type %layers\n%texels = OpImageRead %uint4 %image %xyz"}},
    {"dropped-flat",
     {NULL, "%real = OpLoad %float %given\n%old = OpBitcast %uint %real\n" KEEP,
      .names = "OpDecorate %given Location 0\nOpDecorate %given Flat", .fragment = true, .interface = "%given",
      .globals =
          "%float = OpTypeFloat 32\n%to_given = OpTypePointer Input %float\n%given = OpVariable %to_given Input"}},
    {"added-early-tests", {NULL, INCREMENT("a"), .fragment = true}},
    {"shifted-output",
     {NULL, "OpStore %colour %input", .names = "OpDecorate %colour Location 0", .fragment = true,
      .interface = "%colour",
      .globals = "%to_colour = OpTypePointer Output %uint\n%colour = OpVariable %to_colour Output"}},
    {"shifted-constant",
     {NULL, "OpStore %a %bins", .names = "OpDecorate %bins SpecId 0", .globals = "%bins = OpSpecConstant %uint 16"}},
    {"store-result", {NULL, "OpAtomicStore %a %u1 %u0 %input"}},
    {"workgroup-as-device", {NULL, WORKGROUP_BARRIER INCREMENT("shared")}},
    {"lane-address", {NULL, WORKGROUP_BARRIER "%p = OpAccessChain %shared_cell %lanes %u1\n" INCREMENT("p")}},
    {"vector-subscript", {EMULATED, TEXEL("volume", "xyz") INCREMENT("p")}},
    {"signed-coordinate", {NULL, TEXEL("plane", "xy") INCREMENT("p")}},
    {"not-hoisted",
     {NULL,
      "OpSelectionMerge %end None\nOpSwitch %u0 %only\n%only = OpLabel\n" INCREMENT("a") "OpBranch %end\n"
                                                                                         "%end = OpLabel\n" KEEP}},
    {"variable-not-passed", {NULL, WORKGROUP_BARRIER CALL, CALLEE(INCREMENT("shared"))}},
    {"glsl-function", {NULL, ATOMIC("And", "a")}},
    {"nested-texel-pointer", {NULL, CALL, CALLEE(TEXEL("plane", "xy") INCREMENT("p"))}},
};

static const char *kind_found(Arena *arena, const Example *example) {
    const SpirvModule *module = harness_module(arena, &example->sketch);
    Translation translation = harness_translate(arena, module, example->fault);
    if (translation.status != TRANSLATION_DONE)
        return translation.status == TRANSLATION_CRASHED ? "internal-error" : translation.message;
    OracleResult result = harness_judge(arena, module, &translation);
    return result.verdict == VERDICT_DIVERGENT ? result.kind : verdict_word(result.verdict);
}

static void test_fault_is_caught(void **state) {
    const Example *example = *state;
    const ReferenceFault *fault = reference_fault((uint32_t)(example - examples));
    Arena arena = {0};
    assert_string_equal(fault->name, example->fault);
    harness_prove(&arena, &example->sketch);
    assert_string_equal(kind_found(&arena, example), fault->kind);
    arena_free(&arena);
}

static void test_the_key_names_the_cause(void **state) {
    (void)state;
    static const struct {
        Example example;
        const char *key;
    } cases[] = {
        {{"split-atomic", {NULL, "%old = OpAtomicIAdd %uint %a %u1 %u0 %u0"}},
         "lost-atomicity/load-then-store/pointer"},
        {{"unpadded-pitch", {EMULATED, TEXEL("plane", "xy") INCREMENT("p")}},
         "wrong-address/atomic-ignores-padding/backing-buffer"},
        {{"transposed-address", {EMULATED, TEXEL("plane", "xy") INCREMENT("p")}},
         "wrong-address/atomic-swaps-coordinates/backing-buffer"},
        {{"dropped-barrier", {NULL, INCREMENT("a") BUFFER_BARRIER "OpStore %b %u5\n" BUFFER_FENCE}},
         "synchronization/barrier-missing/barrier"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const SpirvModule *module = harness_module(&arena, &cases[i].example.sketch);
        Translation translation = harness_translate(&arena, module, cases[i].example.fault);
        assert_string_equal(harness_judge(&arena, module, &translation).key.text, cases[i].key);
    }
    arena_free(&arena);
}

static void test_every_fault_has_an_example(void **state) {
    (void)state;
    assert_null(reference_fault(COUNT_OF(examples)));
}

static void test_an_unknown_fault_is_refused(void **state) {
    (void)state;
    Error error;
    assert_null(reference_open("no-such-fault", &error));
    assert_non_null(strstr(error.message, "no-such-fault"));
}

int main(void) {
    struct CMUnitTest tests[COUNT_OF(examples) + 3] = {
        cmocka_unit_test(test_every_fault_has_an_example),
        cmocka_unit_test(test_an_unknown_fault_is_refused),
        cmocka_unit_test(test_the_key_names_the_cause),
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        tests[i + 3] =
            (struct CMUnitTest){examples[i].fault, test_fault_is_caught, .initial_state = (void *)&examples[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
