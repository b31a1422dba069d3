// The values of the stand-in's functions, against figures worked out by hand from the MSL specification.
#include "base/text.h"
#include "tests/native/example.h"

static const char *const facts[] = {
    // Halves round to the nearest, and ties to even.
    "as_type<ushort>(half(2049)) == 0x6800 && as_type<ushort>(half(2051)) == 0x6802",
    "as_type<ushort>(half(65519.0)) == 0x7bff && isinf(half(65520.0)) && isnan(half(NAN))",
    "as_type<ushort>(half(-0x1.8p-24)) == 0x8002 && float(as_type<half>(ushort(3))) == 0x1.8p-23",
    "2048.0h + 1 == 2048 && 2048.0h + 1.0 == 2049 && (half2(2048) + 1.0).y == 2048",
    "as_type<uint>(half2(float2(1, -2))) == 0xc0003c00",
    // Matrices are made of columns.
    "all(float2x2(1, 2, 3, 4) * float2(1, 10) == float2(31, 42))",
    "all(float2(1, 10) * float2x2(1, 2, 3, 4) == float2(21, 43))",
    "all((float2x2(1, 2, 3, 4) * float3x2(float2(1, 0), float2(0, 1), float2(1, 1)))[2] == float2(4, 6))",
    "all(transpose(float3x2(1, 2, 3, 4, 5, 6))[1] == float3(2, 4, 6)) && float3x3(2)[1][1] == 2",
    "determinant(float3x3(2, 0, 1, 1, 3, 2, 1, 1, 4)) == 18 && sizeof(float3x3) == 48 && sizeof(half3x3) == 24",
    "round(2.5) == 3 && rint(2.5) == 2 && trunc(-1.5) == -1 && fract(-0.25) == 0.75 && fract(-1e-20) < 1",
    "fmod(-7.0, 4.0) == -3 && pow(-2.0, 3.0) == -8 && isnan(powr(-2.0, 3.0)) && rsqrt(0.25) == 2",
    "exp2(3.0) == 8 && log2(8.0) == 3 && exp10(2.0) == 100 && ldexp(3.0, 2) == 12 && cospi(1.0) == -1",
    "abs(sin(0.5) - 0.4794255) < 1e-6 && abs(atan2(1.0, -1.0) - 2.3561945) < 1e-6",
    "step(1.0, 1.0) == 1 && step(2.0, 1.0) == 0 && smoothstep(0.0, 4.0, 1.0) == 0.15625 && mix(2.0, 6.0, 0.25) == 3",
    "all(cross(float3(1, 2, 3), float3(4, 5, 6)) == float3(-3, 6, -3)) && distance(float2(1), float2(4, 5)) == 5",
    "all(reflect(float2(1, -1), float2(0, 1)) == float2(1, 1)) && normalize(float2(0, -3)).y == -1",
    "all(refract(float2(1, 0), float2(0, 1), 2.0) == 0)",
    "all(refract(float2(0, -1), float2(0, 1), 0.5) == float2(0, -1))",
    "faceforward(float2(1), float2(1), float2(1)).x == -1",
    ("pack_float_to_unorm4x8(float4(0, 0.2, 1, 7)) == 0xffff3300 && pack_float_to_snorm2x16(float2(-3, 1)) == "
     "0x7fff8001"),
    "all(unpack_snorm4x8_to_float(0x7f818000) == float4(0, -1, -1, 1)) && unpack_unorm2x16_to_half(0xffff0000).y == 1",
    ("addsat(uchar(200), uchar(100)) == 255 && subsat(-2147483647, 5) == -2147483647 - 1 && rhadd(~0u, 2u) == "
     "0x80000001"),
    "rotate(0x80000001u, 1u) == 3",
};

// The kernel leaves the number of the first fact that does not hold.
static void the_library_gives_known_values(void **state) {
    Text msl = {*state};
    text_format(&msl, KERNEL ") {\ndata.v[0] = %zu;\n", COUNT_OF(facts));
    for (uint32_t i = COUNT_OF(facts); i-- > 0;)
        text_format(&msl, "if (!(%s)) data.v[0] = %u;\n", facts[i], i);
    text_append(&msl, "}");
    ConfirmCase subject = example_case(*state, (Shader){""}, VERDICT_DIVERGENT, text_string(&msl));
    example_word(*state, &subject, 0, UINT32_MAX, UINT32_MAX, COUNT_OF(facts));
    example_confirm(*state, &subject, 1);
    expect_result(&subject, EXECUTION_CONFIRMED, "byte 0");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_library_gives_known_values)};
    return cmocka_run_group_tests(tests, example_setup, example_teardown);
}
