// Each rule of the language fires, with its key, and a near miss does not.
#include "tests/msl/trial.h"

#define RELAXED ", memory_order_relaxed)"
#define CELL "(device atomic_uint*)&data.b"
#define SAMPLING(call) "void f(texture2d<float> t, sampler s, component c) { " call "; }"

// The `@` in the declarations or in the body becomes `wrong`, and then `right`.
typedef struct {
    const char *key, *declarations, *body, *wrong, *right;
    uint32_t version;
} Rule;

static const Rule rules[] = {
    {"syntax/stray suffix of a backing buffer", "", "uint x = data.cells[1]@;", "_atomic", ""},
    {"syntax/missing operand or bracket", "", "uint x = (1 + @);", "", "2"},
    {"jump/continue", "template <typename T> T f(T x) { @ x; }", "", "continue", "return"},
    {"constructor/too few lanes", "template <typename T> T f(T x) { if (x) return x + float3(@).x; }", "", "1, 2", "1"},
    {"undeclared/function", "template <typename T> T f(T x, uint n) { return later(x) + @(n); }", "", "later", "abs"},
    {"conversion/vector to vector in return", "template <int N> struct S { int2 f(uint2 v) { return @; } };", "", "v",
     "v.x + N"},
    {"read-only/thread", "template <typename T> void f(T x) { for (@ i = 0; i < x;) i = 1; }", "", "const int", "T"},
    {"undeclared/temporary", "template <typename T> struct S { T m; T get() { return @; } };", "S<uint> s;", "_13",
     "m"},
    {"syntax/missing operand or bracket", "template <typename T> T f(T x) { T y = x @; return y.any_member; }", "", "+",
     ""},
    {"reference/lvalue", "", "uint x = 1; thread uint&& y = @;", "x", "static_cast<thread uint&&>(x)"},
    {"reference/rvalue", "thread uint&& f(thread uint& x) { return (thread uint&&)x; }",
     "uint x = 1; @ thread uint& y = f(x);", "", "const"},
    {"syntax/keyword as a name", "", "uint @ = 1;", "kernel", "kernel0"},
    {"syntax/keyword as a name", "void f(device Data& @) {}", "", "new", "ray_data", 20200},
    {"conversion/texture of another access", "void f(texture2d<uint@> t) {}", "f(image);", "", ", access::read_write"},
    {"conversion/pointer drops volatile", "", "@ device uint* p = (volatile device uint*)&data.b;", "", "volatile"},
    {"syntax/stray name", "void f(device Data& @ d) {}", "uint restrict = 1;", "restricted", "restrict"},
    {"array-size/negative", "struct S { uint x; char padding[@]; }; static_assert(sizeof(S) == 4, \"\");", "", "-1",
     "0"},
    {"cast/texture to texture", "", "auto t = static_cast<texture2d<@, access::read_write>>(image);", "int", "uint"},
    {"not-a-type/double", "", "@ x = 1;", "double", "float"},
    {"not-a-type/long long", "", "long @ x = 1;", "long", ""},
    {"syntax/stray character", "", "(thread int*)&id@;", "`0u", ""},
    {"address-of/pointer value", "", "device uint* p = &data.b; (device atomic_uint*)@p;", "&", ""},
    {"syntax/address space in an expression", "", "uint2 x = @(1u, 2u);", "device uint2*", "uint2"},
    {"syntax/swizzle of a literal", "", "uint x = @.x;", "1u", "uint2(1u)"},
    {"syntax/unterminated comment", "", "/* a @", "", "*/"},
    {"syntax/directive", "#if 1\n@", "", "", "#endif"},
    {"error-directive/directive", "#if __METAL_VERSION__ @ 310\n#error old\n#endif", "", "<=", "<"},
    {"argument-count/macro", "#define SUM(a, b) a + b", "uint x = SUM(@);", "(1, 2)", "1, 2"},
    {"undeclared/out-of-scope variable", "", "{ uint x = 1; @", "} data.b = x;", "data.b = x; }"},
    {"undeclared/temporary", "", "uint _12 = 1; data.b = @;", "_13", "_12"},
    {"undeclared/workgroup variable", "void f(@) { shared = 1; }", "", "", "threadgroup uint& shared"},
    {"undeclared/resource", "void f(@) { data.b = 1; }", "", "", "device Data& data"},
    {"undeclared/backing buffer", "void f(@) { image_atomic[0]; }", "", "", "device atomic_uint* image_atomic"},
    {"undeclared/variable of the caller", "uint f() { return @; }", "uint mine = 1; f();", "mine", "1"},
    {"undeclared/GLSL function", "", "data.b = @(data.b);", "bitCount", "popcount"},
    {"undeclared/helper", "@ uint g() { return spvLater(); } uint spvLater() { return 1; }", "g();", "",
     "uint spvLater();"},
    {"redeclared/variable", "", "uint x; @", "uint x;", "{ uint x; }"},
    {"redeclared/variable", "void f(uint x) { uint @; }", "", "x", "y"},
    {"redeclared/library type", "struct @ { uint x; };", "", "uint4", "uint5"},
    {"redeclared/function", "void f(uint) {} void f(@) {}", "", "uint", "int"},
    {"function-as-value/function", "uint f() { return 1; }", "data.b = @;", "f", "f()"},
    {"no-member/struct", "", "data.@ = 1;", "c", "b"},
    {"swizzle/missing lane", "", "data.b = id.@;", "w", "z"},
    {"not-an-lvalue/swizzle", "", "data.quad.@ = uint2(1);", "xx", "xy"},
    {"not-an-lvalue/assignment", "", "@ = 1;", "uint(data.b)", "(data.b)"},
    {"not-assignable/array", "", "@ x, y; x = y;", "typedef uint A[2]; A", "array<uint, 2>"},
    {"read-only/device", "void f(@ device Data& d) { d.b = 1; }", "", "const", ""},
    {"read-only/constant address space", "void f(@ uint& x) { x++; }", "", "constant", "device"},
    {"address-of/vector element", "", "device uint* p = &@;", "data.quad.y", "((device uint*)&data.quad)[1]"},
    {"address-of/pointer value", "", "device uint* p = (device uint*)@(id.x ? &data.a : &data.b);", "&", ""},
    {"reference/vector element", "void f(@ thread uint& x) {}", "f(id.x);", "", "const"},
    {"reference/rvalue", "void f(@ thread uint& x) {}", "f(1u);", "", "const"},
    {"reference/drops volatile", "void f(@ device uint& x) {}", "f(*(volatile device uint*)&data.b);", "", "volatile"},
    {"address-space/device to thread reference", "void f(const @ uint& x) {}", "f(data.b);", "thread", "device"},
    {"address-space/device to threadgroup in cast", "", "(@ int*)&data.b;", "threadgroup", "device"},
    {"address-space/missing", "void f(@) {}", "", "uint* p", "device uint* (&p)[2]"},
    {"address-space/variable of the program", "@ uint x = 1;", "", "", "constant"},
    {"conversion/vector to vector in initializer", "", "int3 x = @;", "id", "int3(id)"},
    {"conversion/vector to scalar in assignment", "", "data.b = @;", "id", "id.x"},
    {"conversion/vector to scalar in condition", "", "if (@) {}", "id == id", "all(id == id)"},
    {"operands/vector and vector", "", "id + @3(1);", "int", "uint"},
    {"operands/float for an integer", "", "data.b % @;", "2.0", "2"},
    {"common-type/void and scalar", "", "id.x ? (void)0 : @;", "0", "(void)1"},
    {"constructor/too few lanes", "", "uint4 x = uint4(id.@, 1);", "x", "xyz"},
    {"constructor/too many elements", "", "uint x[@] = {1, 2, 3};", "2", "3"},
    {"cast/vector to vector", "", "(void)int@(id);", "2", "3"},
    {"as-type/different sizes", "", "as_type<@>(data.b);", "ulong", "half2"},
    {"subscript/vector", "", "data.cells[@] = 1;", "id", "id.x"},
    {"argument-count/backing buffer", "void f(uint, device atomic_uint*) {}", "f(1@);", "", ", " CELL},
    {"no-matching-function/template", "template <typename T> T f(T a, T b) { return a; }", "f(1, @);", "1u", "1"},
    {"return/missing value", "uint f() { return @; }", "", "", "1"},
    {"jump/break", "", "@ { break; }", "if (true)", "for (;;)"},
    {"switch/duplicate case", "", "switch (id.x) { case 1: case @: break; }", "1", "2"},
    {"switch/narrowing", "", "switch (@(id.x)) { case -1: break; }", "uint", "int"},
    {"switch/skipped initializer", "", "switch (id.x) { case 1: @ case 2: break; }", "uint x = 1;", "{ uint x = 1; }"},
    {"array-size/zero", "", "uint x[@];", "0", "1"},
    {"incomplete-type/struct", "struct S; struct T { @ s; };", "", "S", "device S*"},
    {"static-assert/failed", "static_assert(sizeof(@) == 12, \"\");", "", "float3", "packed_float3"},
    {"void-value/initializer", "", "uint x = atomic_@_explicit(" CELL ", 1u" RELAXED ";", "store", "exchange"},
    {"atomic-object/pointer to a plain type", "", "atomic_load_explicit(@" RELAXED ";", "&data.b", CELL},
    {"atomic-address-space/constant", "void f(@ atomic_uint* p) { atomic_load_explicit(p" RELAXED "; }", "", "constant",
     "const device"},
    {"read-only/atomic", "", "atomic_store_explicit((@ device atomic_uint*)&data.b, 1" RELAXED ";", "const",
     "volatile"},
    {"atomic-type/64-bit integer", "", "atomic_@_explicit((device atomic_ulong*)&data.a, 1" RELAXED ";", "fetch_max",
     "max"},
    {"atomic-type/float", "", "atomic_fetch_@_explicit((device atomic_float*)&data.b, 1.0" RELAXED ";", "min", "add"},
    {"conversion/pointer to pointer in expected value", "",
     "@ e = 0; atomic_compare_exchange_weak_explicit(" CELL ", &e, 1, memory_order_relaxed" RELAXED ";", "int", "uint"},
    {"version/an atomic whose order is not relaxed", "", "atomic_load_explicit(" CELL ", memory_order_@);", "seq_cst",
     "relaxed", 30200},
    {"version/texture atomics", "", "image.@(id.xy);", "atomic_load", "read", 30000},
    {"version/atomics on cube textures", "", "cube.@(id.xy, 0u);", "atomic_load", "read"},
    {"version/coherent", "void f(@ device uint& x) {}", "", "coherent", "volatile"},
    {"atomic-type/float texture", "", "@.atomic_load(id.xy);", "colors", "image"},
    {"argument-count/atomic of an array texture", "", "layers.atomic_load(@);", "id", "id.xy, id.z"},
    {"texture-position/read of another coordinate", "", "image.read(@2(id.xy));", "int", "ushort"},
    {"ambiguous-call/atomic with a scalar coordinate", "", "image.atomic_load(@);", "id.x", "uint2(id.x)"},
    {"conversion/vector to vector in atomic store", "", "image.atomic_store(@);", "id.xy, 7u", "7u, id.xy"},
    {"texture-access/write", "", "@.write(1, id.xy);", "colors", "image"},
    {"no-member/size of a texture", "", "@.get_array_size();", "image", "layers"},
    {"undeclared/function", "", "data.b = @(data.b);", "some_function", "clz"},
    {"undeclared/variable", "", "atomic_thread_fence(mem_flags::mem_none, memory_order_relaxed, thread_scope_@);",
     "subgroup", "simdgroup", 30200},
    {"undeclared/variable", "template <typename T> T f(T x) { return @; }", "", "y", "x"},
    {"ambiguous-name/type", "struct array { uint x; };", "@array a;", "", "::"},
    {"ambiguous-name/variable", "constant uint @ = 1;", "data.b = min(1u, 2u);", "min", "least"},
    {"ambiguous-call/own function and the library's", "float fmod(thread const @& a, float b) { return b; }",
     "fmod(1.0, 2.0);", "float", "int"},
    {"not-a-type/hidden type", "struct S { uint x; }; struct T { S @; S other; };", "", "S", "s"},
    {"cast/drops a qualifier",
     "void f(@ device uint* thread (&p)[2]) { reinterpret_cast<device int* thread (&)[2]>(p); }", "", "const", ""},
    {"template-argument/kind", "", "vec<@, 2> v;", "1", "uint"},
    {"template-argument/count", "", "array<uint@> a;", "", ", 2"},
    {"address-of/packed vector element", "void f(device packed_uint3& v) { device uint* p = &@[1]; }", "", "v",
     "((device uint*)&v)"},
    {"constant-expression/not constant",
     "constant uint given [[function_constant(0)]]; constant uint2 n = uint2(given, 2);", "uint a[n.@];", "x", "y"},
    {"constant-argument/level of a 1D texture", "uint f(texture1d<float> t, uint n) { return t.get_width(@); }", "",
     "n", "0"},
    {"no-overload/library function", "", "@::tanh(half2(1));", "fast", "metal"},
    {"no-overload/library function", "", "simd_shuffle(@(1), 0);", "ulong", "uint"},
    {"version/max3", "", "@;", "max3(1, 2, 3)", "max(1, 2)", 20000},
    {"texture-access/atomic", "void f(texture2d<uint, access::@> t) { t.fence(); t.atomic_load(uint2(0)); }", "",
     "write", "read"},
    {"no-member/designator", "struct S { uint x; };", "S s = {.@ = 1};", "y", "x"},
    {"ambiguous-name/type", "struct filter { uint x; };", "@filter f;", "", "::"},
    {"ambiguous-name/type", "struct vec { uint x; }; struct mesh { uint x; };", "@ v;", "vec", "mesh", 20400},
    {"ambiguous-name/variable", "constant uint rotate = 1;", "data.b = @rotate;", "", "::"},
    {"ambiguous-call/own function and the library's", "float log10(float x, float y = 0) { return 1; }", "log10(@1.0);",
     "", "1.0, "},
    {"syntax/reserved name", "", "float @ = 1;", "M_E_F", "M_E"},
    {"syntax/reserved name", "struct S { float @; };", "", "INFINITY", "infinity"},
    {"syntax/reserved name", "", "uint @ = 1;", "half", "half2"},
    {"syntax/reserved name", "void @() {}", "", "main", "main1"},
    {"syntax/keyword as a name", "", "uint @ = 1;", "thread_local", "local"},
    {"redeclared/library type", "constant uint @ = 1;", "", "metal", "metallic"},
    {"redeclared/library type", "typedef @ int uint;", "", "signed", "unsigned"},
    {"template-argument/another enum", "void f(texture2d<uint, @> t) {}", "", "1", "access::read"},
    {"template-argument/access of a texture", "void f(texture2d_ms<uint, access::@> t) {}", "", "sample", "read"},
    {"template-argument/element of a texture", "void f(texture2d<@> t) {}", "", "uchar", "ushort"},
    {"template-argument/element of a texture", "void f(depth2d<@> t) {}", "", "uint", "float"},
    {"template-argument/count", "", "vec<uint, 2@> v;", ", 2", ""},
    {"template-argument/not a template", "", "float4@ v;", "<2>", ""},
    {"reference/vector element", "void f(device packed_uint3& v) { device uint& x = @[1]; }", "", "v",
     "((device uint*)&v)"},
    {"constant-argument/memory order", "",
     "@ memory_order o = memory_order_relaxed; atomic_load_explicit(" CELL ", o);", "", "const"},
    {"constant-argument/component of a gather", SAMPLING("t.gather(s, 0, 0, @)"), "", "c", "component::y"},
    {"constant-argument/level of a write", "", "image.write(1, id.xy, @);", "id.z", "0", 20200},
    {"no-overload/sample", SAMPLING("t.sample(s@)"), "", "", ", 0"},
    {"no-overload/sample", SAMPLING("t.sample(s, 0, @(1), min_lod_clamp(1))"), "", "level", "bias"},
    {"no-member/texture", "", "image.atomic_fetch_@(id.xy, 1u);", "mul", "add"},
    {"no-member/scoped name", "", "threadgroup_barrier(mem_flags::mem_@);", "global", "device"},
    {"undeclared/function", "", "@(1.0);", "log1p", "log2"},
    {"undeclared/function", "", "simd_prefix_inclusive_@(1u);", "min", "sum"},
    {"argument-count/library function", "", "simd_shuffle(1u@);", "", ", 1"},
    {"no-overload/library function", "", "simd_and(@);", "1.0", "1"},
    {"version/min_lod_clamp", SAMPLING("t.sample(s, 0, @(1))"), "", "min_lod_clamp", "level", 20100},
    {"version/calculate_clamped_lod", SAMPLING("t.@(s, 0)"), "", "calculate_clamped_lod", "sample", 20100},
    {"version/a swizzle of a packed vector", "", "packed_uint2 v; v@ = 1;", ".x", "[0]", 20000},
    {"version/textures of ulong", "void f(texture2d<@> t) {}", "", "ulong", "uint", 30000},
    {"conversion/narrowing in braced list", "", "uint x[1] = {@};", "int(id.x)", "ushort(id.x)"},
    {"conversion/narrowing in braced list", "", "char x = {@};", "-129", "-128"},
    {"conversion/narrowing in braced list", "", "uchar x = {@};", "256", "255"},
    {"conversion/narrowing in braced list", "", "uint x = {@};", "1.0", "1"},
    {"conversion/narrowing in braced list", "struct S { float x; };", "S s = {@};", "id.x", "1"},
    {"conversion/scalar to matrix in initializer", "", "float2x2 m = @(1.0);", "", "float2x2"},
    {"conversion/copy of a volatile struct", "struct S { uint x; }; void f(@ device S& a) { S b = a; }", "", "volatile",
     "const"},
    {"conversion/copy of a volatile struct", "struct S { uint x; }; void f(@ device S& a) { a = S{1}; }", "",
     "volatile", ""},
    {"not-assignable/struct", "struct S { @ uint x; };", "S a = {1}; a = S{2};", "const", ""},
    {"constant-expression/not constant", "", "@ uint x = id.x;", "constexpr", "const"},
    {"conversion/vector to vector in constructor", "", "half3(@2(1), 1.0);", "float", "half"},
    {"constructor/columns and scalars", "", "float2x2(@(1, 2), 3, 4);", "float2", "0, "},
    {"operands/matrix and vector", "", "packed_float2 p; float2x2(1) * @(p);", "", "float2"},
    {"not-assignable/atomic", "struct S { @ a; }; void f(device S* p) { p[0] = p[1]; }", "", "atomic_uint", "uint"},
    {"switch/narrowing", "", "switch (ulong(id.x)) { case @: break; }", "-1", "0xfffffffffffffffful"},
    {"syntax/suffix of a number", "", "float x = 1@f;", "", "."},
    {"no-member/private", "class S { @ uint x; };", "S s; s.x = 1;", "", "public:"},
    {"no-member/private", "struct S { @: uint f() { return 1; } public: uint g() { return f(); } };",
     "S s; s.g(); s.f();", "private", "public"},
    {"redeclared/variable", "", "uint x; @(x);", "uint", "(void)uint"},
    {"redeclared/variable", "", "uint x; vec<uint, 2>(x)@;", "[2]", "[1] + 1"},
    {"missing-initializer/reference", "typedef thread uint T;", "uint y; T(&x)@;", "", " = y"},
    {"operands/decrement of a bool", "", "bool b = true; b@;", "--", "++"},
    {"operands/decrement of a bool", "", "@ b = true; --b;", "bool", "uint"},
    {"atomic-type/narrow type", "", "threadgroup atomic_@ a;", "ushort", "uint"},
    {"atomic-type/64-bit integer", "void f(device atomic_@* p) {}", "", "long", "ulong"},
    {"version/atomic_float", "struct S { atomic_@ a; };", "", "float", "int", 20400},
    {"version/atomic_ulong", "struct S { atomic_@ a; };", "", "ulong", "bool", 20300},
    {"template-argument/access of a texture", "void f(texture2d_ms<uint, access::@> t) {}", "", "write", "read"},
    {"template-argument/access of a texture", "void f(depth2d<float, access::@> t) {}", "", "read_write", "read"},
    {"stage/discard", "", "@;", "discard_fragment()", "simd_is_helper_thread()"},
};

static const char *fill(Arena *arena, const char *text, const char *filling) {
    const char *hole = strchr(text, '@');
    return hole ? arena_format(arena, "%.*s%s%s", (int)(hole - text), text, filling, hole + 1) : text;
}

static Trial trial_of(Arena *arena, const Rule *rule, const char *filling) {
    const char *body = arena_format(arena, "data.a = 42; if (false) { %s\n}", fill(arena, rule->body, filling));
    Trial trial = trial_kernel(arena, fill(arena, rule->declarations, filling), body);
    if (rule->version)
        options_set(&trial.options, OPTION_VERSION, rule->version);
    return trial;
}

static void each_rule_fires_and_its_near_miss_does_not(void **state) {
    (void)state;
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        OracleResult result = trial_expect(&arena, trial_of(&arena, &rules[i], rules[i].wrong), VERDICT_ILL_FORMED);
        assert_string_equal(result.key.text + strlen("ill-formed/"), rules[i].key);
        trial_expect(&arena, trial_of(&arena, &rules[i], rules[i].right), VERDICT_EQUIVALENT);
        arena_reset(&arena);
    }
    arena_free(&arena);
}

static void what_may_be_metal_is_unsupported(void **state) {
    (void)state;
    static const char *const bodies[] = {
        "data.b = mad24(1, 2, 3);",
        "bfloat x;",
        "data.b = FLT_RADIX;",
        "image.sparse_read(id.xy);",
        "raytracing::ray r;",
        "data.b = id.x and id.y;",
        "auto f = [] {};",
        "goto end; end:;",
        "fast::dot(float2(1), float2(1));",
        "uint a, b; const thread uint& c = id.x ? a : b;",
        "(void)int4(id);",
        "data.b = 4'2;",
        "struct S { S() : x(1) {} uint x; }; S s[2];",
        "data.b = id.lo.x;",
        "uint x[2] = {0, x[0]}; data.b = x[1];",
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        trial_expect(&arena, trial_kernel(&arena, "", bodies[i]), VERDICT_UNSUPPORTED);
    arena_free(&arena);
}

#define ASSIGNS "struct S { uint x; void operator=(const thread @& o) { x = 1; } }; struct T { S s[2]; };"
#define COPIES "struct S { S() = default; S(const thread @& o) : x(1) {} uint x; }; struct T { S s; };"

static void what_is_not_checked_is_not_proved(void **state) {
    (void)state;
    static const Rule doubts[] = {
        {NULL, "", "uint x, y; uint(x)@ y;", ",", "+"},
        {NULL, "uint f() { return 1; }", "uint(f())@;", "", " + 1"},
        {NULL, "", "uint x = 1; float2 v(float(x), @);", "float(id)", "1"},
        {NULL, ASSIGNS, "T a, b; a = b;", "S", "uint"},
        {NULL, ASSIGNS, "array<S, 2> a, b; a = b;", "S", "uint"},
        {NULL, ASSIGNS "struct U { T t; thread U& operator=(const thread U&) = default; };", "U a, b; a = b;", "S",
         "uint"},
        {NULL, COPIES, "T a; T b = a;", "S", "uint"},
        {NULL, COPIES, "array<S, 2> a; array<S, 2> b(a);", "S", "uint"},
        {NULL, COPIES, "S s; T t = {s};", "S", "uint"},
        {NULL, COPIES "void f(T t) {}", "T t; f(t);", "S", "uint"},
        {NULL, COPIES "S f() { S s; return s; }", "", "S", "uint"},
        {NULL, "", "@ x = 1;", "ulong", "size_t", 20100},
        {NULL, "", "unsigned @ x = 1;", "long", "short", 20100},
        {NULL, "void f(@2 v) {}", "", "long", "int", 20100},
        {NULL, "void f(device atomic<@>* p) {}", "", "short", "int"},
        {NULL, "", "bool b = false; b@;", "++", " += 1", 40000},
        {NULL, "uint unused() { return @; }", "", "mad24(1, 2, 3)", "1"},
        {NULL, "template <typename T> T unused(T x) { @; return x; }", "", "goto nowhere", ""},
        {NULL, "constant @ unused = 1;", "", "bfloat", "float"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(doubts); i++) {
        trial_expect(&arena, trial_of(&arena, &doubts[i], doubts[i].wrong), VERDICT_UNSUPPORTED);
        trial_expect(&arena, trial_of(&arena, &doubts[i], doubts[i].right), VERDICT_EQUIVALENT);
        arena_reset(&arena);
    }
    trial_expect(&arena, trial_kernel(&arena, "void unused() { bfloat x; }", "data.a = 41;"), VERDICT_DIVERGENT);
    arena_free(&arena);
}

static void a_rejection_has_its_place_and_its_assumption(void **state) {
    (void)state;
    Arena arena = {0};
    Trial trial = trial_kernel(&arena, "", "");
    trial.msl =
        "\xef\xbb\xbf// caf\xc3\xa9\r\n#define USE(x) \\\r\n x\r\nkernel void main0() {\r\n    int i = USE(_7);\r\n}";
    OracleResult result = trial_expect(&arena, trial, VERDICT_ILL_FORMED);
    assert_int_equal(result.line, 5);
    assert_int_equal(result.column, 13);
    assert_int_equal(result.assumes.count, 0);
    result = trial_expect(&arena, trial_kernel(&arena, "void f(texture2d<uint> t) { t.atomic_load(uint2(0)); }", ""),
                          VERDICT_ILL_FORMED);
    assert_int_equal(result.assumes.count, 1);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rule_fires_and_its_near_miss_does_not),
        cmocka_unit_test(what_may_be_metal_is_unsupported),
        cmocka_unit_test(what_is_not_checked_is_not_proved),
        cmocka_unit_test(a_rejection_has_its_place_and_its_assumption),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
