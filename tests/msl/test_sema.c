// Sema alone, with no module: any stage, the library's tables, and what a version or a platform lacks.
#include "frontend/msl/library/library.h"
#include "frontend/msl/msl.h"
#include "tests/unit.h"

#define METAL "#include <metal_stdlib>\nusing namespace metal;\n"

// The fault key, or else the verdict's word; "" if nothing is wrong.
static const char *check(Arena *arena, const char *text, uint32_t version, bool ios) {
    OracleResult *result = arena_new(arena, OracleResult);
    Diagnostics diagnostics = {arena, result};
    if (setjmp(diagnostics.jump))
        return result->verdict == VERDICT_ILL_FORMED ? result->key.text + strlen("ill-formed/")
                                                     : verdict_word(result->verdict);
    msl_check(&diagnostics, text, &(Target){{version, BASIS_STATED}, ios});
    return "";
}

static void any_stage_is_checked(void **state) {
    (void)state;
    // Each text has `wrong` and then `right` between its halves.
    static const struct {
        const char *before, *after, *wrong, *right, *key, *otherwise;
    } shaders[] = {
        {METAL "struct P { float4 at [[attribute(0)]]; }; struct In { patch_control_point<P> points; };"
               "[[patch(triangle, 3)]] vertex float4 f(In in [[stage_in]], float3 t [[position_in_patch]]) {"
               "float4 first = in.points[0].at; float2 uv = ",
         "; return first; }", "t", "t.xy", "conversion/vector to vector in initializer", ""},
        {METAL "struct V { float4 at [[position]]; }; using M = mesh<V, void, 3, 1, topology::triangle>;"
               "[[mesh]] void f(M out, uint i [[thread_index_in_threadgroup]]) { out.set_index(i, i); V v; v.",
         " = 0; }", "position", "at", "no-member/struct", ""},
        {METAL "fragment float4 f(texture2d<float> t [[texture(0)]], sampler s [[sampler(0)]]) { return t.sample(s, ",
         "); }", "float3(0)", "float2(0)", "conversion/vector to vector in argument", ""},
        {METAL "uint g(uint n) { return n ? g(n - 1) : 0; } kernel void f(device uint* p [[buffer(0)]]) { *p = g(",
         "); }", "p", "*p", "conversion/pointer to scalar in argument", ""},
        {METAL "struct Out { float4 a [[color(0) index(0)]]; }; fragment Out f() { return {", "}; }", "float3(0)",
         "float4(0)", "conversion/vector to vector in braced list", ""},
        {"kernel void f(device float* p [[buffer(0)]]) { *p = ", "floor(*p); }", "", "metal::", "undeclared/function",
         ""},
        {"", "kernel void f(texture2d<float> t [[texture(0)]]) {}", "", "using metal::texture2d;", "undeclared/type",
         ""},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(shaders); i++) {
        const char *wrong = arena_format(&arena, "%s%s%s", shaders[i].before, shaders[i].wrong, shaders[i].after);
        const char *right = arena_format(&arena, "%s%s%s", shaders[i].before, shaders[i].right, shaders[i].after);
        assert_string_equal(check(&arena, wrong, 30100, false), shaders[i].key);
        assert_string_equal(check(&arena, right, 30100, false), shaders[i].otherwise);
    }
    arena_free(&arena);
}

static void only_the_library_decides_about_an_undeclared_name(void **state) {
    (void)state;
    static const char *const absent[] = {"spvHelper", "naga_helper", "tint_div", "SOME_MACRO"};
    static const char *const present[] = {"get_num_samples", "numeric_limits", "pack_half_to_unorm2x16",
                                          "simd_shuffle_and_fill_up"};
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(absent); i++) {
        const char *text = arena_format(&arena, METAL "void f() { %s(1); }", absent[i]);
        assert_true(text_starts_with(check(&arena, text, 30100, false), "undeclared/"));
        text = arena_format(&arena, METAL "void f() { %s(1); }", present[i]);
        assert_string_equal(check(&arena, text, 30100, false), "unsupported");
    }
    assert_string_equal(check(&arena, METAL "void f() { next_function(); }", METAL_NEWEST_VERSION + 100, false),
                        "unsupported");
    arena_free(&arena);
}

static void a_platform_may_lack_a_function(void **state) {
    (void)state;
    static const char text[] = METAL "uint f(uint x) { return simd_shuffle(x, 1); }";
    Arena arena = {0};
    assert_string_equal(check(&arena, text, 20000, false), "");
    assert_string_equal(check(&arena, text, 20000, true), "version/simd_shuffle");
    assert_string_equal(check(&arena, text, 20200, true), "");
    assert_string_equal(check(&arena, METAL "void f() { simd_sum(1); }", 20200, true), "version/simd_sum");
    assert_string_equal(check(&arena, METAL "void f() { quad_sum(1); }", 20200, true), "");
    assert_string_equal(check(&arena, METAL "void f() { quad_sum(1); }", 20000, false), "version/quad_sum");
    arena_free(&arena);
}

static void every_function_of_the_table_is_found(void **state) {
    (void)state;
    size_t count;
    const MetalFunction *functions = metal_functions(&count);
    for (size_t i = 0; i < count; i++)
        assert_ptr_equal(metal_find(functions[i].name).function, &functions[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_stage_is_checked),
        cmocka_unit_test(only_the_library_decides_about_an_undeclared_name),
        cmocka_unit_test(a_platform_may_lack_a_function),
        cmocka_unit_test(every_function_of_the_table_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
