// Programs that make 42 only if the front end follows the language, and texts that must not bring it down.
#include "tests/msl/trial.h"

#include "base/random.h"
#include "base/text.h"

#define WRAPPER                                                        \
    "template <typename T, size_t N> struct Box { T items[N ? N : 1];" \
    " thread T& operator[](size_t i) thread { return items[i]; }"      \
    " constexpr const constant T& operator[](size_t i) const constant { return items[N - 1 - i]; } };"

// The body leaves 42 in `r`.
static const struct {
    const char *declarations, *body;
} programs[] = {
    {"#define TWICE(x) (x) + (x)\n#define NAME(a, b) a##b\n#define CALL TWICE", "uint xy = 21; r = CALL(NAME(x, y));"},
    {"#define r r\n#if defined(r) && !defined NONE && 2 + 3 * 4 == 14\n#define K 42\n#elif 1\n#define K 0\n#endif",
     "r = K;"},
    {"", "r = 21u << 33;"},
    {"", "bool2 b = not(bool2(true, false)); r = 41 + b.y + b.x + not 7;"},
    {"", "r = (-1 < 1u) ? 0 : 42;"},
    {"", "r = (-1 < 2147483648) + (-84 >> 1) + 83;"},
    {"", "uchar c = 200; r = (c + c) / 10 + 2;"},
    {"", "uchar2 c = uchar2(149); r = (c + c).y;"},
    {"", "r = -7 / 2 + 45 - (7 % 2) + 1;"},
    {"", "r = uint(42.9) + uint(char(256)) + uint(bool(2)) - 1;"},
    {"", "r = as_type<uchar4>(0x2a0100u).z + as_type<uint>(-0.0) - 0x80000000;"},
    {"", "uint4 v = 0; v.wx = uint2(40, 1); v.zy.y = 2; r = v.w + v[1] * v.x + v.b;"},
    {"", "float2x3 m = float2x3(1, 2, 3, 4, 5, 6); r = uint(m.columns[1].z * (m * float2(3, 1)).x);"},
    {"struct S { char c; packed_uint3 p; uint3 v; half3x3 m; };", "r = sizeof(S) - 22;"},
    {"", "uint n = 40; bool b = id.x == id.x || n++; b = id.x != id.x && n++; b = id.x == id.x && n++; r = ++n;"},
    {"", "uint n = 0; id.x == id.x ? (void)(n += 40) : (void)(n = 9); r = (n++, n + 1);"},
    {"", "r = 0; for (uint i = 0; i < 9; i++) { if (i == 2) continue; if (i == 8) break; r += 6; }"},
    {"", "r = 0; switch (int(r) - 1) { default: r = 1; case -1: r += 40; case 3: r += 2; break; case 4: r = 0; }"},
    {"", "r = 42; { uint r = 1; r++; }"},
    {"struct P { uint x; };", "uint x = x; uint2 v = v + 1; P p = p; x = 40; v.y = 1; p.x = 1; r = x + v.y + p.x;"},
    {"", "uint a[2][2] = {1, 2, 39}; thread uint* p = &a[0][0]; r = *p + p[1] + a[1][0] + a[1][1];"},
    {"struct P { uint x; uint y[2]; };", "P a = {40, {2}}; P b = a; a.x = 0; r = b.x + b.y[0] + P{}.x;"},
    {"void f(uint a, thread uint& b, uint c = 2) { a++; b += a + c; }", "uint a = 19; r = 1; f(a, r); r += a;"},
    {"uint f(uint x) { if (x > 1) return 40; for (;;) return 2; }", "r = f(5) + f(0);"},
    {"uint f(int) { return 2; } uint f(uint) { return 40; } uint f(float) { return 0; }", "r = f(1u) + f(short(1));"},
    {"uint f(device uint&) { return 40; } uint f(thread uint&) { return 2; }", "r = f(data.b) + f(r);"},
    {WRAPPER "constant Box<uint, 2> table = Box<uint, 2>({40, 7});",
     "Box<Box<uint, 2>, 3> b; b[2][1] = 2; r = table[1] + b[2][1];"},
    {"template <typename T> uint f(T) { return 1; } template <> uint f(bool) { return 10; }"
     "template <typename T, uint N> uint f(vec<T, N>) { return N * 10; }",
     "r = f(1) + f(1.0) + f(true) + f(id);"},
    {"template <typename T, uint N> uint f(thread T (&a)[N]) { return N; }"
     "template <typename T, uint N, uint M> uint f(thread T (&a)[N][M]) { return N * M; }",
     "int a[2], b[5][8]; r = f(a) + f(b);"},
    {"template <typename T, typename = typename enable_if<is_integral<T>::value>::type> uint f(T) { return 40; }"
     "uint f(half) { return 2; }",
     "r = f(1) + f(1.0);"},
    {"template <uint N, uint M> struct F { static uint get() { return 2 * F<N - 1, M>::get(); } };"
     "template <uint M> struct F<0, M> { static uint get() { return M; } };"
     "template <> struct F<0, 0> { static uint get() { return 2; } };",
     "r = F<3, 5>::get() + F<0, 0>::get();"},
    {"struct W { W(uint a) : x(a + 1) {} W(uint a, uint b) : W(a * b) {} operator uint() const { return x + 1; } uint "
     "x; };",
     "W w{5, 8}; r = w;"},
    {"struct W { W(uint a) thread : x(a) {} W(uint a) threadgroup : x(0) {} uint x; };", "r = W(42).x;"},
    {"enum class E : uint { a = 41, b }; typedef uint3 U; using V = U;", "r = V(uint(E::b)).z;"},
    // A template sees only what was declared before it, unless an argument's type leads to more.
    {"template <typename T> T f(T x) { return max(x, T(42)); } uint max(uint a, uint b) { return 0; }", "r = f(1u);"},
    {"template <typename T> T f(T x) { return min(x, T(42)); } constant uint min = 7;", "r = f(50u);"},
    {"struct S { uint m; }; template <typename T> uint f(T x) { return abs(x); } uint abs(S s) { return s.m; }",
     "r = f(S{42});"},
    {"struct S { uint get() { return k; } static constant constexpr uint k = 42; };", "S s; r = s.get();"},
    {"uint g(uint x); template <typename T> T f(T x) { return g(x); } uint g(uint x) { return x + 1; }", "r = f(41u);"},
    {"uint floor(uint x); template <typename T> T f(T x) { return floor(x); } uint floor(uint x) { return x + 1; }",
     "r = f(41u);"},
    {"using metal::uint; using metal::min;", "r = min(unsigned(42), unsigned{50});"},
    {"struct Zero { template <typename T> operator T() && { return T{}; } };",
     "uint2 v = id.x != id.x ? id.xy : Zero(); r = 42 + v.y;"},
    {"struct S { uint x, y, z; };", "S s = S{.x = 40, .z = 2}; r = s.x + s.y + s.z;"},
    {"uint sum() { return 0; } uint sum(uint a, uint b) { return a + b; }"
     "template <typename... Ts> using Sum = decltype(sum(declval<Ts>()...));"
     "template <typename T, typename... Ts> Sum<Ts...> f(T x, Ts... rest) { return x * sizeof...(Ts) + sum(rest...); }",
     "r = f(10u, 20u, 2) + f(7u);"},
    {"template <typename T> thread T&& pass(thread T& x) { return static_cast<thread T&&>(x); }"
     "uint f(thread uint&& x) { return x; } uint f(const thread uint&) { return 2; }",
     "uint x = 40; r = f(pass(x)) + f(x);"},
    {"", "uint4 v = uint4(20, uint2(1)); r = v.x + v.y + v.z + v.w;"},
    {"auto f(uint x) { if (x) return 40u; return 2u; }", "r = f(1) + f(0);"},
    {"constant uint2 size = uint2(3, 7); enum { a = 2, b = a * size.x };", "uchar c[b * size.y]; r = sizeof(c);"},
    {"", "r = 0; if (r) r = 1; else if (volatile uint x = 42; x == 1) r = 2; else r = x;"},
    {"", "r = uint3(uint4(1, 2, 42, 3)).z;"},
    {"", "r = uint(fmax3(1.0, 42.0, 2.0));"},
    {"uint f(thread uint& i) { i = 1; return 21; }",
     "uint a[2] = {0, 0}, i = 0; a[i] = f(i); i = 0; a[i] += f(i); r = a[1];"},
    {"uint f(const thread uint& a, thread packed_uint2& v) { v[0] = 0; return a; }",
     "packed_uint2 v = uint2(42); r = f(v[0], v);"},
    {"template <typename T> uint f(T) { return 2; } uint f(const thread uint&) { return 20; }",
     "r = 1; r = f(r) + f(1u) + f(1);"},
    {"enum E : uint { a }; uint f(uint) { return 40; } uint f(int) { return 1; } uint operator+(E, E) { return 2; }",
     "r = f(a) + (a + a);"},
    {"struct S { uint operator*() { return 30; } uint operator&() { return 10; } uint operator,(uint x) { return 2; } "
     "};",
     "S s; r = *s + &s + (s, 1u);"},
    {"struct S { S() : x(0) {} S(const thread S& o) : x(o.x + 21) {} uint x; }; uint f(S s) { return s.x; }",
     "S a; S b = a; r = f(b);"},
    {"struct S { S() = default; S(const thread S& o) : x(0) {} uint x; }; struct T { S s; };",
     "T a, b; a.s.x = 42; b = a; r = b.s.x;"},
    {"", "r = 42; { uint(r); r = 1; }"},
    {"", "uint(x) = 40; uint(y)[2] = {1, 2}; r = x + y[1];"},
    {"", "bool b = true; b++; ++b; r = 41 + b;"},
    {"uint rotate(uint2 v, float a) { return v.x; }", "uint filter = 42; r = rotate(uint2(filter), 1.0);"},
    {"uint spvTextureCast(uint x) { return x + 41; }", "r = spvTextureCast(1);"},
};

static Trial trial_of(Arena *arena, size_t index, const char *stored) {
    return trial_kernel(arena, programs[index].declarations,
                        arena_format(arena, "uint r; %s data.a = %s;", programs[index].body, stored));
}

static void programs_make_their_value(void **state) {
    (void)state;
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        trial_expect(&arena, trial_of(&arena, i, "r"), VERDICT_EQUIVALENT);
        trial_expect(&arena, trial_of(&arena, i, "r + 1"), VERDICT_DIVERGENT);
        arena_reset(&arena);
    }
    arena_free(&arena);
}

static void undefined_values_diverge(void **state) {
    (void)state;
    static const char *const bodies[] = {
        "uint x = 42; { uint x = x; data.a = x; }",
        "uint2 v = v; v.x = 42; data.a = v.y;",
        "data.a = 42 + 0 * (1 / data.b);",
        "uint x[2] = {42, 42}; data.a = x[data.b % 3];",
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        trial_expect(&arena, trial_kernel(&arena, "", bodies[i]), VERDICT_DIVERGENT);
    arena_free(&arena);
}

static void an_array_of_one_before_tail_padding_has_any_length(void **state) {
    (void)state;
    static const struct {
        const char *member;
        Verdict verdict;
    } tails[] = {{"char _m4_pad[12];", VERDICT_EQUIVALENT}, {"char bytes[12];", VERDICT_DIVERGENT}};
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(tails); i++) {
        const char *padded =
            arena_format(&arena, "struct Padded { uint4 head[2]; uint cells[1]; %s };", tails[i].member);
        Trial trial = trial_kernel(&arena, padded, "((device Padded&)data).cells[42] = 42;");
        trial.module = arena_format(
            &arena, "%.*s%s", (int)(strstr(trial.module, "%main = OpFunction") - trial.module), trial.module,
            "%three = OpConstant %uint 3\n%main = OpFunction %void None %function\n%entry = OpLabel\n"
            "%cell = OpAccessChain %to_uint %data %three %answer\nOpStore %cell %answer\nOpReturn\nOpFunctionEnd\n");
        trial_expect(&arena, trial, tails[i].verdict);
    }
    arena_free(&arena);
}

static void notes_follow_the_text(void **state) {
    (void)state;
    static const struct {
        const char *name, *with, *without;
    } notes[] = {
        {"signed-overflow", "int(data.b) + 1;", "data.b + 1;"},
        {"atomic-pointer-cast", "(device atomic_uint*)&data.b;", "(device int*)&data.b;"},
        {"texture-cast", "reinterpret_cast<thread texture2d<int>&>(image);", "(thread decltype(image)&)image;"},
        {"missing-texture-fence", "if (false) { image.write(1, id.xy); image.atomic_load(id.xy); }",
         "if (false) { image.write(1, id.xy); image.fence(); image.atomic_load(id.xy); }"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(notes); i++) {
        for (int shows = 0; shows < 2; shows++) {
            const char *body = arena_format(&arena, "data.a = 42; %s", shows ? notes[i].with : notes[i].without);
            OracleResult result = trial_expect(&arena, trial_kernel(&arena, "", body), VERDICT_EQUIVALENT);
            assert_int_equal(trial_has_note(&result, notes[i].name), shows);
        }
    }
    arena_free(&arena);
}

static const char *repeat(Arena *arena, const char *piece, uint32_t count) {
    Text text = {arena};
    while (count--)
        text_append(&text, piece);
    return text_string(&text);
}

// Each level is made of two of the one before.
static const char *doubling(Arena *arena, const char *first, bool is_macro) {
    Text text = {arena};
    text_append(&text, first);
    for (int i = 1; i <= 40; i++)
        text_format(&text, is_macro ? "#define f%d() f%d();f%d()\n" : "void f%d() { f%d(); f%d(); }\n", i, i - 1,
                    i - 1);
    return text_string(&text);
}

static void limits_end_as_unknown(void **state) {
    (void)state;
    Arena arena = {0};
    const char *const texts[][2] = {
        {"", repeat(&arena, "(", 100000)},
        {"", repeat(&arena, "{", 2000)},
        {"", repeat(&arena, "-!", 50000)},
        {"", repeat(&arena, "data.a = ", 50000)},
        {"", "uint huge[1000][1000];"},
        {doubling(&arena, "#define f0()\n", true), "f40();"},
        {doubling(&arena, "void f0() {}\n", false), "f40();"},
        {"template <uint N> uint f() { return f<N + 1>(); }", "f<0>();"},
        {"template <typename T> struct S { S<S<T>> inner; };", "S<int> s;"},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char *body =
            arena_format(&arena, "%s%s", texts[i][1], repeat(&arena, "}", texts[i][1][0] == '{' ? 2000 : 0));
        OracleResult result = trial_expect(&arena, trial_kernel(&arena, texts[i][0], body), VERDICT_UNKNOWN);
        assert_true(strstr(result.message, "limit") || strstr(result.message, "more than"));
    }
    arena_free(&arena);
}

// Replaces a short stretch of the text with a stretch of another.
static const char *splice(Arena *arena, Random *random, const char *text, const char *donor) {
    size_t length = strlen(text), start = random_below(random, length), cut = random_below(random, 6);
    return arena_format(arena, "%.*s%.*s%s", (int)start, text, (int)random_below(random, 12),
                        donor + random_below(random, strlen(donor)), start + cut < length ? text + start + cut : "");
}

static void damaged_texts_get_a_verdict(void **state) {
    (void)state;
    Arena arena = {0};
    Random random = {1};
    for (uint32_t round = 0; round < 4000; round++) {
        Trial trial = trial_of(&arena, round % COUNT_OF(programs), "r");
        trial.msl =
            splice(&arena, &random, trial.msl, trial_of(&arena, random_below(&random, COUNT_OF(programs)), "r").msl);
        OracleResult result = trial_judge(&arena, trial);
        if (result.verdict == VERDICT_ILL_FORMED)
            assert_true(result.line && result.column);
        if (result.message && strstr(result.message, "a fault in mslfuzz"))
            fail_msg("%s\n%s", result.message, trial.msl);
        arena_reset(&arena);
    }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(programs_make_their_value),
        cmocka_unit_test(undefined_values_diverge),
        cmocka_unit_test(notes_follow_the_text),
        cmocka_unit_test(limits_end_as_unknown),
        cmocka_unit_test(damaged_texts_get_a_verdict),
        cmocka_unit_test(an_array_of_one_before_tail_padding_has_any_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
