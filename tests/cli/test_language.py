"""Options on dispatches, subgroups and arithmetic, and rarer constructs: right MSL is proved, and wrong MSL is not."""

import unittest

from harness import BUILD
from pairs import UNPROVED, Pairs
from refuting import refutes

SUBGROUPS = "".join(f"#extension GL_KHR_shader_subgroup_{name} : require\n"
                    for name in ("basic", "ballot", "shuffle", "vote", "arithmetic", "clustered"))
CELLS = "layout(binding = 0) buffer Cells { uint a, b, c[64]; float x, y, z; } cells;\n"
METAL = """#include <metal_stdlib>
using namespace metal;
struct Cells { uint a, b, c[64]; float x, y, z; };
"""


def compute(body: str, head: str = "") -> str:
    return f"#version 460\n{head}layout(local_size_x = 8) in;\n{CELLS}void main() {{ {body} }}\n"


def kernel(body: str, inputs: str = "", head: str = "") -> str:
    return f"{METAL}{head}kernel void main0(device Cells& cells [[buffer(0)]]{inputs}) {{\n{body}\n}}\n"


class Options(Pairs):
    @refutes("--msl-dispatch-base")
    def test_dispatch_base(self) -> None:
        source = compute("cells.a = gl_WorkGroupID.y; cells.b = gl_GlobalInvocationID.x;")
        self.prove(source, "--msl-dispatch-base")
        self.leave_out()
        self.change(" * gl_WorkGroupSize", "")
        self.prove(source, "--msl-dispatch-base", "--msl-version", "1.1")
        self.change("gl_WorkGroupID += spvDispatchBase", "gl_WorkGroupID += spvDispatchBase.yxz")
        self.change("[[buffer(29)]]", "[[buffer(28)]]")

    @refutes("--msl-fixed-subgroup-size")
    def test_fixed_subgroup_size(self) -> None:
        self.prove(compute("cells.a = gl_SubgroupSize; cells.b = gl_SubgroupGeMask.x;", SUBGROUPS),
                   "--msl-fixed-subgroup-size", "32")
        self.leave_out()
        self.change("gl_SubgroupSize = 32", "gl_SubgroupSize = 16")
        self.words = (self.words[0], "--preset", "moltenvk")
        self.judge(self.msl, ("equivalent",))

    @refutes("--msl-emulate-subgroups")
    def test_emulated_subgroups(self) -> None:
        self.prove(compute("if (subgroupElect()) cells.c[gl_SubgroupID] = gl_NumSubgroups + gl_SubgroupSize * 16 + "
                           "gl_SubgroupInvocationID * 256;", SUBGROUPS), "--msl-emulate-subgroups",
                   msl=kernel("cells.c[index] = 8 + 1 * 16;", ", uint index [[thread_index_in_threadgroup]]"))
        self.leave_out()
        self.change("[index]", "[0]")

    @refutes("--msl-ios-use-simdgroup-functions")
    def test_subgroups_on_ios(self) -> None:
        source = compute("cells.c[gl_LocalInvocationIndex] = subgroupShuffleXor(gl_SubgroupInvocationID, 1) + "
                         "subgroupBallot(gl_SubgroupID == cells.a).x;", SUBGROUPS)
        self.prove(source, "--msl-ios")
        self.change("quad_shuffle_xor(value, mask)", "quad_shuffle(value, mask)", UNPROVED)
        quads = self.msl.replace("quadgroup", "simdgroup")
        self.prove(source, "--msl-ios", "--msl-ios-use-simdgroup-functions")
        self.judge(quads, UNPROVED)

    @refutes("--msl-invariant-float-math")
    def test_invariant_float_math(self) -> None:
        self.prove(compute("cells.x = cells.x * cells.y + cells.z;"), "--msl-invariant-float-math")
        self.leave_out()
        head = "layout(binding = 1) buffer Matrices { mat3 m, n; vec3 v, w; };\n"
        self.prove(compute("v = m * n * v; w = w * m;", head), "--msl-invariant-float-math")
        self.change("m[i - 1]", "m[0]", UNPROVED)

    @refutes("--relax-nan-checks")
    def test_relaxed_nan_checks(self) -> None:
        source = """OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpEntryPoint Fragment %main "main" %in %out
            OpExecutionMode %main OriginUpperLeft
            OpDecorate %in Location 0
            OpDecorate %out Location 0
            %void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %float = OpTypeFloat 32
            %input = OpTypePointer Input %float %output = OpTypePointer Output %float
            %in = OpVariable %input Input %out = OpVariable %output Output
            %one = OpConstant %float 1 %two = OpConstant %float 2
            %main = OpFunction %void None %action %start = OpLabel
            %x = OpLoad %float %in %less = OpFUnordLessThan %bool %x %two %y = OpSelect %float %less %one %two
            OpStore %out %y OpReturn OpFunctionEnd"""
        self.prove(source, "--relax-nan-checks", name="a.spvasm")
        self.leave_out(("equivalent",))
        self.change(" < ", " <= ")
        self.words = self.words[:3]
        self.judge(self.msl, UNPROVED)

    @refutes("--force-zero-initialized-variables")
    def test_zero_initialization(self) -> None:
        self.prove(compute("uint v; if (cells.a > 1) v = 5; cells.b = v + g;", "uint g;\n"),
                   "--force-zero-initialized-variables")
        self.leave_out()
        self.assertEqual(self.json("check", *self.words, "--translator", "reference")["verdict"], "equivalent")

    def test_forms_of_arrays(self) -> None:
        source = compute("uint p[2][2] = {{cells.a, 1}, {2, cells.b}}, q[2][2] = p; cells.a = q[cells.b & 1][1];")
        self.prove(source, "--msl-force-native-arrays")
        self.change("dst[i] = src[i]", "dst[i] = src[0]")
        self.prove(compute("uint p[2][3]; p[1][0] = 1; p[0][1] = 2; cells.a = p[1][0];"),
                   "--flatten-multidimensional-arrays", "--msl-force-native-arrays")
        self.change("= 1u", "= 3u")


@unittest.skipUnless((BUILD / "translators" / "spirv-tools").exists(), "the system's glslang may be too old")
class Constructs(Pairs):
    def test_clusters(self) -> None:
        self.prove(compute("cells.c[gl_LocalInvocationIndex] = subgroupClusteredMin(gl_LocalInvocationIndex + 1, 2);",
                           SUBGROUPS),
                   msl=kernel("""uint other = numeric_limits<uint>::max();
                       uint2 active = as_type<uint2>((simd_vote::vote_t)simd_active_threads_mask());
                       if (extract_bits(active[(lane ^ 1) / 32], (lane ^ 1) % 32, 1))
                           other = simd_shuffle_xor(index + 1, 1);
                       cells.c[index] = min(index + 1, other);""",
                              ", uint index [[thread_index_in_threadgroup]], uint lane [[thread_index_in_simdgroup]]"))
        self.change("index + 1, 1)", "index + 1, 2)", UNPROVED)
        self.change("::max()", "::min()", UNPROVED)
        self.change("min(index + 1, other)", "quad_min(index + 1)", UNPROVED)

    def test_clustered_rotation(self) -> None:
        self.prove(compute("cells.c[gl_SubgroupInvocationID] = subgroupClusteredRotate(gl_SubgroupInvocationID, 1, 4);",
                           SUBGROUPS + "#extension GL_KHR_shader_subgroup_rotate : require\n"),
                   msl=kernel("cells.c[lane] = simd_shuffle(lane, ((lane + 1) & 3) + (lane & ~3));",
                              ", uint lane [[thread_index_in_simdgroup]]"))
        self.change(" + (lane & ~3)", "", UNPROVED)

    def test_quad_votes(self) -> None:
        self.prove(compute("cells.c[gl_LocalInvocationIndex] = uint(subgroupQuadAll(gl_LocalInvocationIndex < 6));",
                           SUBGROUPS + "#extension GL_EXT_shader_quad_control : require\n"),
                   msl=kernel("cells.c[index] = quad_all(index < 6);", ", uint index [[thread_index_in_threadgroup]]"))
        self.change("quad_all", "quad_any", UNPROVED)
        self.change("quad_all", "simd_all", UNPROVED)

    def test_initialized_workgroup_memory(self) -> None:
        barrier = "threadgroup_barrier(mem_flags::mem_threadgroup);"
        self.prove(compute("cells.c[gl_LocalInvocationIndex] = one + many[11 - gl_LocalInvocationIndex];",
                           "#extension GL_EXT_null_initializer : require\nshared uint one = {}, many[12] = {};\n"),
                   msl=kernel(f"""threadgroup uint one, many[12];
                       if (index == 0) one = 0; {barrier}
                       for (uint i = index; sizeof(uint) * i < sizeof(many); i += 8) many[i] = 0; {barrier} // last
                       cells.c[index] = one + many[11 - index];""", ", uint index [[thread_index_in_threadgroup]]"))
        self.change("one = 0", "one = 1")
        self.change("sizeof(many)", "32")
        self.change(f"{barrier} // last", "")

    def test_any_invocation_may_initialize_workgroup_memory(self) -> None:
        shared = "#extension GL_EXT_null_initializer : require\nshared uint many[3] = {};\n"
        for body in ("cells.c[many[1]] = 0;", "many[1] = 0; many[2] = 0;"):
            with self.subTest(body):
                source = self.write("zeroed.comp", compute(body, shared))
                result = self.json("check", source, "--translator", "reference", status=None)
                self.assertIn(result["verdict"], ("equivalent", "bounded", "unknown"))

    def test_ray_queries(self) -> None:
        self.prove(compute("""rayQueryEXT q;
            rayQueryInitializeEXT(q, near, cells.a, 15, vec3(cells.x), 1.0, vec3(0, 0, 1), cells.y);
            while (rayQueryProceedEXT(q))
                if (rayQueryGetIntersectionTypeEXT(q, false) == 0) rayQueryConfirmIntersectionEXT(q);
            cells.b = rayQueryGetIntersectionPrimitiveIndexEXT(q, true);
            rayQueryInitializeEXT(q, far, 0, 255, vec3(0), 0.0, vec3(1), 9.0);
            rayQueryProceedEXT(q);
            cells.z = rayQueryGetIntersectionTEXT(q, false);""", """#extension GL_EXT_ray_query : require
            layout(binding = 1) uniform accelerationStructureEXT near;
            layout(binding = 2) uniform accelerationStructureEXT far;
            """))
        for old, new in (("), near,", "), far,"), ("1.0, cells.y", "cells.y, 1.0"), ("15u", "7u"),
                         ("triangle_cull_mode::back", "triangle_cull_mode::front"),
                         ("commit_triangle_intersection", "abort"),
                         ("intersection_type()) - 1", "intersection_type())"),
                         ("get_committed_primitive_id", "get_candidate_primitive_id"),
                         ("get_committed_primitive_id", "get_committed_geometry_id")):
            with self.subTest(new):
                self.change(old, new, UNPROVED)
        self.change("get_committed_primitive_id", "get_committed_curve_parameter", ("unsupported",))

    def test_cooperative_matrices(self) -> None:
        self.prove(compute("""coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseA> a;
            coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseB> b;
            coopMatLoad(a, tiles.f, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
            coopMatLoad(b, tiles.f, 64, 16, gl_CooperativeMatrixLayoutColumnMajor);
            coopMatStore(b, tiles.f, 256, 8, gl_CooperativeMatrixLayoutRowMajor);
            coopMatStore(coopMatMulAdd(a, b, coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>(1)),
                         tiles.f, 320, 8, gl_CooperativeMatrixLayoutRowMajor);""",
                           """#extension GL_KHR_cooperative_matrix : require
            #extension GL_KHR_memory_scope_semantics : require
            layout(binding = 1) buffer Tiles { float f[384]; } tiles;
            """), msl=kernel("""simdgroup_float8x8 a, b, c = make_filled_simdgroup_matrix<float, 8, 8>(1.0), d;
                simdgroup_load(a, tiles.f);
                simdgroup_load(b, &tiles.f[64], 16, ulong2(0), true);
                simdgroup_store(b, &tiles.f[256], 8);
                simdgroup_multiply_accumulate(d, a, b, c);
                simdgroup_store(d, &tiles.f[320], 8);""",
                   ", device Tiles& tiles [[buffer(1)]]", "struct Tiles { float f[384]; };\n"))
        self.change("true", "false")
        self.change(", 16,", ", 8,")
        self.change("d, a, b, c", "d, b, a, c", UNPROVED)
        self.change("(1.0)", "(0.0)", UNPROVED)
        self.change("simdgroup_multiply_accumulate(d, a, b, c)", "d = a * b", ("unsupported",))

    def test_a_template_that_takes_a_texture_s_template(self) -> None:
        head = """template<typename T, template<typename, access = access::sample, typename = void> class Tex>
            vec<T, 4> first(const thread Tex<T>& t) { return t.read(uint2(0)); }
            """
        self.prove(compute("cells.x = texelFetch(image, ivec2(0), 0).y;",
                           "layout(binding = 1) uniform sampler2D image;"),
                   msl=kernel("cells.x = first(image).y;", ", texture2d<float> image [[texture(0)]]", head))
        self.change("(image).y", "(image).x")
        self.change("texture2d<float>", "texture2d<float, access::read>", ("ill-formed",))
        self.change("= access::sample", "= access::read", ("unsupported",))
        self.words += ("--msl-version", "3.2")
        self.judge(self.msl, ("unsupported",))

    def test_assumptions_and_logging(self) -> None:
        self.prove(compute("assumeEXT(cells.a < 4); cells.b = cells.a;", """#extension GL_EXT_spirv_intrinsics : require
            spirv_instruction(extensions = ["SPV_KHR_expect_assume"], capabilities = [5629], id = 5630)
            void assumeEXT(bool condition);
            """), "--msl-version", "3.2", msl=kernel("""#if __has_builtin(__builtin_assume)
                __builtin_assume(cells.a < 4);
                #endif
                os_log_default.log("%u", cells.a);
                cells.b = __builtin_expect(cells.a, 1);"""))
        self.change("< 4", "< 3")
        self.change("(cells.a, 1)", "(1, cells.a)")
        self.change('", cells.a', '", cells.a++')

    def test_newer_instructions(self) -> None:
        source = """OpCapability Shader OpCapability FMAKHR OpCapability ReplicatedCompositesEXT
            OpCapability FloatControls2
            OpExtension "SPV_KHR_fma" OpExtension "SPV_EXT_replicated_composites" OpExtension "SPV_KHR_float_controls2"
            OpMemoryModel Logical GLSL450
            OpEntryPoint Fragment %main "main" %in %out
            OpExecutionMode %main OriginUpperLeft
            OpExecutionModeId %main FPFastMathDefault %float %flags
            OpDecorate %in Location 0
            OpDecorate %out Location 0
            %void = OpTypeVoid %action = OpTypeFunction %void %float = OpTypeFloat 32 %pair = OpTypeVector %float 2
            %uint = OpTypeInt 32 0 %flags = OpConstant %uint 0x7000f
            %input = OpTypePointer Input %float %output = OpTypePointer Output %pair
            %in = OpVariable %input Input %out = OpVariable %output Output
            %two = OpConstant %float 2 %twos = OpConstantCompositeReplicateEXT %pair %two
            %main = OpFunction %void None %action %start = OpLabel
            %x = OpLoad %float %in %xs = OpCompositeConstructReplicateEXT %pair %x
            %fused = OpFmaKHR %pair %xs %xs %twos %product = OpFMul %pair %fused %xs %sum = OpFAdd %pair %product %xs
            OpStore %out %sum OpReturn OpFunctionEnd"""
        msl = METAL + """struct In { float x [[user(locn0)]]; };
            fragment float2 main0(In in [[stage_in]]) { return fma(float2(in.x), in.x, float2(2)) * in.x + in.x; }"""
        self.prove(source, msl=msl, name="a.spvasm")
        self.change("float2(2)", "float2(2, 0)")
        self.prove(source.replace("0x7000f", "0x7000e"), msl=msl, name="a.spvasm", verdict="bounded")
        self.prove(source.replace("0x7000f", "0x2000f"), msl=msl, name="a.spvasm", verdict="divergent")
