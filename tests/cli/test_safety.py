"""The idioms of MSL for browsers, and its promises of safety: MSL that keeps one is proved, and MSL that does not is
refuted. The MSL is written here, so no translator is needed."""

from harness import CliTest

HEAD = "#include <metal_stdlib>\nusing metal::uint;\nstruct Cells { uint at; uint got; uint all[1]; };\n"
CELLS = "layout(binding = 0) buffer Cells { uint at, got; uint all[]; } cells;"
SIZES = "struct _mslBufferSizes { uint size0; };"
LAST = "(sizes.size0 - 8 - 4) / 4"
RESTRICT, SKIP = "--index-bounds-check-policy Restrict", "--index-bounds-check-policy ReadZeroSkipWrite"


class SafetyTest(CliTest):
    def shader(self, body: str, declarations: str = CELLS) -> None:
        self.module = self.write("shader.comp", f"#version 450\nlayout(local_size_x = 4) in;\n{declarations}\n"
                                                f"void main() {{ {body} }}\n")

    def judge(self, body: str, options: str = "", arguments: str = "", head: str = HEAD) -> dict:
        msl = (f"{head}{SIZES}\nkernel void main_(device Cells& cells [[buffer(0)]], "
               f"constant _mslBufferSizes& sizes [[buffer(1)]]{arguments}) {{ {body} }}\n")
        return self.json("check", self.module, "--metal", self.write("judged.metal", msl), "--msl-version", "3.1",
                         *options.split(), status=None)

    def expect(self, verdict: str, *judged: str, key: str = "", **more: str) -> None:
        result = self.judge(*judged, **more)
        self.assertEqual(result["verdict"], verdict, result)
        self.assertIn(key, result.get("key") or "")


class Indices(SafetyTest):
    def test_a_restricted_index_into_a_buffer(self) -> None:
        self.shader("cells.all[cells.at] = 7;")
        unchecked = "cells.all[cells.at] = 7;"
        self.expect("equivalent", unchecked)
        self.expect("divergent", unchecked, RESTRICT, key="out-of-range/")
        self.expect("equivalent", f"cells.all[metal::min(unsigned(cells.at), {LAST})] = 7;", RESTRICT)
        self.expect("equivalent", f"cells.all[metal::min(unsigned(cells.at), {LAST})] = 7;")
        self.expect("divergent", f"cells.all[metal::min(cells.at, {LAST} + 1)] = 7;", RESTRICT, key="out-of-range/")
        self.expect("divergent", f"cells.all[metal::min(int(cells.at), int({LAST}))] = 7;", RESTRICT)

    def test_any_index_in_range_may_stand_in(self) -> None:
        self.shader("cells.all[cells.at] = 7;")
        self.expect("unknown", f"cells.all[cells.at <= {LAST} ? cells.at : 0] = 7;", RESTRICT)
        self.expect("divergent", f"cells.all[cells.at <= {LAST} ? cells.at : 0] = 8;", RESTRICT, key="wrong-value/")

    def test_a_skipped_access_reads_zero_and_writes_nothing(self) -> None:
        self.shader("cells.got = cells.all[cells.at];")
        self.expect("equivalent", f"cells.got = cells.at < 1 + {LAST} ? cells.all[cells.at] : 0;", SKIP)
        self.expect("divergent", f"cells.got = cells.at < 1 + {LAST} ? cells.all[cells.at] : 1;", SKIP)
        self.expect("divergent", f"cells.got = cells.all[metal::min(cells.at, {LAST})];", SKIP)
        self.shader("cells.all[cells.at] = 7;")
        self.expect("equivalent", f"if (cells.at < 1 + {LAST}) cells.all[cells.at] = 7;", SKIP)
        self.expect("divergent", f"if (cells.at <= 1 + {LAST}) cells.all[cells.at] = 7;", SKIP)

    def test_buffers_have_a_policy_of_their_own(self) -> None:
        self.shader("uint own[2] = uint[](3, 5); cells.all[cells.at] = own[cells.at];")
        msl = "uint own[2] = {3, 5}; cells.all[cells.at] = cells.at < 2 ? own[cells.at] : 0;"
        self.expect("equivalent", msl, f"{SKIP} --buffer-bounds-check-policy Unchecked")
        self.expect("divergent", msl, SKIP)
        self.expect("divergent", msl, "--buffer-bounds-check-policy ReadZeroSkipWrite")

    def test_texels(self) -> None:
        self.shader("cells.got = imageLoad(picture, ivec2(cells.at, 0)).x;",
                    CELLS + "layout(binding = 1, r32ui) uniform readonly uimage2D picture;")
        picture = ", metal::texture2d<uint, metal::access::read> picture [[texture(0)]]"
        clamped = "cells.got = picture.read(metal::uint2(metal::min(cells.at, picture.get_width() - 1), 0)).x;"
        self.expect("equivalent", clamped, "--image-load-bounds-check-policy Restrict", picture)
        self.expect("equivalent", clamped, "", picture)
        self.expect("divergent", clamped, "--image-load-bounds-check-policy ReadZeroSkipWrite", picture)
        read = "picture.read(metal::uint2(cells.at, 0)).x"
        self.expect("equivalent", f"cells.got = cells.at < picture.get_width() ? {read} : 0;", SKIP, picture)
        self.expect("unknown", f"cells.got = {read};", SKIP, picture)

    def test_a_lane_of_a_value(self) -> None:
        self.shader("cells.got = (uvec2(cells.got, 5) + 1)[cells.at];")
        msl = "metal::uint2 pair = metal::uint2(cells.got, 5) + 1; cells.got = %s;"
        self.expect("equivalent", msl % "pair[cells.at]")
        for policy in (RESTRICT, SKIP):
            self.expect("divergent", msl % "pair[cells.at]", policy, key="out-of-range/")
            self.expect("equivalent", msl % "cells.at == 1 ? pair.y : pair.x", policy)
            self.expect("unknown", msl % "cells.at < 2 ? pair[cells.at] : 0", policy)

    def test_no_witness_has_an_element_that_the_buffer_holds_in_part(self) -> None:
        self.shader("cells.all[cells.at].x = 7;", CELLS.replace("uint all", "uvec2 all"))
        head = HEAD.replace("uint all", "metal::uint2 all")
        msl = "if (cells.at < (sizes.size0 - %d) / 8) cells.all[cells.at].x = 7;"
        self.expect("unknown", msl % 8, head=head)
        self.expect("divergent", msl % 16, head=head)


class Promises(SafetyTest):
    def test_division(self) -> None:
        self.shader("cells.got /= cells.at;")
        self.expect("equivalent", "cells.got /= metal::select(cells.at, 1u, cells.at == 0);", "--emit-int-div-checks")
        self.expect("equivalent", "cells.got /= cells.at;")
        self.expect("divergent", "cells.got /= cells.at;", "--emit-int-div-checks")

    def test_zeroed_workgroup_memory(self) -> None:
        self.shader("cells.all[gl_LocalInvocationIndex] = tile[1];", CELLS + "shared uint tile[2];")
        arguments = ", threadgroup Tile& tile, uint index [[thread_index_in_threadgroup]]"
        head = HEAD + "struct Tile { uint inner[2]; };"
        barrier = "metal::threadgroup_barrier(metal::mem_flags::mem_threadgroup);"
        for verdict, start in (("equivalent", f"if (index == 0) tile = {{}}; {barrier}"),
                               ("divergent", f"if (index == 0) tile.inner[0] = 0; {barrier}"),
                               ("divergent", "if (index == 0) tile = {};"),
                               ("divergent", "")):
            with self.subTest(start):
                self.expect(verdict, f"{start} cells.all[index] = tile.inner[1];", "--zero-initialize-workgroup-memory",
                            arguments, head=head)

    def test_a_proof_by_induction_does_not_cover_the_bound_on_loops(self) -> None:
        self.shader("while (cells.at != 0) cells.at -= 2;")
        self.expect("equivalent", "while (cells.at != 0) cells.at -= 2;")
        self.expect("bounded", "while (cells.at != 0) cells.at -= 2;", "--force-loop-bounding")


class Idioms(SafetyTest):
    def test_the_list_of_sizes(self) -> None:
        self.shader("cells.got = cells.all.length();")
        self.expect("equivalent", f"cells.got = 1 + {LAST};")
        self.expect("divergent", f"cells.got = {LAST};")

    def test_plain_accesses_made_atomic(self) -> None:
        self.shader("cells.got = cells.at; atomicAdd(cells.got, 2); cells.at = cells.got;")
        head = HEAD.replace("uint got", "metal::atomic_uint got") + "#define RELAXED metal::memory_order_relaxed\n"
        msl = ("metal::atomic_store_explicit(&cells.got, cells.at, RELAXED);"
               "metal::atomic_fetch_add_explicit(&cells.got, 2u, RELAXED);"
               "cells.at = metal::atomic_load_explicit(&cells.got, RELAXED);")
        self.expect("equivalent", msl, head=head)
        self.expect("divergent", msl.replace("cells.at, R", "cells.at + 1, R"), head=head)
        self.expect("divergent", msl.replace("cells.at = ", "cells.at = 1 + "), head=head)

    def test_any_atomic_may_stand_for_plain_accesses(self) -> None:
        head = HEAD.replace("uint got", "metal::atomic_uint got") + "#define RELAXED metal::memory_order_relaxed\n"
        self.shader("cells.got = 3;")
        for verdict, value in (("unknown", 3), ("divergent", 4)):
            self.expect(verdict, f"metal::atomic_exchange_explicit(&cells.got, {value}u, RELAXED);", head=head)
        self.shader("cells.got = 1; cells.got = 3;")
        store = "metal::atomic_store_explicit(&cells.got, {}u, RELAXED);".format
        self.expect("unknown", store(2) + store(3), head=head)
        self.expect("divergent", store(1) + store(4), head=head)

    def test_an_exchange_may_give_workgroup_memory_its_first_value(self) -> None:
        self.shader("if (gl_LocalInvocationIndex == 0) word = 5; barrier(); cells.got = atomicOr(word, 0);",
                    CELLS + "shared uint word;")
        msl = ("if (index == 0) %s metal::atomic_exchange_explicit(&word, 5u, metal::memory_order_relaxed);"
               "metal::threadgroup_barrier(metal::mem_flags::mem_threadgroup);"
               "cells.got = metal::atomic_fetch_or_explicit(&word, 0u, metal::memory_order_relaxed);")
        arguments = ", threadgroup metal::atomic_uint& word, uint index [[thread_index_in_threadgroup]]"
        self.expect("unknown", msl % "", "", arguments)
        self.expect("divergent", msl % "cells.at =", "", arguments)

    def test_a_plain_access_through_a_table_of_buffers_is_not_taken_for_atomic(self) -> None:
        source = self.write("table.comp", "#version 450\n#extension GL_EXT_shader_atomic_float2 : require\n"
                            "layout(binding = 0) buffer Cell { float x; uint at; } cells[2];\n"
                            "void main() { atomicMax(cells[0].x, 1.0); cells[cells[0].at & 1u].x = 1.0; }")
        result = self.json("check", source, "--translator", "reference", "--msl-version", "2.0")
        self.assertEqual(result["verdict"], "bounded")

    def test_nor_is_one_to_a_computed_lane(self) -> None:
        source = self.write("lane.comp", "#version 450\n#extension GL_KHR_memory_scope_semantics : require\n"
                            "layout(binding = 0) buffer Cells { uvec2 pair; uint other; };\n"
                            "void main() { pair.y = 0u; atomicAdd(pair.y, 1u); atomicLoad(other, 1, 0, 0); }")
        msl = ("#include <metal_stdlib>\nusing namespace metal; struct Cells { uint2 pair; uint other; };\n"
               "kernel void main0(device Cells& cells [[buffer(0)]]) {\n"
               "uint one = 1u; ((device uint*)&cells.pair)[one] = ZERO;\n"
               "atomic_fetch_add_explicit((device atomic_uint*)&((device uint*)&cells.pair)[1], 1u, RELAXED);\n"
               "atomic_load_explicit((device atomic_uint*)&cells.other, RELAXED); }")
        for zero, verdicts in (("0u", ["equivalent"]), ("5u", ["divergent", "unknown"])):
            text = msl.replace("ZERO", zero).replace("RELAXED", "memory_order_relaxed")
            result = self.json("check", source, "--metal", self.write("lane.metal", text), status=None)
            self.assertIn(result["verdict"], verdicts)

    def test_no_witness_races_with_an_access_that_was_plain(self) -> None:
        self.shader("atomicAdd(cells.got, 2); cells.at = cells.got - cells.got;")
        head = HEAD.replace("uint got", "metal::atomic_uint got") + "#define RELAXED metal::memory_order_relaxed\n"
        load = "metal::atomic_load_explicit(&cells.got, RELAXED)"
        self.expect("unknown", f"metal::atomic_fetch_add_explicit(&cells.got, 2u, RELAXED); {load}; {load}; "
                               "cells.at = 0;", head=head)

    def test_an_unused_atomic_load_may_go(self) -> None:
        head = HEAD.replace("uint got", "metal::atomic_uint got") + "#define RELAXED metal::memory_order_relaxed\n"
        declarations = f"#extension GL_KHR_memory_scope_semantics : require\n{CELLS} shared uint word;"
        for fence, barrier in (("", ""), ("memoryBarrierShared();",
                                          "metal::threadgroup_barrier(metal::mem_flags::mem_threadgroup);")):
            self.shader(f"atomicAdd(cells.got, 1); {fence} atomicLoad(word, 2, 0, 0); word = 0; cells.got = 0;",
                        declarations)
            msl = (f"metal::atomic_fetch_add_explicit(&cells.got, 1u, RELAXED); {barrier}"
                   "metal::atomic_store_explicit(&word, 0u, RELAXED);"
                   "metal::atomic_store_explicit(&cells.got, 0u, RELAXED);")
            arguments = ", threadgroup metal::atomic_uint& word"
            with self.subTest(fence):
                self.assertIn(self.judge(msl, "", arguments, head)["verdict"], ("equivalent", "unknown"))
        self.expect("divergent", msl.replace("got, 0u", "got, 1u"), "", arguments, head=head)

    def test_an_unused_acquiring_load_is_not_taken_for_a_later_store(self) -> None:
        self.shader("atomicLoad(cells.got, 1, gl_StorageSemanticsBuffer, gl_SemanticsAcquire); cells.at = 1;"
                    "cells.got = 0;", f"#extension GL_KHR_memory_scope_semantics : require\n{CELLS}")
        self.expect("unknown",
                    "cells.at = 1; metal::atomic_store_explicit(&cells.got, 0u, metal::memory_order_relaxed);",
                    head=HEAD.replace("uint got", "metal::atomic_uint got"))

    def test_a_precise_operation_has_no_neighbour_in_a_constant(self) -> None:
        self.shader("float zero = 0.0; precise float sum = uintBitsToFloat(cells.at) + zero;"
                    "cells.got = floatBitsToUint(sum); cells.at = floatBitsToUint(zero + zero);")
        self.expect("equivalent", "float zero = 0.0; cells.got = as_type<uint>(as_type<float>(cells.at) + zero);"
                                  "cells.at = as_type<uint>(zero + zero);")

    def test_a_load_into_an_unused_variable_is_not_blamed(self) -> None:
        self.shader("cells.got = cells.got + 1; cells.at = 2;")
        self.expect("divergent", "cells.got = cells.got + 1; uint spare = cells.got; cells.at = 3;", key="wrong-value/")

    def test_a_conversion_may_be_clamped_to_all_that_its_type_holds(self) -> None:
        self.shader("cells.got = uint(uintBitsToFloat(cells.at));")
        for verdict, limit in (("equivalent", "4294967000.0"), ("divergent", "1.0")):
            self.expect(verdict, f"cells.got = uint(metal::clamp(as_type<float>(cells.at), 0.0, {limit}));")
        result = self.judge("cells.got = uint(metal::clamp(as_type<float>(cells.at), 0.0, 4294966800.0));")
        self.assertIn(result["verdict"], ("unknown", "divergent"))

    def test_a_clamp_of_the_module_must_stay(self) -> None:
        self.shader("cells.got = uint(clamp(uintBitsToFloat(cells.at), 0.0, 4294967000.0));")
        self.expect("equivalent", "cells.got = uint(metal::clamp(as_type<float>(cells.at), 0.0, 4294967000.0));")
        self.assertIn(self.judge("cells.got = uint(as_type<float>(cells.at));")["verdict"], ("unknown", "divergent"))
