// Which of clang's errors confirm an ill-formed verdict. All the programs of a test share one compilation, so these
// also show that one's errors are not charged to another.
#include "tests/native/example.h"

typedef struct {
    const char *body;
    const char *message;
    uint32_t version; // 0 for 3.1
} Row;

#define CELL "(device atomic_uint*)&data.v[0]"

static void expect_rows(Arena *arena, const Row *rows, uint32_t count, const char *rule, Execution execution) {
    ConfirmCase *cases = arena_array(arena, ConfirmCase, count);
    for (uint32_t i = 0; i < count; i++) {
        cases[i] =
            example_case(arena, (Shader){""}, VERDICT_ILL_FORMED,
                         arena_format(arena,
                                      METAL_PRELUDE "void takeDevice(device uint& word) {}\n"
                                                    "kernel void main0(device Data& data [[buffer(0)]]" TEXTURE_2D
                                                    ", texture2d<float> colour [[texture(1)]]) {\n%s\n}",
                                      rows[i].body));
        example_result(&cases[i])->kind = rule;
        if (rows[i].version)
            ((Target *)cases[i].request.target)->version.value = rows[i].version;
    }
    example_confirm(arena, cases, count);
    for (uint32_t i = 0; i < count; i++)
        expect_result(&cases[i], execution, rows[i].message);
}

static void rules_of_metal_are_seen(void **state) {
    static const Row rows[] = {
        {"uint2 a = int2(1);", "line 6: no viable conversion"},
        {"uint a = uint2(1);", "no viable conversion"},
        {"uint3 a = uint3(1, 2);", "a value for each lane"},
        {"uint3 a = uint3(1, 2);", "a value for each lane"},
        {"uint a = uint2(1).z;", "no such lane"},
        {"uint2 a; thread uint* lane = &a.y;", "address of property"},
        {"uint a = as_type<uint>(uint2(1));", "one size"},
        {"data.v[0] = _12;", "undeclared identifier '_12'"},
        {"missing.x = 1;", "undeclared identifier 'missing'"},
        {"atomicAdd(data.v[0], 1u);", "undeclared identifier 'atomicAdd'"},
        {"data.missing = 1;", "no member named 'missing' in 'Data'"},
        {"uint a; uint a;", "redefinition of 'a'"},
        {"takeDevice();", "no matching function"},
        {"data.v[0] = (1;", "expected ')'"},
        {"uint a = atomic_store_explicit(" CELL ", 1u, memory_order_relaxed);", "'void'"},
        {"atomic_load_explicit(&data.v[0], memory_order_relaxed);", "no matching function"},
        {"atomic_load_explicit(" CELL ", memory_order_acquire);", "only memory_order_relaxed"},
        {"atomic_fetch_max_explicit((device atomic_float*)&data.v[0], 1.0, memory_order_relaxed);", "this type"},
        {"atomic_fetch_add_explicit((device atomic_float*)&data.v[0], 1.0, memory_order_relaxed);", "MSL 3.0", 20400},
        {"image.atomic_fetch_add(uint2(0), 1u);", "MSL 3.1", 30000},
        {"image.atomic_fetch_add(int2(0), 1u);", "no viable conversion"},
        {"image.atomic_fetch_add(uint2(0), 0u, 1u);", "too many arguments"},
        {"image.atomic_fetch_add(1u, 1u);", "ambiguous"},
        {"image.atomic_store(uint2(0), 1u);", "no viable conversion"},
        {"colour.atomic_load(uint2(0));", "only int and uint"},
        {"colour.write(float4(0), uint2(0));", "needs access::write"},
        {"threadgroup uint a; atomic_load_explicit((device atomic_uint*)&a, memory_order_relaxed);", "address spaces"},
        {"threadgroup uint a; takeDevice(a);", "no matching function"},
        {"uint a; device uint* pointer = &a;", "'device uint *"},
    };
    expect_rows(*state, rows, COUNT_OF(rows), "any-rule", EXECUTION_CONFIRMED);
}

static void gaps_in_the_stand_in_count_for_nothing(void **state) {
    static const Row rows[] = {
        {"data.v[0] = mul24(data.v[0], 2u);", "may be lacking"},
        {"simdgroup_float8x8 a;", "may be lacking"},
        {"float a = M_LOG2E_F;", "may be lacking"},
        {"colour.sparse_sample(sampler(), float2(0));", "may be lacking"},
        {"uint a = min(1u, 2);", "may be lacking"},
        {"uint a [[unknown(0]];", "may not see"},
        {"bfloat a; _12 = a;", "may be lacking"},
        {"#include \"other.h\"", "not Metal's"},
    };
    expect_rows(*state, rows, COUNT_OF(rows), "syntax", EXECUTION_NOT_RUN);
}

static void right_forms_are_accepted(void **state) {
    static const Row rows[] = {
        {"uint4 a = 1; a.zx = uint2(int2(1) << uint2(2)); a.y += 1; a = uint4(a.xy, 1, 2.5) * 3;", "accepts"},
        {"packed_uint3 a = uint3(1); uint3 b = a + a; bool c = any(min(b, b) != a) && all(b.xy < 2);", "accepts"},
        {"threadgroup uint a[2]; atomic_load_explicit((threadgroup atomic_uint*)&a[1], memory_order_relaxed);",
         "accepts"},
        {"atomic_load_explicit((coherent(device) volatile device atomic_uint*)&data.v[0], memory_order_acquire);",
         "accepts", 40100},
        {"struct Pair { thread int& at() thread; device int& at() device; const constant int& at() const constant; };",
         "accepts"},
        {"struct S { uint e; const constant uint& at() const constant { return e; }"
         " const device uint& at() const device { return e; } const threadgroup uint& at() const threadgroup { return "
         "e; } };"
         "const device S& s = *(const device S*)&data; (device atomic_uint*)&s.at();",
         "accepts"},
        {"half3 a = half3(1.0h) * 2.0; half b = -a.x + 1; b *= a.y; float3 c = float3(a) * b + (b * 2.0);", "accepts"},
        {"float2 a = float2(1) * transpose(float2x2(1, 2, 3, 4)) * 2; a = float3x2(1) * float3(a, M_PI_F);", "accepts"},
        {"takeDevice(data.v[1]); float a = min(1.5, colour.read(ushort2(0)).r);", "accepts"},
    };
    expect_rows(*state, rows, COUNT_OF(rows), "syntax", EXECUTION_CONTRADICTED);
    expect_rows(*state, rows, 1, "a-rule-that-clang-lacks", EXECUTION_NOT_RUN);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_of_metal_are_seen),
        cmocka_unit_test(gaps_in_the_stand_in_count_for_nothing),
        cmocka_unit_test(right_forms_are_accepted),
    };
    return cmocka_run_group_tests(tests, example_setup, example_teardown);
}
