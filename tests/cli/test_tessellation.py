"""The stages whose variables pass through buffers: right MSL is proved, and a value at the wrong place is refuted."""

from harness import library
from pairs import UNPROVED, Pairs
from refuting import refutes

VERTEX = """#version 460
layout(location = 0) in vec4 p;
layout(location = 0) out vec2 v;
layout(location = 2) out int w;
void main() { gl_Position = p; v = p.zw; w = gl_VertexIndex ^ (gl_InstanceIndex << 8); }
"""
CONTROL = """#version 460
layout(vertices = 3) out;
layout(location = 0) in vec2 a[];
layout(location = 2) in float b[];
layout(location = 0) out vec2 v[];
layout(location = 2) out float w[];
layout(location = 3) patch out float p;
layout(location = 4) patch out int q;
void main() {
    v[gl_InvocationID] = a[gl_InvocationID];
    w[gl_InvocationID] = b[gl_PatchVerticesIn - 1];
    barrier();
    if (gl_InvocationID == 0) {
        p = w[1];
        q = gl_PrimitiveID;
        gl_TessLevelOuter[0] = 1;
        gl_TessLevelOuter[1] = 2;
        gl_TessLevelInner[0] = 3;
    }
}
"""
EVALUATION = """#version 460
layout(quads) in;
layout(location = 0) in vec2 v[];
layout(location = 2) in float w[];
layout(location = 3) patch in float p;
layout(location = 4) patch in float q[2];
void main() { gl_Position = vec4(v[1].x + p, w[2] - q[gl_PrimitiveID & 1], gl_TessCoord.y, gl_TessLevelOuter[1]); }
"""
MESH = """#version 460
#extension GL_EXT_mesh_shader : require
layout(local_size_x = 4) in;
layout(triangles, max_vertices = 4, max_primitives = 2) out;
layout(location = 0) out float v[];
layout(location = 1) perprimitiveEXT out float f[];
struct Payload { float a, b; };
taskPayloadSharedEXT Payload payload;
void main() {
    uint i = gl_LocalInvocationIndex;
    SetMeshOutputsEXT(4, 2);
    gl_MeshVerticesEXT[i].gl_Position = vec4(i);
    v[i] = payload.a + i;
    if (i < 2) {
        gl_PrimitiveTriangleIndicesEXT[i] = uvec3(0, 1, 2) + i;
        f[i] = payload.b;
        gl_MeshPrimitivesEXT[i].gl_CullPrimitiveEXT = i == 1;
    }
}
"""
TASK = """#version 460
#extension GL_EXT_mesh_shader : require
layout(local_size_x = 4) in;
struct Payload { uint a[4], b; };
taskPayloadSharedEXT Payload payload;
void main() { payload.a[gl_LocalInvocationIndex] = gl_WorkGroupID.x + 1; EmitMeshTasksEXT(1, 2, 3); }
"""
CAPTURE, KERNEL = "--msl-capture-output", "--msl-vertex-for-tessellation"
MULTI_PATCH, RAW_INPUT = "--msl-multi-patch-workgroup", "--msl-raw-buffer-tese-input"


class Stage(Pairs):
    def setUp(self) -> None:
        super().setUp()
        library("current")  # the changes are to its text

    def compiled(self, stage: str, source: str) -> bytes:
        path = self.write(f"a.{stage}", source)
        self.program("glslangValidator", "-V", "--target-env", "spirv1.4", path, "-o", "a.spv")
        return (self.folder / "a.spv").read_bytes()

    def prove_stage(self, stage: str, source: str, *options: str, verdict: str = "equivalent") -> None:
        self.prove(self.compiled(stage, source), *options, name="a.spv", verdict=verdict)

    def changes(self, *pairs: tuple[str, str]) -> None:
        for old, new in pairs:
            with self.subTest(old=old, new=new):
                self.change(old, new)

    def leave_out_last(self, count: int) -> None:
        """Judges the MSL that SPIRV-Cross makes without the last words of the options."""
        self.judge(self.mslfuzz("translate", *self.words[:-count]).stdout, ("divergent",))


class CapturedOutput(Stage):
    @refutes(CAPTURE)
    def test_a_vertex_function(self) -> None:
        self.prove_stage("vert", VERTEX, CAPTURE)
        self.leave_out()
        self.changes((" - gl_BaseVertex", ""), (" - gl_BaseInstance", ""), ("Params[0]", "Params[0] * 2"),
                     ("float2 v [[", "float pad; float2 v [["), ("[[buffer(28)]]", "[[buffer(27)]]"))

    @refutes(KERNEL)
    def test_a_kernel(self) -> None:
        self.prove_stage("vert", VERTEX, CAPTURE, KERNEL)
        self.leave_out_last(1)
        self.changes(("y * spvStageInputSize.x", "y * spvStageInputSize.y"), (" + spvDispatchBase.x", ""),
                     ("spvDispatchBase.y", "spvDispatchBase.x"), ("ID >= spvStageInputSize", "ID > spvStageInputSize"),
                     ("float4 gl_Position;", "float4 gl_Position, pad;"))

    @refutes("--msl-vertex-index-type")
    def test_indices(self) -> None:
        self.prove_stage("vert", VERTEX, CAPTURE, KERNEL, "--msl-vertex-index-type", "1")
        self.leave_out_last(2)
        self.changes(("ushort* spvIndices", "uint* spvIndices"), ("[[buffer(21)]]", "[[buffer(20)]]"))

    @refutes("--msl-shader-output")
    def test_room_for_what_the_next_stage_reads(self) -> None:
        self.prove_stage("vert", VERTEX, CAPTURE, KERNEL, "--msl-shader-output", "1", "any32", "4")
        self.leave_out_last(4)
        self.changes(("uint4 m_", "uint2 m_"))

    def test_a_component_of_a_block_has_no_agreed_place(self) -> None:
        self.prove_stage("vert", "#version 460\nout Block { layout(location = 0, component = 3) float w; };\n"
                         "void main() { w = 1; }", CAPTURE, verdict="unsupported")

    @refutes("--msl-add-shader-output")
    def test_room_among_the_outputs_of_a_control_shader(self) -> None:
        self.prove_stage("tesc", CONTROL, MULTI_PATCH, "--msl-add-shader-output", "1", "any32", "2", "vertex",
                         verdict="bounded")
        self.leave_out_last(5)


class Control(Stage):
    MISPLACED = (("float2 v;\n    float w;", "float w;\n    float2 v;"), ("float p;", "float pad, p;"),
                 ("gl_out[1].w", "gl_out[2].w"), ("edgeTessellationFactor[1]", "edgeTessellationFactor[2]"),
                 ("spvTessLevel[gl_PrimitiveID].inside", "spvTessLevel[0].inside"),
                 ("[[buffer(26)]]", "[[buffer(25)]]"),
                 ("mem_flags::mem_device | ", ""), ("In = spvIndirectParams[0]", "In = 3"))

    def test_a_patch_for_each_threadgroup(self) -> None:
        self.prove_stage("tesc", CONTROL)
        self.changes(*self.MISPLACED, ("gl_PrimitiveID * 3", "gl_PrimitiveID * 4"), ("ID >= 3", "ID > 3"),
                     ("spvPatchOut[gl_PrimitiveID]", "spvPatchOut[0]"), ("attribute(2)", "attribute(1)"),
                     ("threadgroup_barrier(mem_flags::mem_threadgroup);", ""))

    @refutes(MULTI_PATCH)
    def test_several_patches_for_each_threadgroup(self) -> None:
        self.prove_stage("tesc", CONTROL, MULTI_PATCH, verdict="bounded")
        self.leave_out()
        self.changes(*self.MISPLACED, (" - gl_GlobalInvocationID.x % 3]", "]"), ("* spvIndirectParams[0]]", "* 3]"),
                     ("float b;", "float pad, b;"))

    def test_inputs_are_as_wide_as_the_stage_before_writes(self) -> None:
        source = """#version 460
            layout(vertices = 1) out;
            struct Pair { vec2 first; float second; };
            layout(location = 0) in Pair pair[];
            layout(location = 2) in float last[];
            layout(location = 0) patch out vec2 p;
            void main() { p = vec2(pair[0].second, last[1]); }"""
        self.prove_stage("tesc", source, MULTI_PATCH, "--msl-shader-input", "2", "any32", "4", verdict="bounded")
        self.leave_out_last(4)
        narrow = self.mslfuzz("translate", *self.words[:-4]).stdout
        self.words = (*self.words[:-3], "0", "any32", "4")
        self.judge(narrow.replace("float2 first", "float4 first"), ("bounded",))
        self.judge(narrow, ("divergent",))

    def test_threads_that_only_fetch_do_not_make_a_module_defined(self) -> None:
        self.prove_stage("tesc", CONTROL.replace("barrier();", "int zero = 0; q = 1 / zero;"), verdict="unknown")

    def test_threads_that_only_fetch_may_initialize_the_patch(self) -> None:
        self.prove("""; Version: 1.0
            OpCapability Tessellation
            OpMemoryModel Logical GLSL450
            OpEntryPoint TessellationControl %main "main" %input %output
            OpExecutionMode %main OutputVertices 1
            OpDecorate %input Location 0
            OpDecorate %output Location 0
            OpDecorate %output Patch
            %void = OpTypeVoid
            %function = OpTypeFunction %void
            %uint = OpTypeInt 32 0
            %four = OpConstant %uint 4
            %array = OpTypeArray %uint %four
            %to_input = OpTypePointer Input %array
            %to_output = OpTypePointer Output %uint
            %input = OpVariable %to_input Input
            %output = OpVariable %to_output Output %four
            %main = OpFunction %void None %function
            %entry = OpLabel
            %all = OpLoad %array %input
            OpReturn
            OpFunctionEnd""", verdict="bounded")
        self.change("= 4u;", "= 5u;", ("divergent", "unknown"))

    def test_masked_outputs(self) -> None:
        self.prove_stage("tesc", CONTROL, "--mask-stage-output-location", "3", "0", "--mask-stage-output-location", "4",
                         "0")
        self.leave_out()


class Evaluation(Stage):
    def test_attributes(self) -> None:
        self.prove_stage("tese", EVALUATION)
        self.changes(("gl_in[1].v", "gl_in[0].v"), ("attribute(3)", "attribute(9)"), ("q[1] = patchIn.q_1", "q[1] = 0"),
                     ("= patchIn.gl_TessLevelOuter[1]", "= patchIn.gl_TessLevelOuter[0]"),
                     ("patch(quad", "patch(triangle"))
        self.change("patch(quad, 0)", "patch(quad, 3)", ("equivalent",))
        self.change("patch(quad, 0)", "patch(quad, 2)", ("bounded",))

    def test_a_witness_is_a_point_of_the_triangle(self) -> None:
        self.prove_stage("tese", "#version 460\nlayout(triangles) in; void main() { gl_Position = gl_TessCoord.xyzz; }")
        self.change("gl_TessCoord.xyzz", "saturate(float4(gl_TessCoord, 1 - gl_TessCoord.x - gl_TessCoord.y))",
                    ("unknown",))
        self.changes(("xyzz", "xyzy"), ("xyzz", "xxzz"))

    @refutes("--msl-domain-lower-left")
    def test_the_origin_of_the_domain(self) -> None:
        self.prove_stage("tese", EVALUATION, "--msl-domain-lower-left")
        self.leave_out()
        self.changes(("1.0 - gl_TessCoord.y", "1.0 - gl_TessCoord.x"))

    def sized(self) -> str:
        """With the number of control points, which GLSL leaves to the control shader."""
        self.compiled("tese", EVALUATION)
        text = self.program("spirv-dis", "a.spv").stdout
        return text.replace("%main Quads", "%main Quads\nOpExecutionMode %main OutputVertices 4")

    @refutes(RAW_INPUT)
    def test_buffers(self) -> None:
        self.prove_stage("tese", EVALUATION, RAW_INPUT, verdict="bounded")
        self.prove(self.sized(), RAW_INPUT, name="a.spvasm")
        self.leave_out()
        self.changes(("gl_PrimitiveID * 4", "gl_PrimitiveID * 3"), ("spvPatchIn[gl_PrimitiveID]", "spvPatchIn[0]"),
                     ("float2 v;", "float4 v;"), ("[1] = spvTessLevel[gl_PrimitiveID]", "[1] = spvTessLevel[0]"),
                     ("patch(quad, 4)", "patch(quad, 3)"), ("[[buffer(20)]]", "[[buffer(19)]]"))

    def test_a_patch_whose_size_only_the_code_shows(self) -> None:
        msl = self.mslfuzz("translate", self.write("a.spvasm", self.sized()), RAW_INPUT, "--msl-ios").stdout
        self.assertIn("patch(quad)", msl)
        self.prove(self.compiled("tese", EVALUATION), RAW_INPUT, "--msl-ios", msl=msl, name="a.spv")
        self.changes(("gl_in[1].v", "gl_in[0].v"))


class Meshes(Stage):
    def test_a_mesh_shader(self) -> None:
        self.prove_stage("mesh", MESH)
        self.changes(("payload.b", "payload.a"), ("user(locn1)", "user(locn2)"), ("3u + 2u", "3u + 1u"),
                     ("spvV.v = v[spvVI]", "spvV.v = v[0]"), ("short(i == 1u)", "short(i != 1u)"),
                     ("count(spvMeshSizes.y)", "count(spvMeshSizes.x)"), ("4u, 2u)", "4u, 1u)"),
                     ("topology::triangle", "topology::line"), ("Primitive, 4, 2", "Primitive, 3, 2"),
                     ("[[primitive_culled]]", ""))
        self.change("threadgroup_barrier(mem_flags::mem_threadgroup);", "", UNPROVED)

    def test_a_flipped_mesh(self) -> None:
        self.prove_stage("mesh", MESH, "--flip-vert-y")
        self.leave_out()

    def test_a_mesh_with_no_primitives_needs_no_flip(self) -> None:
        self.prove_stage("mesh", MESH.replace("SetMeshOutputsEXT(4, 2);", ""), "--flip-vert-y")
        self.leave_out(("equivalent",))

    def test_a_task_shader(self) -> None:
        self.prove_stage("task", TASK)
        self.changes(("(1u, 2u, 3u)", "(1u, 3u, 2u)"), ("a[gl_LocalInvocationIndex]", "a[0]"),
                     ("struct Payload\n{", "struct Payload\n{ uint pad;"), ("[[object]]", "[[mesh]]"),
                     ("spvMgp.set_threadgroups_per_grid(uint3(1u, 2u, 3u));", ""))
