"""The idioms of Tint and of KosmicKrisp: right MSL is proved, and wrong MSL is not. The MSL is written here, with
names that neither uses, so no translator is needed and no rule can rest on a name."""

from pairs import UNPROVED, Pairs

UNKNOWN, UNSUPPORTED = ("unknown",), ("unsupported",)
HEAD = "#include <metal_stdlib>\nusing namespace metal;\n"
OUT = "layout(binding = 0) buffer Out { uint got, at; } result;"
OUT_MSL = "struct Out { uint got, at; };"
RESULT = "device Out* result [[buffer(0)]]"
INDEX = "uint me [[thread_index_in_threadgroup]]"
BARRIER = "threadgroup_barrier(mem_flags::mem_threadgroup);"


def shader(declarations: str, body: str, size: int = 4) -> str:
    return f"#version 450\nlayout(local_size_x = {size}) in;\n{declarations}\nvoid main() {{ {body} }}\n"


def kernel(types: str, arguments: str, body: str) -> str:
    return f"{HEAD}{types}\nkernel void entry({arguments}) {{\n{body}\n}}\n"


class Tint(Pairs):
    def test_designated_initializers(self) -> None:
        self.prove(shader(OUT, "result.got = result.at - 3;"),
                   msl=kernel(f"{OUT_MSL} struct All {{ device Out* to; uint a, b; }};", RESULT,
                              "All const all = All{.to=result, .a=(*result).at, .b=3u}; all.to->got = all.a - all.b;"))
        self.change(".a=(*result).at, .b=3u", ".a=3u, .b=(*result).at")
        self.change(", .b=3u", "")

    def test_a_struct_of_threadgroup_variables(self) -> None:
        self.prove(shader(f"{OUT} shared uint row[4]; shared int total;",
                          "row[gl_LocalInvocationIndex] = result.at; atomicExchange(total, 2); barrier();"
                          "result.got = row[1] + atomicAdd(total, 1);"),
                   msl=kernel(f"{OUT_MSL} struct Both {{ atomic_int p; uint q[4]; }};",
                              f"{RESULT}, {INDEX}, threadgroup Both* both [[threadgroup(0)]]",
                              "(*both).q[me] = result->at; atomic_exchange_explicit(&both->p, 2, memory_order_relaxed);"
                              f"{BARRIER} uint seen = both->q[1];"
                              "result->got = seen + atomic_fetch_add_explicit(&both->p, 1, memory_order_relaxed);"))
        self.change("= result->at", "= result->at + 1", UNPROVED)
        self.change("&both->p, 1", "&both->p, 3")
        self.change(BARRIER, "")
        self.change("both->q[1]", "both[1].q[1]", UNSUPPORTED)
        self.change("both->q[1]", "*(threadgroup uint*)both", UNSUPPORTED)

    def prove_sizes(self, *options: str) -> None:
        self.prove(shader(f"{OUT} layout(binding = 1) buffer Rows {{ uint rows[]; }} table;",
                          "result.got = table.rows.length() + table.rows[result.at];"), *options,
                   msl=kernel(f"{OUT_MSL} struct Rows {{ uint rows[1]; }};",
                              f"{RESULT}, device Rows* table [[buffer(1)]], constant uint4* bytes [[buffer(9)]]",
                              "uint count = (*bytes).y / 4;"
                              "result->got = count + table->rows[min(result->at, count - 1)];"))

    def test_a_guessed_table_of_sizes_gives_no_finding(self) -> None:
        self.prove_sizes()
        self.change("(*bytes).y", "(*bytes).x", UNKNOWN)
        self.change("count - 1", "count - 2", UNKNOWN)

    def test_a_stated_table_of_sizes(self) -> None:
        self.prove_sizes("--bind", "bytes[1]=0.1")
        self.change("(*bytes).y", "(*bytes).x")
        self.change("/ 4", "/ 8")
        self.change("count - 1", "count - 2")
        for word in ("bytes[4]=0.1", "bytes[1]=0.7", "result[0]=0.1"):
            self.words = (*self.words[:-1], word)
            self.judge(self.msl, UNKNOWN)

    def prove_zeroing(self, *options: str) -> None:
        store = "atomic_store_explicit(all.count, {}, memory_order_relaxed);".format
        self.prove(shader(f"{OUT} shared uint count;", "atomicExchange(count, 7); barrier();"
                          "result.got = atomicAdd(count, 1);"), *options,
                   msl=kernel(f"{OUT_MSL} struct All {{ threadgroup atomic_uint* count; device Out* to; }};",
                              f"{RESULT}, {INDEX}",
                              "threadgroup atomic_uint count; All all = {&count, result};"
                              f"if (me < 1u) {store('0u')} {BARRIER}"
                              f"atomic_exchange_explicit(all.count, 7u, memory_order_relaxed); {BARRIER}"
                              "all.to->got = atomic_fetch_add_explicit(all.count, 1u, memory_order_relaxed);"))

    def test_a_zeroing_prologue_needs_no_option(self) -> None:
        self.prove_zeroing()
        self.change("all.count, 0u", "all.count, 9u", UNKNOWN)
        self.change("all.count, 1u", "all.count, 2u", UNPROVED)
        self.change(f"relaxed); {BARRIER}atomic_exchange", "relaxed); atomic_exchange", UNPROVED)

    def test_a_zeroing_prologue_that_was_asked_for(self) -> None:
        self.prove_zeroing("--zero-initialize-workgroup-memory")
        self.change("all.count, 1u", "all.count, 2u")

    def test_a_prologue_that_all_invocations_share_is_no_fault(self) -> None:
        source = shader(f"{OUT} shared uint counts[8];", "atomicExchange(counts[gl_LocalInvocationIndex], 7);"
                        "barrier(); result.got = atomicAdd(counts[1], 1);")
        msl = kernel(OUT_MSL, f"{RESULT}, {INDEX}",
                     "threadgroup atomic_uint counts[8]; for (uint i = me; i < 8; i += 4)"
                     f"atomic_store_explicit(&counts[i], 0, memory_order_relaxed); {BARRIER}"
                     f"atomic_exchange_explicit(&counts[me], 7, memory_order_relaxed); {BARRIER}"
                     "result->got = atomic_fetch_add_explicit(&counts[1], 1, memory_order_relaxed);")
        for options in ((), ("--zero-initialize-workgroup-memory",)):
            self.words = (self.write("a.comp", source), *options)
            self.judge(msl, ("unknown", "equivalent"))

    def test_the_factor_of_radians_may_be_rounded_either_way(self) -> None:
        self.prove(shader("layout(binding = 0) buffer Out { float x; } result;", "result.x = radians(result.x);"),
                   msl=kernel("struct Out { float x; };", RESULT, "result->x = result->x * 0.0174532924f;"))
        self.change("0.0174532924f", "0.0174532942f", UNKNOWN)
        self.change("0.0174532924f", "0.0175f")

    def test_an_integer_layer(self) -> None:
        self.prove(shader("layout(binding = 0) buffer Out { float got; int at; } result;"
                          "layout(binding = 1) uniform sampler2DArray layers;",
                          "result.got = textureLod(layers, vec3(0.5, 0.5, result.at), 0).x;"),
                   msl=kernel("struct Out { float got; int at; };",
                              f"{RESULT}, texture2d_array<float> layers [[texture(0)]], sampler how [[sampler(0)]]",
                              "result->got = layers.sample(how, float2(0.5), max(result->at, 0), level(0)).x;"))
        self.change("max(result->at, 0)", "result->at", UNPROVED)
        self.change("max(result->at, 0)", "max(result->at, 1)", UNPROVED)


STATED = ("--msl-version", "3.2", "--bind", "top=root")
ROOT = "struct Top { ulong words[1]; };"
TOP = "constant Top& top [[buffer(0)]]"
# Set 0 starts at byte 800 of the root table. Each variable starts as zero and is then set once.
SET = "ulong root = 0, set = 0; root = (ulong)&top.words[0]; set = *(constant ulong*)(root + 800);\n"


def buffer(name: str, offset: int | str) -> str:
    return (f"uint4 {name}_words = 0; ulong {name} = 0; {name}_words = *(device packed_uint4*)(set + {offset});"
            f"{name} = ulong({name}_words.x) | ulong({name}_words.y) << 32;\n")


class KosmicKrisp(Pairs):
    def prove_copy(self, *options: str) -> None:
        self.prove(shader("layout(binding = 1) buffer To { uint cells[]; } to;"
                          "layout(binding = 4) buffer From { uint first, cells[]; } from;"
                          "layout(push_constant) uniform Push { uint unused, step; } push;",
                          "to.cells[gl_WorkGroupID.x] = from.first + push.step + from.cells.length();"), *options,
                   msl=kernel(ROOT, f"{TOP}, uint3 group [[threadgroup_position_in_grid]]",
                              f"{SET}{buffer('a', 0)}{buffer('b', 16)}"
                              "uint at = (group.x + *(constant uint*)(root + 8)) << 2;"
                              "*(device uint*)(a + ulong(at)) ="
                              "*(device uint*)b + *(constant uint*)(root + 548) + (b_words.z - 4) / 4;"))

    def test_descriptors_in_a_root_table(self) -> None:
        self.prove_copy(*STATED)
        self.change("*(device uint*)b ", "*(device uint*)a ")
        self.change("b_words.z", "a_words.z")
        self.change("root + 548", "root + 544")
        self.change("root + 8)", "root + 12)")
        self.change("<< 2", "<< 3")
        self.change("root + 800", "root + 808", UNSUPPORTED)
        self.change("set + 16", "set + 32", UNSUPPORTED)

    def test_a_guessed_root_table_gives_no_finding(self) -> None:
        self.prove_copy()
        self.change("*(device uint*)b ", "*(device uint*)a ", UNKNOWN)

    def test_an_address_that_is_not_whole_is_not_followed(self) -> None:
        self.prove_copy(*STATED)
        self.change(" | ulong(b_words.y) << 32", "", UNKNOWN)
        self.change("ulong(b_words.y)", "ulong(a_words.y)", UNKNOWN)
        self.change("ulong(b_words.y) << 32", "ulong(b_words.y) << 31", UNKNOWN)
        self.change("ulong(b_words.x)", "ulong(int(b_words.x))", UNKNOWN)

    def test_an_offset_wraps_at_32_bits(self) -> None:
        self.prove_copy(*STATED)
        self.change("ulong(at)", "ulong(at + 0x80000000u + 0x80000000u)", ("equivalent",))
        self.change("ulong(at)", "ulong(at + 0xfffffffcu) + 4")
        self.change("ulong(at)", "ulong(ushort(at))")

    def test_a_zero_fraction_may_have_either_sign(self) -> None:
        self.words = (self.write("a.comp", shader("layout(binding = 0) buffer B { float x; } b;",
                                                  "float whole; b.x = modf(b.x, whole);")), *STATED)
        msl = kernel(ROOT, TOP, f"{SET}{buffer('a', 0)} uint bits = *(device uint*)a; *(device uint*)a ="
                                "as_type<uint>(fract(abs(as_type<float>(bits)))) | (bits & 0x80000000u);")
        self.judge(msl, ("unknown", "equivalent"))
        self.judge(msl.replace("0x80000000u", "0u"), ("divergent",))

    def test_a_variable_with_several_values_is_not_followed(self) -> None:
        self.prove_copy(*STATED)
        self.change("uint at =", "ulong kept = b; b = a; if (group.y) b = kept; uint at =", UNSUPPORTED)
        self.change("uint at =", "thread ulong* p = group.y ? &a : &b; *p = a; uint at =", UNSUPPORTED)
        self.judge(self.msl.replace("uint at =", "for (int i = 0; i < 2; i++) { uint at =")
                   .replace("/ 4;", "/ 4; b = a; }"), UNSUPPORTED)

    def test_arrays_of_buffers_and_images_in_a_set(self) -> None:
        texture = "texture2d<uint, access::read>"
        self.prove(shader("layout(binding = 0, r32ui) readonly uniform uimage2D images[2];"
                          "layout(binding = 1) buffer Out { uint got, at; } result;"
                          "layout(binding = 2) buffer In { uint word; } all[3];",
                          "result.got = all[result.at].word + imageLoad(images[1], ivec2(2, 3)).x;"), *STATED,
                   msl=kernel(ROOT, TOP,
                              f"{SET}{buffer('a', 16)} uint at = *(device uint*)(a + 4);"
                              f"{buffer('b', 'ulong((at << 4) + 32)')} {texture} t = *(constant {texture}*)(set + 8);"
                              "*(device uint*)a = *(device uint*)b + t.read(uint2(2, 3)).x;"))
        self.change("set + 8", "set + 0")
        self.change("at << 4", "at << 5")
        self.change("at << 4", "at << 3", UNSUPPORTED)
        self.change("texture2d<uint", "texture2d<float", UNSUPPORTED)

    def test_workgroup_memory_as_one_array_of_bytes(self) -> None:
        self.prove(shader(f"{OUT} shared uint first; shared uint row[4];",
                          "atomicExchange(first, 5); row[gl_LocalInvocationIndex] = result.at; barrier();"
                          "result.got = row[2] - first;"), *STATED,
                   msl=kernel(ROOT, f"{TOP}, {INDEX}",
                              f"threadgroup char bytes[20]; {SET}{buffer('a', 0)}"
                              "atomic_exchange_explicit((threadgroup atomic_uint*)&bytes[0], 5, memory_order_relaxed);"
                              "*(threadgroup uint*)&bytes[(me << 2) + 4] = *(device uint*)(a + 4);"
                              f"{BARRIER} *(device uint*)a ="
                              "*(threadgroup uint*)&bytes[12] - *(threadgroup uint*)&bytes[0];"))
        self.change("&bytes[12]", "&bytes[0]")
        self.change("(me << 2) + 4", "(me << 2) + 8")
        self.change(BARRIER, "")
        self.change("bytes[20]", "bytes[16]", UNKNOWN)
        self.change("&bytes[12]", "(bytes + 12)", UNSUPPORTED)
