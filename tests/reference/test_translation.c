// The correct translator: its lowerings, its control flow, its names, what it declines, and generated modules.
#include "base/text.h"
#include "fuzzers/mutate/mutate.h"
#include "tests/reference/harness.h"
#include "tests/unit.h"

static int open_arena(void **state) {
    *state = test_calloc(1, sizeof(Arena));
    return 0;
}

static int close_arena(void **state) {
    arena_free(*state);
    test_free(*state);
    return 0;
}

static void assert_holds(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("no \"%s\" in:\n%s", part, text);
}

static void test_three_lowerings_of_an_image_atomic(void **state) {
    static const char format[] = "%%p = OpImageTexelPointer %%texel %%plane %%xy %%u0\n"
                                 "%%old = OpAtomic%s %%uint %%p %%u1 %%u0 %%input";
    const char *names = "OpName %plane \"picture\"";
    const char *opposite = arena_format(*state, format, "SMax");
    const char *emulated = harness_prove(*state, &(Sketch){"--msl-version 2.3", opposite, .names = names});
    assert_holds(emulated, "(device atomic_int*)&picture_atomic[");
    assert_holds(emulated, "[[function_constant(65535)]]");
    assert_holds(harness_prove(*state, &(Sketch){NULL, opposite, .names = names}),
                 "texture_as<texture2d<int, access::read_write>>(picture).atomic_fetch_max(");
    assert_holds(harness_prove(*state, &(Sketch){NULL, arena_format(*state, format, "UMax"), .names = names}),
                 "= picture.atomic_fetch_max(");
}

// A switch in a loop: its rounds take the default, fall through, continue the loop, leave the switch and leave the
// loop.
static void test_exits_from_a_switch_in_a_loop(void **state) {
    harness_prove(*state, &(Sketch){NULL, "OpBranch %header\n"
                                          "%header = OpLabel\n"
                                          "%round = OpPhi %uint %u0 %start %next %latch\n"
                                          "OpLoopMerge %end %latch None\n"
                                          "OpBranch %choose\n"
                                          "%choose = OpLabel\n"
                                          "%old = OpAtomicIIncrement %uint %a %u1 %u0\n"
                                          "OpSelectionMerge %joined None\n"
                                          "OpSwitch %round %second 1 %first 2 %skip 3 %joined 4 %leave\n"
                                          "%leave = OpLabel\nOpBranch %end\n"
                                          "%skip = OpLabel\nOpBranch %latch\n"
                                          "%first = OpLabel\n"
                                          "OpAtomicStore %b %u1 %u0 %round\n"
                                          "OpBranch %second\n"
                                          "%second = OpLabel\n"
                                          "%way = OpPhi %uint %u4 %choose %u5 %first\n"
                                          "%ored = OpAtomicOr %uint %b %u1 %u0 %way\n"
                                          "OpBranch %joined\n"
                                          "%joined = OpLabel\n"
                                          "%xored = OpAtomicXor %uint %b %u1 %u0 %input\n"
                                          "OpBranch %latch\n"
                                          "%latch = OpLabel\n"
                                          "%next = OpIAdd %uint %round %u1\n"
                                          "%again = OpULessThan %bool %round %u5\n"
                                          "OpBranchConditional %again %header %end\n"
                                          "%end = OpLabel\n"
                                          "OpStore %c %round"});
}

static void test_phis_that_swap(void **state) {
    harness_prove(*state, &(Sketch){NULL, "OpBranch %loop\n"
                                          "%loop = OpLabel\n"
                                          "%x = OpPhi %uint %input %start %y %loop\n"
                                          "%y = OpPhi %uint %u5 %start %x %loop\n"
                                          "%round = OpPhi %uint %u0 %start %next %loop\n"
                                          "%old = OpAtomicIAdd %uint %a %u1 %u0 %y\n"
                                          "%next = OpIAdd %uint %round %u1\n"
                                          "%again = OpULessThan %bool %next %u3\n"
                                          "OpLoopMerge %end %loop None\n"
                                          "OpBranchConditional %again %loop %end\n"
                                          "%end = OpLabel\n"
                                          "OpStore %b %x"});
}

static void test_a_pointer_to_a_runtime_array(void **state) {
    harness_prove(
        *state,
        &(Sketch){NULL, "%array = OpAccessChain %tail_pointer %buffer %u6\n%call = OpFunctionCall %void %callee %array",
                  "%callee = OpFunction %void None %tail_user\n%given = OpFunctionParameter %tail_pointer\n"
                  "%inside = OpLabel\n%p = OpAccessChain %cell %given %u3\n"
                  "%old = OpAtomicIIncrement %uint %p %u1 %u0\nOpReturn\nOpFunctionEnd"});
}

static void test_a_kill_in_a_callee_ends_the_caller(void **state) {
    assert_holds(harness_prove(*state, &(Sketch){"--msl-version 3.1 --msl-check-discarded-frag-stores",
                                                 "%call = OpFunctionCall %void %callee\nOpStore %a %u1",
                                                 "%callee = OpFunction %void None %procedure\n%inside = OpLabel\n"
                                                 "OpKill\nOpFunctionEnd",
                                                 .fragment = true}),
                 "if (_killed)");
}

static void test_unsafe_names_are_not_used(void **state) {
    static const char *const names[] = {
        "kernel", "uint2",  "min",       "row_pitch", "picture", "picture_atomic",
        "_seen1", "M_PI_F", "two words", "",          "as_type", "memory_order_relaxed"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Sketch sketch = {"--msl-version 3.0", "%p = OpImageTexelPointer %texel %plane %xy %u0\n"
                                              "%old = OpAtomicCompareExchange %uint %p %u1 %u0 %u0 %u5 %input"};
        sketch.names = arena_format(*state,
                                    "OpName %%buffer \"%1$s\"\nOpName %%plane \"picture\"\nOpName %%Buffer \"%1$s\"\n"
                                    "OpMemberName %%Buffer 0 \"%1$s\"\nOpMemberName %%Buffer 2 \"%1$s\"",
                                    names[i]);
        harness_prove(*state, &sketch);
    }
}

// Only a depth format can be compared with, and its texels are (D, 0, 0, 1).
static void test_a_fetch_from_an_image_that_is_compared_with(void **state) {
    const SpirvModule *module =
        harness_module(*state, &(Sketch){.stage = "frag",
                                         .glsl = "layout(binding = 0) uniform texture2D t;\n"
                                                 "layout(binding = 1) uniform samplerShadow s;\n"
                                                 "layout(binding = 2) uniform sampler plain;\n"
                                                 "layout(location = 0) out vec4 c[2];\n"
                                                 "void main() { c[0] = texelFetch(sampler2D(t, plain), ivec2(0), 0);\n"
                                                 "c[1].x = texture(sampler2DShadow(t, s), vec3(0.5)); }"});
    Translation translation = harness_translate(*state, module, NULL);
    assert_false(verdict_is_finding(harness_judge(*state, module, &translation).verdict));
    char *alpha = strstr(translation.msl, "0.0f, 0.0f, 1.0f)");
    assert_non_null(alpha);
    alpha[strlen("0.0f, 0.0f, ")] = '0';
    assert_int_equal(harness_judge(*state, module, &translation).verdict, VERDICT_DIVERGENT);
}

static const char *refusal(Arena *arena, const char *options, const char *body) {
    Translation translation = harness_translate(arena, harness_module(arena, &(Sketch){options, body}), NULL);
    assert_int_equal(translation.status, TRANSLATION_DECLINED);
    return translation.message;
}

static void test_it_says_what_it_declines(void **state) {
#define LONG_CELL "%p = OpAccessChain %long_cell %buffer %u5\n"
    assert_holds(refusal(*state, NULL, LONG_CELL "%old = OpAtomicIAdd %ulong %p %u1 %u0 %l1"), "64-bit");
    assert_holds(refusal(*state, NULL, LONG_CELL "%old = OpAtomicUMax %ulong %p %u1 %u0 %l1\nOpStore %p %old"),
                 "no result");
    assert_holds(
        refusal(*state, NULL, "%p = OpImageTexelPointer %texel %cubes %xyz %u0\n%old = OpAtomicLoad %uint %p %u1 %u0"),
        "cube textures before MSL 4.0");
}

static void test_deep_nesting_is_declined(void **state) {
    enum { DEPTH = 1000 };
    Text body = {*state};
    text_append(&body, "%p0 = OpAccessChain %cell %a\n");
    for (int i = 1; i <= DEPTH; i++)
        text_format(&body, "%%p%d = OpAccessChain %%cell %%p%d\n", i, i - 1);
    text_format(&body, "OpStore %%p%d %%input", DEPTH);
    assert_holds(refusal(*state, NULL, text_string(&body)), "nests");
}

static void test_generated_modules_are_proved_at_every_version(void **state) {
    enum { MODULES = 30 };
    static const uint32_t versions[] = {20000, 20100, 20200, 20300, 20400, 30000, 30100, 30200, 40000};
    for (size_t v = 0; v < COUNT_OF(versions); v++) {
        MutateSettings settings = {0};
        assert_true(mutate_scope_parse(NULL, "tessellation,mesh,rays,barycentric", &settings.scope, NULL));
        options_set(&settings.fixed, OPTION_VERSION, versions[v]);
        uint32_t translated = 0;
        uint32_t proved = 0;
        for (uint64_t seed = v * MODULES; seed < (v + 1) * MODULES; seed++) {
            arena_reset(*state);
            const SpirvModule *module = mutate_generate(*state, seed, 90, &settings);
            Translation translation = harness_translate(*state, module, NULL);
            if (translation.status != TRANSLATION_DONE) {
                assert_int_equal(translation.status, TRANSLATION_DECLINED);
                if (!strstr(translation.message, "lacks the option") && !strstr(translation.message, "its whole set"))
                    assert_holds(translation.message, "Metal ");
                continue;
            }
            OracleResult result = harness_judge(*state, module, &translation);
            if (verdict_is_finding(result.verdict))
                fail_msg("seed %d: %s\n%s", (int)seed, result.message, translation.msl);
            translated++;
            proved += verdict_exit_status(result.verdict) == 0;
        }
        assert_in_range(translated, MODULES / 2, MODULES);
        assert_in_range(proved, translated * 8 / 10, translated);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_three_lowerings_of_an_image_atomic),
        cmocka_unit_test(test_exits_from_a_switch_in_a_loop),
        cmocka_unit_test(test_phis_that_swap),
        cmocka_unit_test(test_a_pointer_to_a_runtime_array),
        cmocka_unit_test(test_a_kill_in_a_callee_ends_the_caller),
        cmocka_unit_test(test_unsafe_names_are_not_used),
        cmocka_unit_test(test_a_fetch_from_an_image_that_is_compared_with),
        cmocka_unit_test(test_it_says_what_it_declines),
        cmocka_unit_test(test_deep_nesting_is_declined),
        cmocka_unit_test(test_generated_modules_are_proved_at_every_version),
    };
    return cmocka_run_group_tests(tests, open_arena, close_arena);
}
