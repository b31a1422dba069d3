"""The options on buffers, textures and samplers: MSL that carries each out is proved, and other MSL is refuted."""

from harness import CliTest, library
from refuting import refutes

HEAD = """#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(set = 0, binding = 0) buffer Cells { uint at, size; vec4 point; uvec4 texel; } cells;
"""
TABLES = "layout(set = 1, binding = 1) uniform Table { uint first, second; } table;\n" \
         "layout(set = 1, binding = 2) uniform Rows { uint row; } rows[2];"
READS_TABLES = "cells.size = table.second + rows[cells.at].row;"
PICTURES = "layout(set = 1, binding = 0) uniform usampler2D picture; " \
           "layout(set = 1, binding = 3) uniform usampler2D other;"
FETCHES = "cells.texel = texelFetch(picture, ivec2(0), 0) + texelFetch(other, ivec2(1), 0) * 2;"
ARGUMENT_BUFFERS = "--msl-version 3.0 --msl-argument-buffers"


class ResourceTest(CliTest):
    def shader(self, declarations: str, body: str, name: str = "shader.comp") -> None:
        self.module = "shader.spv"
        source = self.write(name, f"{HEAD}{declarations}\nvoid main() {{ {body} }}\n")
        self.program("glslangValidator", "-V", source, "-o", self.module)

    def translate(self, options: str) -> str:
        return self.mslfuzz("translate", self.module, *options.split()).stdout

    def judge(self, msl: str, options: str) -> dict:
        return self.json("check", self.module, "--metal", self.write("judged.metal", msl), *options.split(),
                         status=None)

    def proved(self, options: str, verdict: str = "equivalent") -> str:
        """The translation, which is proved both with the translator's reflection and without."""
        result = self.json("check", self.module, *options.split(), status=None)
        self.assertEqual(result["verdict"], verdict, result)
        msl = self.translate(options)
        result = self.judge(msl, options)
        self.assertEqual(result["verdict"], verdict, result)
        return msl

    def refuted(self, msl: str, options: str, *edit: str, key: str = "") -> None:
        if edit:
            self.assertIn(edit[0], msl)
            msl = msl.replace(*edit)
        result = self.judge(msl, options)
        self.assertIn(result["verdict"], ("divergent", "ill-formed"), result)
        self.assertEqual(result["verdict"] == "ill-formed", key.startswith("ill-formed"), result)
        self.assertIn(key, result["key"])


class Buffers(ResourceTest):
    @refutes("--msl-dynamic-buffer")
    def test_dynamic_offsets(self) -> None:
        self.shader(TABLES, READS_TABLES)
        options = ARGUMENT_BUFFERS + " --msl-dynamic-buffer 1 1 --msl-dynamic-buffer 1 2"
        msl = self.proved(options)
        self.refuted(self.translate(ARGUMENT_BUFFERS), options)
        self.refuted(msl, options, "spvDynamicOffsets[2]", "spvDynamicOffsets[1]")
        self.refuted(msl, options, "spvDynamicOffsets[0]", "spvDynamicOffsets[3]")

    @refutes("--msl-inline-uniform-block")
    def test_inline_uniform_blocks(self) -> None:
        self.shader(TABLES, READS_TABLES)
        options = ARGUMENT_BUFFERS + " --msl-inline-uniform-block 1 1"
        self.proved(options)
        self.refuted(self.translate(ARGUMENT_BUFFERS), options, key="argument-buffer/inline block")

    def test_the_preset_leaves_room_for_an_inline_block(self) -> None:
        self.shader("layout(set = 1, binding = 0) uniform First { uint a; uvec4 b; } first;"
                    "layout(set = 1, binding = 1) uniform Second { uint a; } second;",
                    "cells.texel = first.b + second.a;")
        result = self.json("check", self.module, "--preset", "moltenvk", "--msl-inline-uniform-block", "1", "0")
        self.assertEqual(result["verdict"], "equivalent")

    @refutes("--msl-argument-buffers", "--msl-discrete-descriptor-set", "--msl-device-argument-buffer")
    def test_the_sets_that_have_argument_buffers(self) -> None:
        self.shader(TABLES, READS_TABLES)
        discrete = ARGUMENT_BUFFERS + " --msl-discrete-descriptor-set 1"
        device = ARGUMENT_BUFFERS + " --msl-device-argument-buffer 1"
        plain = self.proved(ARGUMENT_BUFFERS)
        self.refuted(self.proved(discrete), ARGUMENT_BUFFERS, key="argument-buffer/bound directly")
        self.refuted(plain, discrete, key="argument-buffer/discrete set")
        self.proved(device)
        self.refuted(plain, device, key="argument-buffer/address space")

    @refutes("--msl-force-active-argument-buffer-resources")
    def test_unused_descriptors_are_kept(self) -> None:
        self.shader(TABLES, "cells.size = rows[1].row;")
        options = ARGUMENT_BUFFERS + " --msl-force-active-argument-buffer-resources"
        self.proved(options)
        self.refuted(self.translate(ARGUMENT_BUFFERS), options, key="argument-buffer/unused descriptor")

    def test_ids_increase_and_do_not_collide(self) -> None:
        self.shader(TABLES, READS_TABLES)
        msl = self.translate(ARGUMENT_BUFFERS)
        self.refuted(msl, ARGUMENT_BUFFERS, "table [[id(0)]]", "table [[id(2)]]", key="ill-formed/duplicate-binding")
        self.refuted(msl, ARGUMENT_BUFFERS, "table [[id(0)]]", "table [[id(7)]]", key="ill-formed/attribute/id order")
        # Without an attribute a member has the next id, and a block in place has one for each of its members.
        self.refuted(msl.replace("table [[id(0)]]", "table"), ARGUMENT_BUFFERS, "rows [[id(1)]]", "rows [[id(0)]]",
                     key="ill-formed/duplicate-binding")
        self.refuted(msl.replace("(*spvDescriptorSet1.table)", "spvDescriptorSet1.table"), ARGUMENT_BUFFERS,
                     "constant Table* table", "Table table", key="ill-formed/duplicate-binding")

    def test_a_long_array_of_buffers_as_arguments(self) -> None:
        self.shader("layout(set = 1, binding = 0) buffer List { uint item; } lists[20];", "lists[cells.at].item = 1;")
        msl = self.proved("--msl-version 2.0")
        self.refuted(msl, "--msl-version 2.0", "lists_1,", "lists_2,")
        self.refuted(msl, "--msl-version 2.0", "        lists_19,\n", "")

    def test_an_array_of_descriptors_that_is_too_short(self) -> None:
        self.shader(TABLES, READS_TABLES)
        self.refuted(self.translate(ARGUMENT_BUFFERS), ARGUMENT_BUFFERS, "[[id(1)]][2]", "[[id(1)]][1]")

    def test_an_array_of_descriptors_that_is_too_long(self) -> None:
        self.shader("layout(set = 1, binding = 0) uniform utexture2D pictures[2]; "
                    "layout(set = 2, binding = 0) uniform sampler s;",
                    "cells.texel = texelFetch(usampler2D(pictures[cells.at], s), ivec2(0), 0);")
        for options in "--msl-version 3.0", ARGUMENT_BUFFERS:
            longer = self.proved(options).replace("<uint>, 2>", "<uint>, 3>")
            self.assertIn("has 3 descriptors", self.judge(longer, options)["message"])
            # A pipeline layout may have more than the module.
            for stated in "--preset moltenvk", options + " --msl-resource-binding 1 0 3 0 0 0":
                self.assertEqual(self.judge(longer, stated)["verdict"], "equivalent")

    def test_members_that_an_argument_buffer_cannot_have(self) -> None:
        self.shader(TABLES, READS_TABLES)
        msl = self.translate(ARGUMENT_BUFFERS)
        for old, new in [("cells [[id(0)]]", "cells [[id(0), raster_order_group(0)]]"),
                         ("cells [[id(0)]];", "cells [[id(0)]]; threadgroup uint* shared [[id(1)]];"),
                         ("uint4 texel;", "uint4 texel; threadgroup uint* shared;")]:
            self.assertEqual(self.judge(msl.replace(old, new), ARGUMENT_BUFFERS)["verdict"], "unsupported")

    def test_function_constants_keep_their_type_and_range(self) -> None:
        options = "--msl-version 3.0"
        self.shader("layout(constant_id = 2) const uint gain = 1;", "cells.size = gain;")
        signed = self.proved(options).replace("constant uint gain", "constant int gain", 1)
        self.assertIn("another type", self.judge(signed, options)["message"])
        self.assertEqual(self.judge(signed, "--preset moltenvk")["verdict"], "equivalent")
        self.shader("layout(constant_id = 1) const uint gain = 1;", "cells.size = gain;")
        self.refuted(self.translate(options), options, "struct Cells",
                     "constant uint far [[function_constant(65536)]];\nstruct Cells", key="ill-formed/binding-limit")

    def test_buffer_sizes(self) -> None:
        self.shader("layout(set = 0, binding = 1) buffer List { uint items[]; } list;",
                    "cells.size = list.items.length();")
        for options in "--msl-version 3.0", ARGUMENT_BUFFERS:
            self.refuted(self.proved(options), options, "spvBufferSizeConstants[1]", "spvBufferSizeConstants[0]")

    @refutes("--msl-runtime-array-rich-descriptor")
    def test_rich_descriptors(self) -> None:
        self.shader("layout(set = 1, binding = 0) buffer List { uint items[]; } lists[];",
                    "cells.size = lists[cells.at].items[0];")
        plain = "--msl-version 3.0 --msl-argument-buffer-tier 1"
        rich = plain + " --msl-runtime-array-rich-descriptor"
        self.proved(rich)
        self.refuted(self.proved(plain), rich)

    def test_tables_of_textures_and_their_samplers_are_matched_by_name(self) -> None:
        self.shader("layout(set = 1, binding = 0) uniform usampler2D pictures[];"
                    "layout(set = 1, binding = 1) uniform usampler2D others[];",
                    "cells.texel = textureLod(pictures[0], vec2(0), 0) - textureLod(others[cells.at], vec2(0), 0) + "
                    "textureLod(pictures[cells.at], vec2(1), 0);")
        options = "--msl-version 3.0 --msl-argument-buffer-tier 1"
        self.refuted(self.proved(options), options, "{othersSmplr_}", "{picturesSmplr_}")

    @refutes("--msl-resource-binding", "--msl-push-constant-buffer")
    def test_explicit_bindings(self) -> None:
        self.shader(PICTURES + "layout(push_constant) uniform Push { uint step; } push;", FETCHES +
                    "cells.at = push.step;")
        rows = "".join(f" --msl-resource-binding {row}" for row in ("0 0 1 5 0 0", "1 0 1 0 6 2", "1 3 1 0 3 7"))
        for base in "--msl-version 3.0", ARGUMENT_BUFFERS:
            options = base + rows + " --msl-push-constant-buffer 9"
            msl = self.proved(options)
            self.refuted(self.translate(base), options, key="interface/slot")
            self.refuted(msl, options, "[[buffer(9)]]", "[[buffer(10)]]", key="interface/slot")
            self.refuted(msl, options, "(7)]]", "(8)]]", key="interface/slot")

    def test_a_binding_gives_a_runtime_array_its_length(self) -> None:
        self.shader("layout(set = 1, binding = 0) uniform usampler2D pictures[];",
                    "cells.texel = texelFetch(pictures[cells.at], ivec2(0), 0);")
        options = ARGUMENT_BUFFERS + " --msl-resource-binding 1 0 12 0 0 12"
        self.refuted(self.proved(options), options, "<uint>, 12>", "<uint>, 11>")

    @refutes("--msl-decoration-binding")
    def test_decoration_bindings(self) -> None:
        self.shader(TABLES, READS_TABLES)
        self.proved("--msl-decoration-binding")
        self.shader(PICTURES, FETCHES)
        self.refuted(self.translate("--msl"), "--msl-decoration-binding", key="interface/slot")


class Textures(ResourceTest):
    @refutes("--msl-swizzle-texture-samples")
    def test_swizzles(self) -> None:
        self.shader(PICTURES, FETCHES)
        for base in "--msl-version 3.0", ARGUMENT_BUFFERS:
            options = base + " --msl-swizzle-texture-samples"
            msl = self.proved(options)
            self.refuted(self.translate(base), options)
            self.refuted(msl, options, "return x.b;", "return x.g;")
            self.refuted(msl, options, "spvSwizzleConstants[0]", "spvSwizzleConstants[1]")

    def test_a_table_has_the_swizzles_from_its_index_on(self) -> None:
        self.shader("layout(set = 1, binding = 0) uniform usampler2D pictures[];",
                    "cells.texel = texelFetch(pictures[cells.at], ivec2(0), 0);")
        options = "--msl-version 3.0 --msl-argument-buffer-tier 1 --msl-swizzle-texture-samples"
        self.refuted(self.proved(options), options, "picturesSwzl[", "picturesSwzl[1 + ")

    def test_swizzles_of_samples_and_gathers(self) -> None:
        self.shader(PICTURES,
                    "cells.texel = textureLod(picture, cells.point.xy, 0) + textureGather(other, vec2(0), 1);")
        options = "--msl-version 3.0 --msl-swizzle-texture-samples"
        msl = self.mslfuzz("translate", self.module, *options.split(), "--translator",
                           f"lib:{library('latest')}").stdout
        self.assertEqual(self.judge(msl, options)["verdict"], "equivalent")
        self.refuted(msl, options, "component::z);", "component::x);")
        self.refuted(self.translate("--msl-version 3.0"), options)

    @refutes("--msl-emulate-cube-array", "--msl-ios")
    def test_cube_arrays_as_arrays_of_faces(self) -> None:
        self.shader("layout(set = 1, binding = 0) uniform usamplerCubeArray cubes;",
                    "cells.texel = textureLod(cubes, cells.point, 0); cells.size = textureSize(cubes, 0).z;")
        options = "--msl-version 3.0 --msl-ios --msl-emulate-cube-array"
        msl = self.proved(options, "bounded")
        self.refuted(self.translate("--msl-version 3.0 --msl-ios"), options)
        self.refuted(msl, options, " / 6", "")
        self.assertNotIn(self.judge(msl.replace("? 2 : 3", "? 3 : 2"), options)["verdict"], ("equivalent", "bounded"))

    @refutes("--msl-texture-1d-as-2d")
    def test_1d_images_as_2d(self) -> None:
        self.shader("layout(set = 1, binding = 0) uniform usampler1D line;", "cells.texel = texelFetch(line, 1, 0);")
        self.proved("--msl-texture-1d-as-2d")
        self.refuted(self.translate("--msl"), "--msl-texture-1d-as-2d", key="texture-type/dimension")

    @refutes("--msl-texture-buffer-native", "--msl-texel-buffer-texture-width")
    def test_texel_buffers(self) -> None:
        self.shader("layout(set = 1, binding = 0) uniform usamplerBuffer line;", "cells.texel = texelFetch(line, 70);")
        native, narrow = "--msl-version 3.0 --msl-texture-buffer-native", "--msl-texel-buffer-texture-width 64"
        self.proved(native)
        self.proved(narrow)
        self.refuted(self.translate("--msl"), native, key="texture-type/dimension")
        self.refuted(self.translate("--msl"), narrow)

    @refutes("--msl-r32ui-linear-texture-align", "--msl-r32ui-linear-texture-align-constant-id", "--msl-version")
    def test_image_atomics(self) -> None:
        self.shader("layout(set = 1, binding = 0, r32ui) uniform uimage2D counts;",
                    "imageAtomicAdd(counts, ivec2(0, 1), 1);")
        plain = self.translate("--msl")
        for options in "--msl-r32ui-linear-texture-align 64", "--msl-r32ui-linear-texture-align-constant-id 7":
            self.proved(options)
            self.refuted(plain, options)
        # The alignment is the device's.
        self.assertEqual(self.judge(self.translate("--msl-r32ui-linear-texture-align 64"),
                                    "--preset moltenvk")["verdict"],
                         "equivalent")
        self.refuted(plain, "--msl-version 1.1", key="ill-formed")

    @refutes("--msl-no-readwrite-texture-fences")
    def test_texture_fences(self) -> None:
        self.shader("layout(set = 1, binding = 0, r32ui) uniform uimage2D counts;",
                    "imageStore(counts, ivec2(0), uvec4(1)); cells.size = imageLoad(counts, ivec2(cells.at)).x;")
        options = "--msl-version 3.0 --msl-no-readwrite-texture-fences"
        msl = self.proved(options)
        self.refuted(msl, "--msl-version 3.0")
        self.refuted(msl, options, "uint4(1u)", "uint4(2u)")

    def test_a_depth_texture_needs_a_depth_format(self) -> None:
        self.shader("layout(set = 1, binding = 0) uniform sampler2D colours; "
                    "layout(set = 1, binding = 1) uniform sampler2DShadow shadows;",
                    "cells.point.x = textureLod(colours, vec2(0), 0).x; "
                    "cells.point.y = textureLod(shadows, vec3(0), 0);")
        msl = self.proved("--msl-version 3.0")
        self.refuted(msl.replace("level(0.0)).x", "level(0.0))"), "--msl-version 3.0", "texture2d<float>",
                     "depth2d<float>", key="texture-type/depth")
        self.refuted(msl, "--msl-version 3.0", "depth2d<float>", "texture2d<float>", key="ill-formed")

    @refutes("--msl-combined-sampler-suffix", "--rename-entry-point", "--rename-interface-variable")
    def test_names(self) -> None:
        self.shader(PICTURES + "layout(location = 2) in vec4 tint;", FETCHES + "cells.point = tint;", "shader.frag")
        plain = self.translate("--msl")
        for options in ("--msl-combined-sampler-suffix _s", "--rename-entry-point main shade frag",
                        "--rename-interface-variable in 2 hue"):
            self.proved(options)
            self.refuted(plain, options, key="interface/name")
