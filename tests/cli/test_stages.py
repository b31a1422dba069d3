"""Vertex and fragment interfaces: MSL that carries an option out is proved, and MSL that does not is refuted."""

import shlex

from harness import CliTest
from pairs import Pairs
from refuting import refutes

EXTENSIONS = ("EXT_multiview", "EXT_device_group", "ARB_shader_viewport_layer_array", "ARB_shader_stencil_export",
              "EXT_fragment_shader_barycentric")
HEAD = "#version 460\n" + "".join(f"#extension GL_{name} : enable\n" for name in EXTENSIONS)
PRESET = "--preset moltenvk"
WRONG_OUTPUT = "wrong-value/output/stage"


class StageTest(CliTest):
    """Judges one function, which is made of its parts, against the last module."""

    stage = ""

    def module(self, glsl: str) -> None:
        self.program("glslangValidator", "-V", self.write(f"a.{self.stage[:4]}", HEAD + glsl), "-o", "a.spv")

    def function(self, inputs: str, outputs: str, parameters: str, body: str) -> str:
        if inputs:
            parameters = "In in [[stage_in]]" + (parameters and f", {parameters}")
        result = "Out" if outputs else "void"
        return (f"using namespace metal;\nstruct In {{ {inputs} }};\nstruct Out {{ {outputs} }};\n"
                f"{self.stage} {result} main0({parameters}) {{\n" +
                (f"Out out = {{}};\n{body}\nreturn out;\n}}\n" if outputs else f"{body}\n}}\n"))

    def expect(self, expected: str, msl: str, options: str = "", *edits: str) -> None:
        """`expected` is a verdict or a fault key. The edits are pairs of an old and a new text."""
        for old, new in zip(edits[::2], edits[1::2]):
            self.assertIn(old, msl)
            msl = msl.replace(old, new)
        result = self.json("check", "a.spv", "--metal", self.write("a.metal", msl), "--msl-version", "4.0",
                           *shlex.split(options), status=None)
        self.assertIn(expected, (result["verdict"], result.get("key")), f"{options}\n{msl}\n{result['message']}")

    def expect_option(self, options: str, without: str, carried_out: str, key: str = WRONG_OUTPUT) -> None:
        self.expect("equivalent", carried_out, options)
        self.expect(key, without, options)


class VertexTest(StageTest):
    stage = "vertex"
    POSITION = "layout(location = 0) in vec4 p;\n"

    def vertex(self, body: str = "", outputs: str = "", parameters: str = "") -> str:
        return self.function("float4 p [[attribute(0)]];", f"float4 p [[position]]; {outputs}", parameters,
                             f"out.p = in.p;\n{body}")

    @refutes("--flip-vert-y", "--fixup-clipspace", "--preset")
    def test_changes_to_the_position(self) -> None:
        self.module(self.POSITION + "void main() { gl_Position = p; }")
        flip, fix = "out.p.y = -out.p.y;", "out.p.z = (out.p.z + out.p.w) * 0.5;"
        self.expect_option("--flip-vert-y", self.vertex(), self.vertex(flip))
        self.expect(WRONG_OUTPUT, self.vertex(flip))
        self.expect_option("--fixup-clipspace", self.vertex(), self.vertex(fix))
        self.expect("equivalent", self.vertex(f"{fix} // Adjust clip-space for Metal\n{flip}"), PRESET)
        self.expect("unknown", self.vertex(fix + flip), PRESET)
        self.expect(WRONG_OUTPUT, self.vertex("out.p.z = 0;" + flip), PRESET)

    @refutes("--msl-emulate-reversed-depth-viewport")
    def test_reversed_viewports(self) -> None:
        self.module(self.POSITION + "void main() { gl_Position = p; gl_ViewportIndex = gl_VertexIndex & 3; }")
        option = "--msl-emulate-reversed-depth-viewport"
        msl = self.vertex("out.v = id & 3;\nif (spvEmulatedReversedDepthViewportMask >> out.v & 1) "
                          "out.p.z = out.p.w - out.p.z;", "uint v [[viewport_array_index]];",
                          "uint id [[vertex_id]], constant uint& spvEmulatedReversedDepthViewportMask [[buffer(18)]]")
        self.expect_option(option, msl.replace("out.p.w - ", ""), msl)
        self.expect(WRONG_OUTPUT, msl, option, ">> out.v", "")
        self.expect("interface/slot/buffer", msl, option, "(18)", "(17)")
        self.expect("equivalent", msl, PRESET, "(18)", "(17)", "return", "out.p.y = -out.p.y; return")

    @refutes("--msl-default-point-size", "--msl-disable-point-size-builtin")
    def test_point_size(self) -> None:
        self.module(self.POSITION + "void main() { gl_Position = p; }")
        sized = self.vertex("out.s = 1.0;", "float s [[point_size]];")
        self.expect_option("--msl-default-point-size 1", self.vertex(), sized, "interface/output-missing/built-in")
        self.expect(WRONG_OUTPUT, sized, "--msl-default-point-size 2.5")
        self.expect("unknown", sized)
        self.expect("equivalent", sized, PRESET, "return", "out.p.y = -out.p.y; return")
        self.module(self.POSITION + "void main() { gl_Position = p; gl_PointSize = 3; }")
        sized = self.vertex("out.gl_PointSize = 3.0;", "float gl_PointSize [[point_size]];")
        plain = sized.replace(" [[point_size]]", "")
        self.expect_option("--msl-default-point-size 1", sized.replace("3.0", "1.0"), sized)
        self.expect_option("--msl-disable-point-size-builtin", sized, plain, "interface/output-kept/built-in")
        self.expect("equivalent", plain, PRESET, "return", "out.p.y = -out.p.y; return")

    @refutes("--msl-disable-rasterization", "--msl-auto-disable-rasterization")
    def test_disabled_rasterization(self) -> None:
        void = self.function("", "", "", "")
        self.module(self.POSITION + "void main() { gl_Position = p; }")
        self.expect_option("--msl-disable-rasterization", self.vertex(), void, "interface/output-kept/built-in")
        self.expect_option("--msl-auto-disable-rasterization", void, self.vertex(), "interface/output-missing/built-in")
        self.expect("equivalent", void, PRESET)
        self.module(self.POSITION + "void main() { gl_PointSize = p.x; }")
        self.expect_option("--msl-auto-disable-rasterization",
                           self.vertex("out.s = in.p.x;", "float s [[point_size]];"),
                           void, "interface/output-kept/built-in")

    @refutes("--mask-stage-output-location", "--mask-stage-output-builtin")
    def test_masked_outputs(self) -> None:
        self.module(self.POSITION + "layout(location = 0) out float whole[2];\n"
                    "layout(location = 2) out Block { float a, b; };\n"
                    "void main() { gl_Position = p; whole = float[](1, 2); a = 3; b = 4; gl_PointSize = 5; }")
        places = ["user(locn0)", "user(locn1)", "user(locn2)", "user(locn3)", "point_size"]

        def having(*kept: int) -> str:
            return self.vertex("".join(f"out.v{i} = {i + 1};" for i in kept),
                               "".join(f"float v{i} [[{places[i]}]];" for i in kept))

        self.expect_option("--mask-stage-output-location 0 0", having(1, 2, 3, 4), having(2, 3, 4),
                           "interface/output-kept/location")
        self.expect_option("--mask-stage-output-location 2 0", having(0, 1, 4), having(0, 1, 3, 4),
                           "interface/output-missing/location")
        self.expect_option("--mask-stage-output-builtin PointSize", having(0, 1, 2, 3, 4), having(0, 1, 2, 3),
                           "interface/output-kept/built-in")
        self.expect("unsupported", having(0, 1, 2, 3, 4), "--mask-stage-output-builtin Position", "[[position]]",
                    "[[user(locn9)]]")

    @refutes("--msl-no-clip-distance-user-varying")
    def test_distances_reach_the_next_stage(self) -> None:
        self.module(self.POSITION + "void main() { gl_Position = p; gl_ClipDistance[0] = p.x; }")
        alone = self.vertex("out.c[0] = in.p.x;", "float c [[clip_distance]] [1];")
        copied = self.vertex("out.d = out.c[0] = in.p.x;", "float c [[clip_distance]] [1]; float d [[user(clip0)]];")
        self.expect_option("", alone, copied, "interface/output-missing/built-in")
        self.expect_option("--msl-no-clip-distance-user-varying", copied, alone, "interface/output-kept/built-in")
        self.expect("unsupported", copied, "", "clip0", "clip00")
        self.module(self.POSITION + "void main() { gl_Position = p; gl_CullDistance[0] = p.x; }")
        self.expect("bounded", self.vertex("out.d = in.p.x;", "float d [[user(cull0)]];"))
        self.expect("interface/output-missing/built-in", self.vertex())

    @refutes("--msl-shader-input", "--msl-add-shader-input")
    def test_formats_of_inputs(self) -> None:
        self.module("layout(location = 0) in ivec2 n;\nvoid main() { gl_Position = vec4(n.x, n.y, 0, 1); }")
        msl = self.function("int2 n [[attribute(0)]];", "float4 p [[position]];", "",
                            "out.p = float4(int(in.n.x), int(in.n.y), 0, 1);")
        unsigned = msl.replace("int2", "uint2")
        self.expect_option("--msl-shader-input 0 u8 0", msl, unsigned, "interface/stage-type/input")
        self.expect_option("--msl-add-shader-input 0 any32 4 vertex", msl, msl.replace("int2", "int4"),
                           "interface/stage-lanes/input")
        self.expect("interface/stage-type/input", unsigned)
        self.expect("equivalent", unsigned, PRESET, "return", "out.p.y = -out.p.y; return")
        self.expect("unknown", msl, "", "In {", "In { float4 spare [[attribute(5)]];")

    def numbers(self, values: str, parameters: str, outputs: str = "", more: str = "") -> str:
        return self.function("", f"float4 p [[position]]; int2 n [[user(locn0)]]; {outputs}", parameters,
                             f"out.p = 0; out.n = int2({values}); {more}")

    def numbers_module(self, values: str) -> None:
        self.module(f"layout(location = 0) out ivec2 n;\nvoid main() {{ gl_Position = vec4(0); n = ivec2({values}); }}")

    @refutes("--msl-multiview", "--msl-multiview-no-layered-rendering", "--msl-view-index-from-device-index")
    def test_views(self) -> None:
        self.numbers_module("gl_ViewIndex, gl_InstanceIndex")
        given = "uint i [[instance_id]], uint base [[base_instance]], constant uint* spvViewMask [[buffer(24)]]"
        single, in_turn = self.numbers("0, i", "uint i [[instance_id]]"), self.numbers("spvViewMask[0], i", given)
        layered = self.numbers("spvViewMask[0] + (i - base) % spvViewMask[1], (i - base) / spvViewMask[1] + base",
                               given,
                               "uint layer [[render_target_array_index]];", "out.layer = out.n.x - spvViewMask[0];")
        self.expect_option("", single.replace("(0, i)", "(1, i)"), single)
        self.expect_option("--msl-multiview", in_turn, layered)
        self.expect(WRONG_OUTPUT, layered, "--msl-multiview", "out.n.x - spvViewMask[0]", "out.n.x")
        self.expect(WRONG_OUTPUT, layered, "--msl-multiview", "] + base", "]")
        self.expect_option("--msl-multiview --msl-multiview-no-layered-rendering", single, in_turn)
        self.expect_option("--msl-multiview --msl-view-index-from-device-index --msl-device-index 2", single,
                           single.replace("(0, i)", "(2, i)"))
        for msl in (single, in_turn, layered):
            self.expect("equivalent", msl, PRESET, "return", "out.p.y = -out.p.y; return")

    @refutes("--msl-device-index", "--msl-enable-base-index-zero")
    def test_indices_of_the_draw_and_the_device(self) -> None:
        self.numbers_module("gl_DrawID, gl_DeviceIndex")
        msl = self.numbers("*spvDrawIndex, 3", "constant uint* spvDrawIndex [[buffer(19)]]")
        self.expect_option("--msl-device-index 3", msl.replace(", 3", ", 0"), msl)
        self.expect(WRONG_OUTPUT, msl, "--msl-device-index 3", "*spvDrawIndex,", "0,")
        self.numbers_module("gl_VertexIndex, gl_InstanceIndex")
        given = "uint v [[vertex_id]], uint i [[instance_id]], uint a [[base_vertex]], uint b [[base_instance]]"
        self.expect_option("--msl-enable-base-index-zero", self.numbers("v - a, i", given),
                           self.numbers("v - a, i - b", given))

    def test_types_that_metal_refuses(self) -> None:
        self.module(self.POSITION + "void main() { gl_Position = p; }")
        msl = self.vertex(parameters="uint id [[vertex_id]]")
        self.expect("equivalent", msl, "", "uint id", "ushort id")
        self.expect("ill-formed/attribute/vertex_id", msl, "", "uint id", "int id")
        self.expect("unsupported", msl, "", "uint id", "uchar id")
        self.expect("ill-formed/attribute/position", msl, "", "float4 p [[position", "packed_float4 p [[position")
        self.expect("ill-formed/attribute/attribute", msl, "", "float4 p [[attr", "packed_float4 p [[attr")
        self.expect("ill-formed/entry-point/position", msl, "", "position", "user(locn0)")
        self.expect("unsupported", self.vertex(parameters="device uint& x [[buffer(0), raster_order_group(0)]]"))
        self.expect("unsupported", self.vertex(outputs="uint m [[sample_mask]];"))
        for options in "", PRESET:
            self.expect("unknown", self.vertex(outputs="uint layer [[render_target_array_index]];"), options)


class FragmentTest(StageTest):
    stage = "fragment"
    COLOR = "layout(location = 0) out vec4 c;\n"

    def fragment(self, value: str, inputs: str = "", parameters: str = "", outputs: str = "", more: str = "") -> str:
        return self.function(inputs, f"float4 c [[color(0)]]; {outputs}", parameters, f"out.c = {value}; {more}")

    @refutes("--msl-enable-frag-output-mask", "--msl-disable-frag-depth-builtin",
             "--msl-disable-frag-stencil-ref-builtin", "--msl-pad-fragment-output")
    def test_outputs_that_the_pipeline_lacks(self) -> None:
        self.module(self.COLOR + "layout(location = 1) out float d;\n"
                    "void main() { c = vec4(1); d = 2; gl_FragDepth = 0.5; gl_FragStencilRefARB = 3; }")
        members = {"d": "float d [[color(1)]];", "z": "float z [[depth(any)]];", "s": "uint s [[stencil]];"}
        values = {"d": 2, "z": 0.5, "s": 3}

        def having(names: str) -> str:
            return self.fragment("1", outputs="".join(members[name] for name in names),
                                 more="".join(f"out.{name} = {values[name]};" for name in names))

        self.expect_option("--msl-enable-frag-output-mask 0x1", having("dzs"), having("zs"),
                           "interface/output-kept/location")
        self.expect("interface/output-missing/location", having("zs"), "--msl-enable-frag-output-mask 0x3")
        self.expect_option("--msl-disable-frag-depth-builtin", having("dzs"), having("ds"),
                           "interface/output-kept/built-in")
        self.expect_option("--msl-disable-frag-stencil-ref-builtin", having("dzs"), having("dz"),
                           "interface/output-kept/built-in")
        self.expect_option("--msl-pad-fragment-output", having("dzs"), having("dzs").replace("float d", "float4 d"),
                           "interface/stage-lanes/output")
        self.expect("equivalent", having(""), PRESET)
        self.expect(WRONG_OUTPUT, having("z"), PRESET, "0.5", "0.25")

    @refutes("--msl-additional-fixed-sample-mask")
    def test_sample_masks(self) -> None:
        option, mask = "--msl-additional-fixed-sample-mask 0x22", "uint m [[sample_mask]];"
        self.module(self.COLOR + "void main() { c = vec4(1); }")
        fixed = self.fragment("1", outputs=mask, more="out.m = 0x22;")
        self.expect_option(option, self.fragment("1"), fixed, "interface/output-missing/built-in")
        self.expect(WRONG_OUTPUT, fixed)
        self.expect("equivalent", fixed, PRESET)
        self.expect("equivalent", self.fragment("1", "", "uint covered [[sample_mask]]", mask, "out.m = covered;"))
        self.module(self.COLOR + "void main() { c = vec4(gl_SampleMaskIn[0]); gl_SampleMask[0] = 6; }")
        both = self.fragment("int(covered & 0x22)", "", "uint covered [[sample_mask]]", mask,
                             "out.m = 6; out.m &= 0x22;")
        self.expect_option(option, both.replace("covered & 0x22", "covered"), both)
        self.expect(WRONG_OUTPUT, both, option, "&= 0x22", "= 0x22")
        self.expect("equivalent", both, PRESET)

    @refutes("--msl-force-sample-rate-shading")
    def test_forced_sample_rate(self) -> None:
        option, number = "--msl-force-sample-rate-shading", "uint n [[sample_id]]"
        self.module(self.COLOR + "void main() { c = vec4(1); }")
        self.expect_option(option, self.fragment("1"), self.fragment("1", "", number), "interface/sample-rate/dropped")
        self.module(self.COLOR + "void main() { c = gl_FragCoord.xyxy; }")
        msl = self.fragment("(at.xy + (get_sample_position(n) - 0.5)).xyxy", "", f"float4 at [[position]], {number}")
        self.expect_option(option, msl.replace("get_sample_position(n)", "float2(0.5)"), msl)
        self.expect("unknown", msl, option, "position(n)", "position(0)")
        self.expect("equivalent", msl, PRESET)

    def test_colours_keep_their_type_and_number(self) -> None:
        self.module("layout(location = 0) out uint c;\nvoid main() { c = 1; }")
        msl = self.function("", "uint c [[color(0)]];", "", "out.c = 1;")
        self.expect("equivalent", msl)
        self.expect("unknown", msl, "", "uint c", "ushort c")
        self.expect("interface/output-added/color", msl, "", "uint c", "float4 more [[color(6)]]; uint c")

    @refutes("--msl-check-discarded-frag-stores")
    def test_writes_after_a_discard(self) -> None:
        option = "--msl-check-discarded-frag-stores"
        head = "#extension GL_EXT_demote_to_helper_invocation : require\n" \
               "layout(binding = 0) buffer B { uint x, y; } b;\n"
        self.module(head + "void main() { if (b.x == 1) demote; b.y = 2; }")
        plain = self.function("", "", "device B& b [[buffer(0)]]", "if (b.x == 1) discard_fragment(); b.y = 2;")
        plain = "struct B { uint x, y; };\n" + plain
        guarded = plain.replace("b.y = 2", "if (!simd_is_helper_thread()) b.y = 2")
        self.expect_option(option, plain, guarded, "extra-write/after-discard/unguarded")
        # MoltenVK asks for guards on some devices only.
        self.expect("equivalent", plain, PRESET)
        self.expect("divergent", guarded, PRESET, "(!simd", "(simd")
        self.module(head + self.COLOR + "void main() { c = vec4(gl_HelperInvocation); if (b.x == 1) demote; b.y = 2; }")
        self.expect("equivalent", "struct B { uint x, y; };\n" + self.fragment(
            "simd_is_helper_thread()", "", "device B& b [[buffer(0)]]", "",
            "if (b.x == 1) discard_fragment(); b.y = 2;"), PRESET)

    def attachment(self, kind: str, value: str, index: int = 0) -> None:
        self.module(f"{self.COLOR}layout(binding = 0, input_attachment_index = {index}) uniform {kind};\n"
                    f"void main() {{ c = {value}; }}")

    @refutes("--msl-arrayed-subpass-input", "--msl-input-attachment-is-ds-attachment")
    def test_attachments_as_textures(self) -> None:
        self.attachment("subpassInput under", "subpassLoad(under)")
        plain = self.fragment("under.read(uint2(at.xy))", "", "texture2d<float> under [[texture(0)]], "
                              "float4 at [[position]], uint layer [[render_target_array_index]]")
        layered = plain.replace("texture2d", "texture2d_array").replace("xy))", "xy), layer)")
        self.expect_option("--msl-arrayed-subpass-input", plain, layered)
        self.expect("equivalent", layered, PRESET)
        viewed = layered.replace("float4 at", "constant uint* spvViewMask [[buffer(24)]], float4 at")
        viewed = viewed.replace("out.c =", "layer += spvViewMask[0]; out.c =")
        self.expect_option("--msl-multiview", layered, viewed, "divergent")
        self.expect("equivalent", viewed, PRESET)
        passing = plain.replace("Out {", "Out { float z [[depth(any)]];").replace("return", "out.z = at.z; return")
        self.expect_option("--msl-input-attachment-is-ds-attachment", plain, passing,
                           "interface/output-missing/built-in")
        self.expect("unknown", passing)
        self.expect("equivalent", passing, PRESET)
        self.expect(WRONG_OUTPUT, plain, "--msl-framebuffer-fetch")

    @refutes("--msl-framebuffer-fetch")
    def test_framebuffer_fetch(self) -> None:
        option = "--msl-framebuffer-fetch"
        self.attachment("subpassInput under[2]", "subpassLoad(under[1])", 2)
        msl = self.fragment("under", "", "float4 under [[color(3)]]")
        self.expect_option(option, msl.replace("color(3)", "color(2)"), msl)
        self.expect("unsupported", msl)
        self.expect("ill-formed/attribute/color", msl, option, "float4 under [[color(3)", "int4 u [[color(0)]], "
                    "float4 under [[color(3)")
        self.attachment("subpassInputMS under", "subpassLoad(under, gl_SampleID)", 3)
        self.expect("equivalent", msl, option, "float4 under", "uint n [[sample_id]], float4 under")
        self.attachment("subpassInputMS under", "subpassLoad(under, 1)", 3)
        self.expect(WRONG_OUTPUT, msl, option)

    def test_the_preset_binds_a_fetched_attachment_to_its_colour(self) -> None:
        source = self.write("fetch.frag", "#version 450\nlayout(location = 0) out vec4 c;\n"
                            "layout(input_attachment_index = 3, binding = 0) uniform subpassInput under;\n"
                            "void main() { c = subpassLoad(under); }")
        result = self.json("check", source, *PRESET.split(), "--msl-framebuffer-fetch")
        self.assertEqual(result["verdict"], "equivalent")

    def test_interpolants(self) -> None:
        inputs = ("interpolant<float2, interpolation::perspective> a [[user(locn0)]]; int n [[user(locn2)]];"
                  "interpolant<float2, interpolation::perspective> b [[user(locn1)]];")
        head = self.COLOR + "layout(location = 0) centroid in vec2 v[2];\nlayout(location = 2) flat in int n;\n"
        self.module(head + "void main() { c = vec4(v[0].x, interpolateAtSample(v[1].y, n & 3), "
                    "interpolateAtOffset(v[n & 1], vec2(0.25, -0.25))); }")
        msl = self.fragment("float4(in.a.interpolate_at_centroid().x, in.b.interpolate_at_sample(in.n & 3).y, "
                            "in.n & 1 ? in.b.interpolate_at_offset(to + 0.4375) "
                            ": in.a.interpolate_at_offset(to + 0.5))",
                            inputs).replace("out.c", "float2 to = float2(0.25, -0.25); out.c")
        self.expect("equivalent", msl)
        for old, new in [("centroid", "center"), ("n & 3", "n & 1"), ("in.b.interpolate_at_s", "in.a.interpolate_at_s"),
                         (" + 0.4375", ""), ("::perspective> b", "::no_perspective> b")]:
            self.expect(WRONG_OUTPUT, msl, "", old, new)
        self.expect("ill-formed/no-member/interpolant", msl, "", "centroid", "corner")
        self.expect("ill-formed", msl, "--msl-version 2.2")

    def test_barycentrics_and_values_at_vertices(self) -> None:
        self.module(self.COLOR + "layout(location = 0) pervertexEXT in float v[3];\n"
                    "void main() { c = vec4(gl_BaryCoordEXT.y, gl_BaryCoordNoPerspEXT.z, v[0], v[2]); }")
        msl = self.fragment("float4(in.p.y, in.l.z, in.v.get(vertex_index::first), in.v.get(vertex_index::third))",
                            "float2 p [[barycentric_coord]]; float3 l [[barycentric_coord, center_no_perspective]];"
                            "vertex_value<float> v [[user(locn0)]];")
        self.expect("equivalent", msl)
        for old, new in [("no_perspective", "perspective"), ("in.p.y", "in.p.x"), ("third", "second")]:
            self.expect(WRONG_OUTPUT, msl, "", old, new)

    def test_varyings_keep_their_shape(self) -> None:
        self.module(self.COLOR + "layout(location = 0) flat in ivec2 n;\nvoid main() { c = vec4(n.x); }")
        msl = self.fragment("in.n.x", "int2 n [[user(locn0)]];")
        self.expect_option("--msl-shader-input 0 other 4", msl, msl.replace("int2", "int4"),
                           "interface/stage-lanes/input")
        self.expect("unknown", msl, "", "int2", "int4")
        self.expect("equivalent", msl, PRESET, "int2", "int4")
        self.expect("ill-formed/attribute/centroid_perspective", msl, "", "0)]]; }", "0), centroid_perspective]]; }")

    @refutes("--msl-sample-dref-lod-array-as-grad", "--msl-agx-manual-cube-grad-fixup")
    def test_work_arounds_for_sampling(self) -> None:
        head = self.COLOR + "layout(location = 0) in vec4 v;\nlayout(binding = 0) uniform "
        self.module(head + "sampler1DArrayShadow t;\nvoid main() { c = vec4(textureLod(t, v.xyz, v.w)); }")
        given = "<float> t [[texture(0)]], sampler tSmplr [[sampler(0)]]"
        level = self.fragment("t.sample_compare(tSmplr, float2(in.v.x, 0.5), uint(rint(in.v.y)), in.v.z, "
                              "level(in.v.w))",
                              "float4 v [[user(locn0)]];", "depth2d_array" + given)
        step = "exp2(in.v.w - 0.5) / float2(t.get_width(), 1.0)"
        gradient = level.replace("level(in.v.w)", f"gradient2d({step}, {step})")
        self.expect_option("--msl-sample-dref-lod-array-as-grad", level, gradient,
                           "interface/work-around/level as gradient")
        self.expect("equivalent", gradient, PRESET)
        self.module(head + "samplerCube t;\nvoid main() { c = textureGrad(t, v.xyz, v.yzw, v.wzy); }")
        plain = self.fragment("t.sample(tSmplr, in.v.xyz, gradientcube(in.v.yzw, in.v.wzy))",
                              "float4 v [[user(locn0)]];", "texturecube" + given)
        helper = """float3 face(float3 p, float3 x) {
            float3 size = abs(p);
            return size.x >= max(size.y, size.z) ? x.yzx : size.y >= size.z ? x.xzy : x;
        }
        float3 project(float3 p, float3 gradient) {
            float3 q = face(p, p), g = face(p, gradient), size = abs(p);
            float2 d = g.xy - q.xy / q.z * g.z;
            return size.x >= max(size.y, size.z) ? d.xxy : d.xyx;
        }
        """
        projected = plain.replace("(in.v.yzw, in.v.wzy)", "(project(in.v.xyz, in.v.yzw), project(in.v.xyz, in.v.wzy))")
        self.expect_option("--msl-agx-manual-cube-grad-fixup", plain,
                           projected.replace("struct In", helper + "struct In"),
                           "divergent")


class Declarations(Pairs):
    def test_what_no_device_has_is_not_proved(self) -> None:
        self.prove("""#version 450
            #extension GL_ARB_fragment_shader_interlock : require
            layout(binding = 0, r32ui) uniform uimage2D picture;
            void main() { beginInvocationInterlockARB(); imageStore(picture, ivec2(0), uvec4(1));
                          endInvocationInterlockARB(); }""", name="a.frag")
        self.change("raster_order_group(0)", "raster_order_group(7)", ("equivalent",))
        self.change("raster_order_group(0)", "raster_order_group(8)", ("unsupported",))
        self.prove("""#version 450
            layout(location = 0) in uint a; layout(location = 0) out uint b; layout(binding = 0) uniform utexture2D t;
            layout(binding = 1) uniform sampler s;
            void main() { b = a + textureSize(usampler2D(t, s), 0).x; gl_Position = vec4(1); }""",
                   "--msl-version", "3.1", name="a.vert")
        self.change("uint a [[", "ulong a [[", ("unsupported",))
        self.change("texture2d<uint>", "texture2d<ulong>")
