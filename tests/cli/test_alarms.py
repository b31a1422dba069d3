"""Translations that differ from their modules in harmless ways, beside the faults that they are like."""

from pathlib import Path

from harness import BUILD, SOURCE, CliTest, library
from shaders import HEAD, ShaderTest

# The unused load of an address parts the fences in the MSL alone, which so has as many barriers without the last one.
PARTED_FENCES = """; Version: 1.5
OpCapability Shader
OpCapability PhysicalStorageBufferAddresses
OpMemoryModel PhysicalStorageBuffer64 GLSL450
OpEntryPoint GLCompute %main "main" %near
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %Near Block
OpMemberDecorate %Near 0 Offset 0
OpMemberDecorate %Near 1 Offset 8
OpDecorate %near DescriptorSet 0
OpDecorate %near Binding 0
%void = OpTypeVoid
%function = OpTypeFunction %void
%uint = OpTypeInt 32 0
%far = OpTypePointer PhysicalStorageBuffer %uint
%Near = OpTypeStruct %far %uint
%near_pointer = OpTypePointer StorageBuffer %Near
%far_pointer = OpTypePointer StorageBuffer %far
%cell_pointer = OpTypePointer StorageBuffer %uint
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%workgroup = OpConstant %uint 2
%buffers = OpConstant %uint 72
%near = OpVariable %near_pointer StorageBuffer
%main = OpFunction %void None %function
%start = OpLabel
OpMemoryBarrier %workgroup %buffers
%member = OpAccessChain %far_pointer %near %zero
%unused = OpLoad %far %member
OpMemoryBarrier %workgroup %buffers
%cell = OpAccessChain %cell_pointer %near %one
OpStore %cell %zero
OpControlBarrier %workgroup %workgroup %buffers
OpReturn
OpFunctionEnd
"""


class AlarmTest(ShaderTest):
    def test_a_cube_that_loses_its_layer_is_told_from_one_with_the_wrong_face(self) -> None:
        shader = self.write("cube.comp", f"{HEAD}layout(binding = 3, r32ui) uniform uimageCubeArray cubes;\n"
                            "void main() { imageAtomicAdd(cubes, ivec3(0, 0, 8), 1u); }")
        keys = [self.json("check", shader, "--msl-version", "4.0", "--translator", f"reference:{fault}", status=1)
                for fault in ("dropped-layer", "cube-face")]
        self.assertEqual([result["key"] for result in keys],
                         ["wrong-address/atomic-drops-layer/texture", "wrong-address/atomic-layer/texture"])

    def test_any_layout_that_keeps_texels_apart_will_do_for_an_array(self) -> None:
        """An atomic that changes nothing must not be paired with another one that happens to have its word."""
        shader = self.write("square.comp", f"{HEAD}layout(binding = 3, r32ui) uniform uimage2DArray layers;\n"
                            "void main() { if (imageSize(layers) != ivec3(2, 2, 1)) return;\n"
                            "imageAtomicAnd(layers, ivec3(0, 1, 0), 1u);\n"
                            "imageAtomicExchange(layers, ivec3(1, 0, 0), 1u); }")
        result = self.json("check", shader, "--translator", "reference:transposed-address", status=None)
        self.assertEqual(result["verdict"], "unknown")

    def test_another_layout_is_not_taken_for_a_dropped_layer(self) -> None:
        head = f"{HEAD}layout(binding = 3, r32ui) uniform uimage2DArray layers;\n"
        load = "imageAtomicLoad(layers, ivec3({}), gl_ScopeDevice, 0, 0);"
        cases = {"transposed-address": f"{load.format('1, 0, 0')} b = {load.format('0, 1, 1')}",
                 "unpadded-pitch": "if (imageSize(layers).xy == ivec2(1, 3))"
                                   "imageAtomicOr(layers, ivec3(0, 1, 1), 1u);"}
        for fault, body in cases.items():
            result = self.json("check", self.write("other.comp", f"{head}void main() {{ {body} }}"), "--translator",
                               f"reference:{fault}", status=None)
            self.assertEqual(result["verdict"], "unknown", fault)

    def key_against_late(self, body: str, late: str) -> str:
        """The fault of a right translation of `late`, taken as one of `body`."""
        self.mslfuzz("translate", self.write("late.comp", f"{HEAD}void main() {{ {late} }}"), "--translator",
                     "reference", "-o", "late.metal")
        early = self.write("early.comp", f"{HEAD}void main() {{ {body} }}")
        result = self.json("check", early, "--metal", "late.metal", status=1)
        return result["key"]

    def test_a_moved_load_is_told_among_others_that_see_both_values(self) -> None:
        fence = "memoryBarrierBuffer();"
        body = (f"uint v = a; c[0] = a; {fence} c[1] = 1u; {fence} uint w = v - c[2]; b = w; c[3] = a;"
                "atomicOr(at.x, 1u);")
        late = body.replace("uint v = a;", "").replace("uint w", "uint v = a; uint w")
        self.assertEqual(self.key_against_late(body, late), "moved-load/past-barrier/buffer")

    def test_another_layout_hides_no_fault_that_comes_before_it(self) -> None:
        shader = self.write("first.comp", f"{HEAD}layout(binding = 3, r32ui) uniform uimage2DArray layers;\n"
                            "void main() { atomicAdd(a, 1u); imageAtomicOr(layers, ivec3(0, 0, 1), 1u); }")
        alone = self.write("alone.comp", shader.read_text().replace("atomicAdd(a, 1u);", ""))
        self.mslfuzz("translate", alone, "--translator", "spirv-cross:system", "-o", "alone.metal")
        result = self.json("check", shader, "--metal", "alone.metal", status=1)
        self.assertEqual(result["key"], "lost-write/atomic-missing/pointer")

    def test_no_witness_stores_through_the_null_pointer(self) -> None:
        shader = self.write("far.comp", "#version 450\n#extension GL_EXT_buffer_reference : require\n"
                            "layout(buffer_reference) buffer Far { uint v[]; };\n"
                            "layout(binding = 0) buffer Near { Far far; uint i; } near;\n"
                            "void main() { near.far.v[near.i & 0xffffu] = 1u; }")
        msl = self.mslfuzz("translate", shader, "--msl-version", "3.1").stdout
        for guard, verdict in [("reinterpret_cast<ulong>(near.far) != 0ul", "unknown"),
                               ("near.i * 0x9e3779b1u != 0x12345678u", "divergent")]:
            guarded = self.write("far.metal", msl.replace("near.far->", f"if ({guard}) near.far->"))
            result = self.json("check", shader, "--metal", guarded, "--msl-version", "3.1", status=None)
            self.assertEqual(result["verdict"], verdict)

    def test_an_inexact_atomic_may_merge_with_the_exchange_after_it(self) -> None:
        glsl = ("#version 450\n#extension GL_EXT_shader_atomic_float : require\n"
                "#extension GL_EXT_shader_atomic_float2 : require\n"
                "layout(binding = 0) buffer B { float top; uint bits; } b;\n"
                "void main() { float x = uintBitsToFloat(b.bits & 1u); %s atomicExchange(b.top, x); }")
        msl = self.mslfuzz("translate", self.write("one.comp", glsl % ""), "--msl-version", "3.0").stdout
        result = self.json("check", self.write("two.comp", glsl % "atomicMin(b.top, x);"), "--metal",
                           self.write("one.metal", msl), "--msl-version", "3.0", status=None)
        self.assertEqual(result["verdict"], "unknown")

    def test_an_atomic_that_replaces_an_inexact_value_may_be_reordered(self) -> None:
        first = "atomicAdd(a, floatBitsToUint(sin(uintBitsToFloat(b | 0x50000000u)))); "
        other, last = "atomicAdd(c, 1u); ", "atomicExchange(a, 0u); "
        glsl = "#version 450\nlayout(binding = 0) buffer B { uint a, b, c; };\nvoid main() { %s}"
        msl = self.mslfuzz("translate", self.write("one.comp", glsl % (first + last + other))).stdout
        result = self.json("check", self.write("two.comp", glsl % (other + first + last)), "--metal",
                           self.write("one.metal", msl), status=None)
        self.assertEqual(result["verdict"], "unknown")

    def test_a_discard_limits_a_loop_even_if_the_fragment_runs_on(self) -> None:
        shader = self.write("late.frag", f"{HEAD}void main() {{ for (uint i = 0u; i < b; i++) {{\n"
                            "if (i == 5u) discard; atomicAdd(a, 1u); } }")
        result = self.json("check", shader, "--msl-version", "3.1", "--msl-check-discarded-frag-stores",
                           "--translator", f"lib:{library('current')}")
        self.assertEqual(result["verdict"], "bounded")

    def test_a_later_store_may_pass_a_release_but_not_an_acquire(self) -> None:
        for order, verdict in (("Release", "unknown"), ("AcquireRelease", "divergent")):
            atomic = f"atomicAdd(a, 1u, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_Semantics{order});"
            early = self.write("early.comp", f"{HEAD}void main() {{ b = 5u; {atomic} }}")
            late = self.write("late.comp", f"{HEAD}void main() {{ {atomic} b = 5u; }}")
            self.mslfuzz("translate", early, "--translator", "reference", "-o", "early.metal")
            result = self.json("check", late, "--metal", "early.metal", status=None)
            self.assertEqual(result["verdict"], verdict)
        self.assertIn("comes before", result["message"])

    def test_a_barrier_at_the_top_of_a_loop_is_needless_in_the_first_round(self) -> None:
        def shader(name: str, body: str) -> Path:
            return self.write(name, f"{HEAD}void main() {{ for (int i = 0; i < 2; i++) {{ {body} }} }}")

        wait = "controlBarrier(2, 2, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);"
        module = shader("top.comp", f"{wait} atomicAdd(a, 1u);")
        for body, verdict in ((f"atomicAdd(a, 1u); {wait}", "unknown"), ("atomicAdd(a, 1u);", "divergent")):
            self.mslfuzz("translate", shader("other.comp", body), "--translator", "reference", "-o", "other.metal")
            self.assertEqual(self.json("check", module, "--metal", "other.metal", status=None)["verdict"], verdict)

    def test_a_lost_barrier_does_not_pass_for_uninitialised_memory(self) -> None:
        use = "barrier(); b = s;"
        pile = self.pile("pile", [use, f"if (gl_LocalInvocationIndex == 1u) s = 1u; {use}"])
        for shader in (self.folder / pile).iterdir():
            shared = "layout(local_size_x = 2) in; shared uint s;"
            shader.write_text(shader.read_text().replace("void main", f"{shared} void main"))
        results = self.json_lines("check", pile, "--translator", "reference:dropped-barrier", status=1)
        self.assertEqual([result.get("kind", result["verdict"]) for result in results], ["unknown", "synchronization"])

    def test_a_needless_last_barrier_does_not_shift_the_others(self) -> None:
        head = f"{HEAD}layout(local_size_x = 4) in; shared uint s;\nvoid main() {{ uint t = gl_LocalInvocationIndex;"
        half = "if (t == 0u) s = N; barrier(); c[t] += s;"
        body = f"{half.replace('N', '0u')} barrier(); {half.replace('N', '1u')}"
        self.mslfuzz("translate", self.write("short.comp", f"{head} {body} }}"), "--translator", "reference",
                     "-o", "short.metal")
        result = self.json("check", self.write("full.comp", f"{head} {body} barrier(); }}"), "--metal", "short.metal",
                           status=None)
        self.assertEqual(result["verdict"], "unknown")

    def test_a_weakened_barrier_with_nothing_before_it_is_no_finding(self) -> None:
        """The later fence must not be taken for it, which would put all between them on its wrong side."""
        fences = ("groupMemoryBarrier();", "memoryBarrierShared();")
        wait = "controlBarrier(2, 2, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);"
        accesses = ("b = 5u;", "atomicAdd(a, 1u);")
        pile = self.pile("pile", [f"{wait} {access} {fence}" for access in accesses for fence in fences])
        wide = wait.replace("Buffer,", "Buffer | gl_StorageSemanticsImage,")
        unused = self.pile("unused", [f"imageLoad(image, ivec2(0)); {wide} {access} groupMemoryBarrier();"
                                      for access in accesses])
        results = self.json_lines("check", unused, "--translator", "reference:narrowed-barrier", status=None)
        self.assertEqual([result["verdict"] for result in results], ["unknown"] * 2)
        for fault in ("dropped-barrier", "narrowed-barrier"):
            results = self.json_lines("check", pile, "--translator", f"reference:{fault}", status=None)
            self.assertEqual([result["verdict"] for result in results], ["unknown"] * 4)

    def test_a_spare_last_barrier_does_not_make_up_for_a_needless_first(self) -> None:
        body = "controlBarrier(2, 2, 0, 0); uint v = a; groupMemoryBarrier(); b = v; memoryBarrierShared();"
        result = self.json("check", self.write("spare.comp", f"{HEAD}void main() {{ {body} }}"), "--translator",
                           "reference:dropped-barrier", status=None)
        self.assertEqual(result["verdict"], "unknown")

    def test_a_read_of_constant_memory_gives_a_barrier_nothing_to_order(self) -> None:
        wait = "controlBarrier(2, 2, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);"
        body = (f"uint i = k & 3u; {wait} uint v = c[i]; groupMemoryBarrier(); uint w = c[i]; memoryBarrierShared();"
                "atomicAdd(c[w & 3u], v);")
        head = f"{HEAD}layout(push_constant) uniform K {{ uint k; }};\n"
        shader = self.write("late.comp", f"{head}void main() {{ {body} }}")
        result = self.json("check", shader, "--translator", "reference:narrowed-barrier", status=None)
        self.assertEqual(result["verdict"], "unknown")

    def test_an_atomic_load_is_not_missing_because_a_barrier_before_it_is(self) -> None:
        body = "uint v = imageLoad(image, ivec2(0)).x; IDLE v += atomicLoad(a, 2, 0, 0); FENCE a = v;"
        self.assertEqual(self.outcome_with_barriers(body, "dropped"), "unknown")

    def test_an_idle_atomic_is_not_missing_because_a_barrier_before_it_is_narrowed(self) -> None:
        head = HEAD.replace("\n", "\n#extension GL_EXT_shader_atomic_float2 : require\n", 1)
        head += "layout(binding = 3) buffer Floats { float top; };\n"
        body = "imageLoad(image, ivec2(0)); WAIT imageAtomicAdd(image, ivec2(0), 0u); FENCE atomicMax(top, 0.0);"
        self.assertEqual(self.outcome_with_barriers(body, "narrowed", head), "unknown")

    def test_a_spare_read_is_not_taken_for_the_moved_load(self) -> None:
        body = ("uvec4 v = imageLoad(image, ivec2(0)); imageAtomicAdd(image, ivec2(0), 1u); imageLoad(image, ivec2(0));"
                "uint x = a; memoryBarrierBuffer(); imageStore(image, ivec2(x, 0), v); atomicAdd(b, 1u);")
        late = body.replace("uint x = a; memoryBarrierBuffer();", "memoryBarrierBuffer(); uint x = a;")
        self.assertEqual(self.key_against_late(body, late), "moved-load/past-barrier/buffer")

    def outcome_with_barriers(self, body: str, fault: str, head: str = HEAD) -> str:
        """WAIT orders buffers and IDLE nothing. FENCE is for buffers, and OTHER for memory that is not used."""
        order = "gl_StorageSemantics{}, gl_SemanticsAcquireRelease);"
        words = {"WAIT": "controlBarrier(2, 2, " + order.format("Buffer"), "IDLE": "controlBarrier(2, 2, 0, 0);",
                 "FENCE": "memoryBarrier(2, " + order.format("Buffer"),
                 "OTHER": "memoryBarrier(2, " + order.format("Shared")}
        for word, text in words.items():
            body = body.replace(word, text)
        shader = self.write("barriers.comp", f"{head}void main() {{ {body} }}")
        result = self.json("check", shader, "--translator", f"reference:{fault}-barrier", status=None)
        return result.get("key", result["verdict"])

    def test_a_needless_barrier_that_is_lost_makes_nothing_else_a_fault(self) -> None:
        body = "WAIT a = 0u; for (uint i = 0u; i < 2u; i++) { OTHER a = 0u; FENCE } IDLE"
        self.assertEqual(self.outcome_with_barriers(body, "dropped"), "unknown")
        result = self.json("check", self.write("parted.spvasm", PARTED_FENCES), "--msl-version", "2.3", "--translator",
                           "reference:dropped-barrier", status=None)
        self.assertEqual(result["verdict"], "unknown")

    def test_a_needless_barrier_that_is_narrowed_is_no_fault_among_many_idle_atomics(self) -> None:
        body = ("WAIT for (int i = 0;; i++) { atomicMax(b, 1u); FENCE if (i >= 3) break;"
                "atomicMax(b, 1u); a = 0u; atomicOr(b, 1u); }")
        self.assertEqual(self.outcome_with_barriers(body, "narrowed"), "unknown")

    def test_a_needed_barrier_that_is_lost_is_the_fault_itself(self) -> None:
        for body in ("atomicAdd(a, 2u); WAIT a = 0u; FENCE atomicAdd(a, 2u); OTHER",
                     "atomicAdd(a, 0u); IDLE atomicAdd(a, 0u); OTHER",
                     "atomicExchange(a, 1u); b = 1u; WAIT a = 0u; FENCE b = 1u;",
                     "for (uint i = 0u; i < 200u; i++) { atomicAdd(a, 2u); WAIT b = i; OTHER b = 0u; FENCE }"):
            key = self.outcome_with_barriers(body, "dropped")
            self.assertEqual(key, "synchronization/barrier-missing/barrier", body)
        for body in ("uint v = b; WAIT v += c[0]; OTHER a = v; FENCE", "OTHER b = 1u; b = a; WAIT b = 1u; OTHER"):
            key = self.outcome_with_barriers(body, "narrowed")
            self.assertEqual(key, "synchronization/barrier-narrowed/memory", body)

    def test_right_translations_that_campaigns_once_refuted(self) -> None:
        results = self.json_lines("check", Path(__file__).with_name("right"), "--translator", "reference", status=None)
        self.assertEqual(len(results), 4)
        for result in results:
            self.assertIn(result["verdict"], ("equivalent", "bounded", "unknown"), result["file"])

    def test_a_wait_does_not_order_a_store_that_nothing_acquires(self) -> None:
        body = "atomicExchange(a, 1u); b = 1u; IDLE a = 0u; FENCE b = 1u;"
        self.assertEqual(self.outcome_with_barriers(body, "dropped"), "unknown")

    def test_another_word_of_an_array_is_not_taken_for_a_spurious_failure(self) -> None:
        shader = self.write("rows.comp", f"{HEAD}layout(binding = 3, r32ui) uniform uimage2DArray layers;\n"
                            "void main() { imageLoad(layers, ivec3(0));\n"
                            "imageAtomicCompSwap(layers, ivec3(0, a, 0), 0u, 1u); }")
        result = self.json("check", shader, "--translator", "reference:unpadded-pitch", status=None)
        self.assertEqual(result["verdict"], "unknown")

    def test_only_the_guess_of_an_exchange_may_race_with_it(self) -> None:
        """SPIRV-Cross reads the guess again in its retry loop. Only a race with the other read could show that."""
        result = self.json("check", Path(__file__).with_name("two-reads.spvasm"), "--translator",
                           f"lib:{library('current')}", "--solver-time", 0.2, status=None)
        self.assertNotEqual(result["verdict"], "divergent")

    def test_later_reads_do_not_hide_that_only_a_guess_was_made_again(self) -> None:
        module = Path(__file__).with_name("guess-then-reads.spvasm")
        result = self.json("check", module, "--translator", f"lib:{library('current')}", "--solver-time", 0.2,
                           status=None)
        self.assertEqual(result["verdict"], "unknown")

    def test_a_spurious_failure_on_one_cell_explains_nothing_on_another(self) -> None:
        (finding, _) = self.json_lines("triage", Path(__file__).with_name("two-exchanges.spvasm"), "--translator",
                                       f"lib:{library('system')}", "--out", "out", "--no-confirm", status=1)
        self.assertEqual(finding["signature"], "moved-load.past-atomic.buffer+restrict")


class OrderingTest(ShaderTest):
    """Workgroups of 8 that tell their invocations apart, so that a finding needs two of them to meet at one word."""

    SHARED = ("#version 450\nlayout(local_size_x = 8) in; shared uint s[8];\n"
              "layout(binding = 0) buffer Cells { uint total, given[8], taken[8]; };\n")
    FILL = "s[i] = given[i];"
    HALVE = "if (i < n) s[i] += s[i + n];"
    SUM = "if (i == 0u) atomicAdd(total, s[0]);"

    def judge(self, body: str, translated: str) -> dict:
        """A right translation of `translated`, taken as one of `body`."""
        shaders = [self.write(name, f"{self.SHARED}void main() {{ uint i = gl_LocalInvocationIndex; {text} }}")
                   for name, text in (("source.comp", body), ("other.comp", translated))]
        self.mslfuzz("translate", shaders[1], "--translator", "reference", "-o", "other.metal")
        return self.json("check", shaders[0], "--metal", "other.metal", "--solver-time", 0.1, status=None)

    def reduction(self, start: str, body: str) -> str:
        return f"{start} for (uint n = 4u; n > 0u; n >>= 1) {{ {body} }} {self.SUM}"

    def test_a_barrier_may_move_to_the_top_of_its_loop_but_not_out_of_it(self) -> None:
        source = self.reduction(f"{self.FILL} barrier();", f"{self.HALVE} barrier();")
        self.assertEqual(self.judge(source, self.reduction(self.FILL, f"barrier(); {self.HALVE}"))["verdict"],
                         "unknown")
        result = self.judge(source, self.reduction(f"{self.FILL} barrier();", self.HALVE))
        self.assertEqual(result["key"], "synchronization/barrier-missing/barrier")
        self.assertRegex(result["why"], r"store to s\[(\d)\] by invocation \1 comes before the load of s\[\1\] by")

    def test_workgroup_memory_may_be_zeroed_first_but_not_later(self) -> None:
        rest = "taken[i] = s[7u - i];"
        source = f"{self.FILL} barrier(); {rest}"
        for zero, verdict in (("if (i == 0u) for (uint k = 0u; k < 8u; k++) s[k] = 0u;", "equivalent"),
                              ("s[7u - i] = 0u;", "unknown")):
            self.assertEqual(self.judge(source, f"{zero} barrier(); {source}")["verdict"], verdict)
        self.assertEqual(self.judge(source, f"{self.FILL} s[i] = 0u; barrier(); {rest}")["key"],
                         "extra-write/store/workgroup")

    def test_a_barrier_is_needed_only_where_two_invocations_meet(self) -> None:
        for store, load, verdict in ((self.FILL, "s[i]", "unknown"), (self.FILL, "s[7u - i]", "divergent"),
                                     ("if (i == 7u) s[0] = total;", "s[0]", "divergent")):
            result = self.judge(f"{store} barrier(); taken[i] = {load};", f"{store} taken[i] = {load};")
            self.assertEqual(result["verdict"], verdict, load)

    def test_a_load_must_be_done_before_another_invocation_stores_again(self) -> None:
        body = f"{self.FILL} barrier(); taken[i] = s[i ^ 1u]; WAIT s[i] = total; barrier(); given[i] = s[i ^ 2u];"
        result = self.judge(body.replace("WAIT", "barrier();"), body.replace("WAIT", ""))
        self.assertEqual(result["key"], "synchronization/barrier-missing/barrier")
        self.assertRegex(result["why"], "the load of .* comes before the store to")

    def test_workgroup_memory_may_be_kept_in_any_way_that_gives_the_same_outcome(self) -> None:
        source = f"{self.FILL} barrier(); taken[i] = s[i ^ 1u];"
        for store, load, verdict in (("s[7u - i] = given[i];", "s[7u - (i ^ 1u)]", "unknown"),
                                     ("s[7u - i] = given[i];", "s[i ^ 1u]", "divergent"),
                                     (self.FILL, "s[i ^ 2u]", "divergent"),
                                     ("s[i] = ~given[i];", "~s[i ^ 1u]", "unknown"),
                                     ("s[i] = ~given[i];", "s[i ^ 1u]", "divergent")):
            self.assertEqual(self.judge(source, f"{store} barrier(); taken[i] = {load};")["verdict"], verdict, load)

    def test_what_one_invocation_hands_to_all_may_be_encoded_or_worked_out_by_each(self) -> None:
        source = "if (i == 0u) s[0] = total; barrier(); taken[i] = s[0];"
        for other, verdict in ((source.replace("= total", "= ~total").replace("= s[0]", "= ~s[0]"), "unknown"),
                               ("barrier(); taken[i] = total;", "unknown"),
                               (source.replace("= s[0]", "= ~s[0]"), "divergent")):
            self.assertEqual(self.judge(source, other)["verdict"], verdict, other)


class SelfAuditTest(CliTest):
    """The parts of the self-audit that need no real execution."""

    def audit(self, *words: str | int) -> str:
        return self.program(BUILD / "self-audit", *words, SOURCE / "bench" / "audit" / "shaders").stdout

    def test_no_lawful_rewrite_gets_a_finding(self) -> None:
        report = self.audit("--rewrites", 120, "--translator", f"lib:{library('current')}")
        self.assertRegex(report, r"120 tried \([1-9]\d* compute, [1-9]\d* vertex, [1-9]\d* fragment\), 0 refuted")
        for kind in ("a tile transposed", "relaxed atomics on one cell merged", "the arguments rotated"):
            self.assertIn(f"  {kind}: ", report)

    def test_damage_that_is_still_proved_is_listed_and_kept(self) -> None:
        report = self.audit("--declarations", 150, "--translator", f"lib:{library('current')}", "--out", "kept")
        kept = len(list(self.folder.glob("kept/*.metal")))
        self.assertRegex(report, rf"150 tried .*, {kept} still proved\n.* divergent, .* ill-formed")
        self.assertRegex(report, r"that no statement names: \d+ equivalent.*\n +damaged-\d+:\d+: ")


class CampaignAlarms(CliTest):
    """Right translations by SPIRV-Cross, or ones that the options leave open, on which campaigns raised an alarm."""

    def verdict(self, name: str, source: str, *options: str) -> str:
        library("current")
        extensions = "".join(f"#extension GL_KHR_shader_subgroup_{it} : enable\n" for it in ("shuffle", "ballot"))
        return self.json("check", self.write(name, f"#version 450\n{extensions}{source}"), "--translator",
                         "spirv-cross:current", "--msl-version", "3.0", *options, status=None)["verdict"]

    def test_a_flattened_runtime_array_has_any_length(self) -> None:
        self.assertEqual(self.verdict("a.comp", "layout(binding = 0) buffer B { uint rows[][2]; };\n"
                                      "void main() { rows[2][1] = 1u; }", "--flatten-multidimensional-arrays"),
                         "equivalent")

    def test_padding_stays_padding_past_the_end_of_an_alias(self) -> None:
        module = self.write("a.comp", "#version 450\nlayout(binding = 0, std140) buffer Long { uint cells[4]; };\n"
                            "layout(binding = 0) buffer Short { uint first; };\nvoid main() { cells[3] = first; }")
        kernel = ("struct Long { metal::uint4 cells[4]; };\nkernel void main0(device Long& all [[buffer(0)]]) "
                  "{ all.cells[3] = all.cells[0].x; }")
        msl = self.write("a.metal", f"#include <metal_stdlib>\n{kernel}")
        self.assertEqual(self.json("check", module, "--metal", msl)["notes"][0]["name"], "padding-written")

    def test_padding_that_is_written_through_a_pointer_is_no_finding(self) -> None:
        module = self.write("a.comp", "#version 450\nlayout(binding = 0, std140) buffer Long { uint cells[4]; };\n"
                            "void main() { cells[3] = 1u; }")
        for lanes, verdicts in (("cells[3]", ("equivalent", "unknown")), ("cells[3].y", ("divergent",))):
            msl = self.write("a.metal", "#include <metal_stdlib>\nstruct Long { metal::uint4 cells[4]; };\n"
                             f"kernel void main0(device Long* all [[buffer(0)]]) {{ all->{lanes} = 1u; }}")
            self.assertIn(self.json("check", module, "--metal", msl, status=None)["verdict"], verdicts)

    def test_a_choice_by_an_undefined_value_may_be_a_branch(self) -> None:
        self.assertIn(self.verdict("a.frag", "layout(location = 0) out uint c;\n"
                                   "void main() { c = subgroupShuffleXor(1u, 4u) == 0u ? 3u : 0u; }"),
                      ("equivalent", "unknown"))

    def test_so_may_one_that_the_module_never_needs(self) -> None:
        self.assertIn(self.verdict("a.comp", "layout(binding = 0) buffer B { uvec4 mask; uint bit, last; };\n"
                                   "void main() { bit = subgroupBallotBitExtract(mask, 0u) ? 3u : 0u;\n"
                                   "last = subgroupBallot((subgroupShuffleXor(0u, 3u) < 1u ? 1u : 0u) == 0u).w; }"),
                      ("equivalent", "unknown"))

    def test_a_stage_buffer_is_no_unused_descriptor(self) -> None:
        self.assertEqual(self.verdict("a.tesc", "layout(vertices = 4) out; layout(binding = 3) uniform sampler2D s;\n"
                                      "void main() { gl_TessLevelInner[0] = 1.0; }", "--msl-argument-buffers",
                                      "--msl-force-active-argument-buffer-resources"), "equivalent")

    def test_an_evaluation_shader_that_writes_memory_has_no_outputs_before_2_1(self) -> None:
        source = ("layout(quads) in; layout(binding = 0) buffer B { uint x; };\n"
                  "void main() { x = 1u; gl_Position = vec4(1.0); }")
        self.assertEqual([self.verdict("a.tese", source, "--msl-version", version) for version in ("2.0", "2.1")],
                         ["bounded", "equivalent"])

    def test_a_fence_that_orders_nothing_may_be_a_barrier_before_3_2(self) -> None:
        self.assertIn(self.verdict("a.comp", "layout(local_size_x = 4) in;\n"
                                   "void main() { if (gl_LocalInvocationIndex == 0u) memoryBarrierShared(); }"),
                      ("bounded", "unknown"))

    def test_no_pipeline_has_multiview_and_a_layer_or_captured_output(self) -> None:
        layer = "#extension GL_ARB_shader_viewport_layer_array : require\nvoid main() { gl_Layer; }"
        self.assertEqual([self.verdict("a.vert", layer, "--msl-multiview"),
                          self.verdict("a.vert", "void main() {}", "--msl-multiview", "--msl-capture-output")],
                         ["unsupported"] * 2)

    def test_no_contraction_says_nothing_of_the_steps_of_a_remainder(self) -> None:
        self.assertEqual(self.verdict("a.comp", "layout(binding = 0) buffer B { float x, y; };\n"
                                      "void main() { precise float rest = mod(x, y); x = rest; }"), "bounded")

    def test_a_texture_in_an_untyped_table_is_as_coherent_as_its_cast(self) -> None:
        module = self.write("a.comp", "#version 450\n#extension GL_EXT_nonuniform_qualifier : require\n"
                            "layout(binding = 0, r32ui) uniform coherent uimage1D all[];\n"
                            "layout(push_constant) uniform P { uint i; };\n"
                            "void main() { imageStore(all[i], 0, uvec4(1u)); }")
        for coherence, verdict in ((", memory_coherence_device", "equivalent"), ("", "divergent")):
            texture = f"texture1d<uint, access::write{coherence}>"
            msl = self.write("a.metal", "#include <metal_stdlib>\nusing namespace metal;\n"
                             f"struct P {{ uint i; }}; template<typename T> struct Entry {{ T value; }};\n"
                             "kernel void main0(device const void* all [[buffer(0)]], constant P& p [[buffer(1)]]) {\n"
                             f"static_cast<const device Entry<{texture}>*>(all)[p.i].value.write(uint4(1u), 0u); }}")
            result = self.json("check", module, "--metal", msl, "--msl-version", "3.2", "--bind", "all=0.0",
                               status=None)
            self.assertEqual(result["verdict"], verdict, result["message"])

    def test_a_padded_element_is_copied_to_an_address_without_its_padding(self) -> None:
        module = self.write("a.comp", "#version 450\n#extension GL_EXT_buffer_reference : require\n"
                            "struct S { uint x; }; layout(buffer_reference, std140) buffer R { S cells[2]; };\n"
                            "layout(binding = 0, std140) buffer B { R to; S from[2]; } b;\n"
                            "void main() { b.to.cells[1] = b.from[0]; }")
        msl = self.write("a.metal",
                         "template<typename T, int n> struct Wide { T data; char padding[n - sizeof(T)]; };\n"
                         "struct S { uint x; }; struct R { Wide<S, 16> cells[2]; };\n"
                         "struct B { device R* to; char _m1_pad[8]; Wide<S, 16> from[2]; };\n"
                         "kernel void main0(device B& b [[buffer(0)]]) { b.to->cells[1] = b.from[0]; }")
        self.assertEqual(self.json("check", module, "--metal", msl, status=None)["verdict"], "equivalent")

    def test_a_layout_that_moltenvk_cannot_bind_is_declined(self) -> None:
        for count, verdict in ((22, "equivalent"), (23, "declined")):
            source = f"layout(binding = 0) buffer B {{ uint x; }} all[{count}]; void main() {{ all[1].x = 1u; }}"
            self.assertEqual(self.verdict("a.comp", source, "--preset", "moltenvk", "--msl-discrete-descriptor-set",
                                          "0"), verdict)

    def test_an_unsigned_format_may_reach_a_later_component(self) -> None:
        module = self.write("a.vert", "#version 450\nlayout(location = 0, component = 1) in int x;\n"
                            "void main() { gl_Position = vec4(x); }")
        for scalar, verdict in (("uint", "equivalent"), ("int", "unknown"), ("float", "divergent")):
            msl = self.write("a.metal", f"#include <metal_stdlib>\nstruct In {{ {scalar}2 x [[attribute(0)]]; }};\n"
                             "struct Out { float4 at [[position]]; };\n"
                             "vertex Out main0(In in [[stage_in]]) { return Out{float4(float(int(in.x.y)))}; }")
            result = self.json("check", module, "--metal", msl, "--msl-shader-input", "0", "u8", "2", status=None)
            self.assertEqual(result["verdict"], verdict, result["message"])

    def test_an_initializer_is_not_paired_with_a_later_store(self) -> None:
        module = self.write("a.comp", "#version 450\n#extension GL_EXT_null_initializer : require\n"
                            "layout(local_size_x = 4) in; shared int s[2] = {};\n"
                            "void main() { if (s[1] >= 1) s[1] = 0; }")
        self.assertIn(self.json("check", module, "--translator", "reference", status=None)["verdict"],
                      ("equivalent", "unknown"))

    def test_atomics_stay_matched_where_helpers_run_on(self) -> None:
        head = ("#version 450\n#extension GL_KHR_memory_scope_semantics : require\n"
                "#extension GL_KHR_shader_subgroup_arithmetic : require\n"
                "layout(binding = 0, r32ui) uniform uimage1D line; layout(location = 0) out uint c;\n")
        for choice in ("subgroupOr(0u > old)", "0u > old"):
            module = self.write("a.frag", f"{head}void main() {{ uint old = imageAtomicAdd(line, 3, 1u);\n"
                                "imageAtomicStore(line, 3, 0u, 3, 0, 0); bool is_helper = gl_HelperInvocation;\n"
                                f"c = subgroupAdd(1u); uint zero = {choice} ? 0u : 0u;\n"
                                "imageAtomicAdd(line, 3, 1u); c += zero; }")
            result = self.json("check", module, "--translator", "reference", "--msl-version", "3.1", status=None)
            self.assertIn(result["verdict"], ("equivalent", "unknown"))

    def test_a_1d_texture_is_sampled_without_neighbours(self) -> None:
        self.assertIn(self.verdict("a.frag", "layout(binding = 0) uniform sampler1D line;\n"
                                   "layout(binding = 1) buffer B { vec4 texel; };\n"
                                   "void main() { if (gl_FragCoord.x < 1) texel = textureLod(line, 0, 0); }"),
                      ("equivalent", "unknown"))

    def test_no_ios_device_has_subgroups_of_64(self) -> None:
        self.assertEqual(self.verdict("a.comp", "layout(binding = 0) buffer B { uvec4 bits; };\n"
                                      "void main() { bits.x = subgroupBallotBitCount(bits); }", "--msl-ios",
                                      "--msl-fixed-subgroup-size", "64"), "unsupported")

    def test_a_default_point_size_has_no_place_among_captured_outputs(self) -> None:
        module = self.write("a.vert", "#version 450\nvoid main() { gl_Position = vec4(1); }")
        msl = self.write("a.metal", self.mslfuzz("translate", module, "--msl-capture-output").stdout)
        result = self.json("check", module, "--metal", msl, "--msl-capture-output", "--msl-default-point-size", "1",
                           status=None)
        self.assertEqual(result["verdict"], "unsupported")
