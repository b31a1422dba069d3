"""mslfuzz confirm, and a slice of the self-audit."""

import re
import shutil
import unittest
from typing import Any

from harness import BUILD, SIGNED_MAX, CliTest, Word, library

FAULTY = ("--translator", "reference:texture-sign", "--msl-version", "3.1")
RIGHT = ("--translator", "reference", "--msl-version", "3.1")


class ConfirmTest(CliTest):
    def confirm(self, *words: Word, status: int) -> dict[str, Any]:
        result = self.json("confirm", SIGNED_MAX, *words, status=status)
        if "package " in result["execution_message"]:
            raise unittest.SkipTest(result["execution_message"])
        return result

    def test_runs_that_agree_do_not_contradict_an_undefined_result(self) -> None:
        module = self.write("a.frag", "#version 450\n#extension GL_EXT_demote_to_helper_invocation : require\n"
                            "layout(binding = 0) buffer B { vec4 x; } b; layout(binding = 1) uniform sampler2D t;\n"
                            "void main() { b.x = texture(t, vec2(0)); demote; }")
        result = self.json("confirm", module, "--translator", f"lib:{library('current')}", "--msl-version", "2.3",
                           "--msl-check-discarded-frag-stores", status=1)
        self.assertEqual((result["verdict"], result["execution"]), ("divergent", "not-run"))

    def test_the_founding_fault_is_confirmed(self) -> None:
        result = self.confirm(*FAULTY, status=1)
        self.assertEqual((result["verdict"], result["execution"]), ("divergent", "confirmed"))
        self.assertIn("0xffffffff after the MSL", result["execution_message"])
        self.assertIn("llvmpipe", result["device"])

    def test_the_stand_in_contradicts_nothing_that_is_assumed_of_the_real_header(self) -> None:
        msl = self.mslfuzz("translate", SIGNED_MAX, *RIGHT).stdout
        for name in ("int3", "metal"):
            result = self.confirm("--metal", self.write("name.metal", f"{msl}struct {name} {{ int x; }};\n"), status=1)
            self.assertEqual((result["kind"], result["execution"]), ("redeclared", "not-run"))

    def test_a_syntax_error_within_an_attribute_is_beyond_clang(self) -> None:
        msl = self.mslfuzz("translate", SIGNED_MAX, *RIGHT).stdout.replace("[[texture(0)]]", "[[texture()]]")
        result = self.confirm("--metal", self.write("empty.metal", msl), status=1)
        self.assertEqual((result["kind"], result["execution"]), ("syntax", "not-run"))

    def execution_of(self, declarations: str, body: str, *flags: Word) -> str:
        extensions = ("nonuniform_qualifier", "buffer_reference", "shader_explicit_arithmetic_types_int64")
        head = "".join(f"#extension GL_EXT_{name} : require\n" for name in extensions)
        shader = self.write("one.comp", f"#version 450\n{head}{declarations}\nvoid main() {{ {body} }}\n")
        translator = f"lib:{library('current')}"
        result = self.json("confirm", shader, "--msl-version", "3.1", "--translator", translator, *flags)
        self.assertEqual(result["verdict"], "equivalent")
        return result["execution"]

    def test_a_buffer_is_not_taken_for_the_image_beside_it(self) -> None:
        image = "layout(binding = 0, r32ui) uniform uimage2D image;"
        add = "imageAtomicAdd(image, ivec2(0), 1u) + 1u"
        table = f"{image} layout(binding = 1) buffer Cell {{ uint v; }} cells[];"
        flags = ("--msl-argument-buffer-tier", 1, "--msl-decoration-binding")
        self.assertEqual(self.execution_of(table, f"cells[gl_WorkGroupID.x].v = {add};", *flags), "confirmed")
        named = f"{image} layout(binding = 1) buffer atomic_sum {{ uint v; }} cell;"
        self.assertEqual(self.execution_of(named, f"cell.v += {add};"), "confirmed")

    def test_the_low_bits_of_an_address_contradict_nothing(self) -> None:
        declarations = ("layout(buffer_reference) buffer Far { uint v; };"
                        "layout(binding = 0) buffer Near { uint64_t address; };")
        self.assertEqual(self.execution_of(declarations, "Far(address).v = uint(address) & 0xf00u;"), "not-run")

    def test_nor_do_they_beside_the_inputs_of_a_stage(self) -> None:
        declarations = ("layout(buffer_reference) buffer Far { uint v; };"
                        "layout(binding = 0) buffer Near { uint64_t address; };")
        self.assertEqual(self.execution_of(declarations, "Far(address).v = uint(address) + gl_WorkGroupID.x;"),
                         "not-run")

    def test_nor_do_they_where_only_the_module_stores_them(self) -> None:
        shader = self.write("low.comp", "#version 450\n#extension GL_EXT_buffer_reference_uvec2 : require\n"
                            "layout(buffer_reference) buffer Far { uint v; };\n"
                            "layout(binding = 0) buffer Near { Far far; uint low; } near;\n"
                            "void main() { near.far.v = 1u; near.low = uvec2(near.far).x; }\n")
        msl = self.mslfuzz("translate", shader, "--msl-version", "3.1").stdout
        wrong = self.write("low.metal", re.sub(r"near.low = .*", "near.low = 7u;", msl))
        result = self.json("confirm", shader, "--metal", wrong, "--msl-version", "3.1", status=1)
        self.assertEqual(result["execution"], "not-run")
        self.assertIn("bits of a device address", result["execution_message"])

    def test_a_shift_past_the_width_is_not_run_as_cpp_would(self) -> None:
        shader = self.write("shift.comp", "#version 450\nlayout(binding = 0) buffer B { uint a; };\n"
                            "void main() { a = 5u; }\n")
        msl = self.mslfuzz("translate", shader).stdout.replace("5u", "(4294967294u << 40u)")
        result = self.json("confirm", shader, "--metal", self.write("shift.metal", msl), status=1)
        self.assertEqual(result["execution"], "not-run")

    def test_the_size_of_a_level_past_the_last_contradicts_nothing(self) -> None:
        shader = self.write("size.comp", "#version 450\nlayout(binding = 0) buffer B { int a; };\n"
                            "layout(binding = 1) uniform sampler2D picture;\n"
                            "void main() { a = textureSize(picture, 0).x; }\n")
        msl = self.mslfuzz("translate", shader).stdout.replace("get_width()", "get_width(1)")
        result = self.json("confirm", shader, "--metal", self.write("size.metal", msl), status=1)
        self.assertEqual(result["execution"], "confirmed")

    def test_a_witness_has_no_buffer_of_no_bytes(self) -> None:
        shader = self.write("length.comp", "#version 450\nlayout(binding = 0) buffer A { uint a[]; };\n"
                            "layout(binding = 1) buffer B { uint b; };\nvoid main() { b = a.length() + 2; }\n")
        msl = self.mslfuzz("translate", shader).stdout.replace(" + 2", " + 3")
        result = self.json("confirm", shader, "--metal", self.write("length.metal", msl), status=1)
        self.assertEqual((result["verdict"], result["execution"]), ("divergent", "confirmed"))

    def test_a_right_translation_is_confirmed(self) -> None:
        result = self.confirm(*RIGHT, "--inputs", 3, status=0)
        self.assertEqual((result["verdict"], result["execution"], result["inputs"]), ("equivalent", "confirmed", 3))
        self.assertIn("not Apple's compiler", self.mslfuzz("confirm", SIGNED_MAX, *RIGHT).stdout)

    def test_ill_formed_msl_is_confirmed_by_the_compiler(self) -> None:
        msl = self.mslfuzz("translate", SIGNED_MAX, *RIGHT).stdout
        end = msl.rindex("}")
        metal = self.write("bad.metal", f"{msl[:end]}uint copy = _999;\n}}\n")
        result = self.confirm("--metal", metal, "--msl-version", "3.1", status=1)
        self.assertEqual((result["verdict"], result["execution"]), ("ill-formed", "confirmed"))
        self.assertIn("'_999'", result["execution_message"])

    def test_the_verdict_stands_without_a_driver_or_a_compiler(self) -> None:
        self.confirm(*FAULTY, status=1)
        nowhere = {"VK_ICD_FILENAMES": str(self.folder / "none.json")}
        result = self.json("confirm", SIGNED_MAX, *FAULTY, status=1, environment=nowhere)
        self.assertEqual((result["verdict"], result["execution"]), ("divergent", "not-run"))
        self.assertIn("mesa-vulkan-drivers", result["execution_message"])
        result = self.json("confirm", SIGNED_MAX, *FAULTY, "--compiler", self.folder / "none", status=1)
        self.assertEqual((result["verdict"], result["execution"]), ("divergent", "not-run"))

    def test_a_fault_in_workgroup_memory_is_not_put_down_to_another_invocation(self) -> None:
        self.confirm(*RIGHT, status=0)
        shader = self.write("shared.comp", "#version 450\nshared uint s;\n"
                                           "void main() { s = 0u; uint v = s; atomicAdd(s, 1u); atomicAdd(s, v); }")
        words = ("confirm", shader, "--optimize", "--amber", "out.amber", "--translator")
        done = self.mslfuzz(*words, f"lib:{library('system')}", status=1)
        self.assertIn("workgroup memory is not compared", done.stdout)
        self.assertIn("cannot read workgroup memory", done.stderr)
        self.assertNotIn("needs another invocation", done.stdout + done.stderr)
        self.write("shared.comp", "#version 450\nlayout(local_size_x = 2) in;\nshared uint s;\n"
                                  "layout(binding = 0) buffer B { uint r[2]; };\nvoid main() { atomicExchange(s, 0u); "
                                  "barrier(); r[gl_LocalInvocationIndex] = atomicAdd(s, 1u); }")
        self.assertIn("needs another invocation", self.mslfuzz(*words, "reference:split-atomic", status=1).stdout)

    def test_an_unreadable_module_is_invalid(self) -> None:
        result = self.json("confirm", self.write("junk.spv", b"\x00\x01junk"), *RIGHT, status=2)
        self.assertEqual((result["verdict"], result["execution"]), ("invalid", "not-run"))
        self.assert_refused("mslfuzz: empty.spv: invalid: the module is empty", "confirm",
                            self.write("empty.spv", b"").name, *RIGHT, "--amber", "out.amber")

    def test_many_modules_share_a_compilation(self) -> None:
        self.confirm(*RIGHT, status=0)
        text = SIGNED_MAX.read_text()
        self.write("many/a.spvasm", text)
        self.write("many/b.spvasm", text.replace("OpAtomicSMax", "OpAtomicUMax"))
        self.write("many/notes.txt", "not a module")
        self.write("empty.spv", b"")
        compiler = self.write("compiler", f'#!/bin/sh\necho >>"{self.folder}/calls"\nexec clang++ "$@"\n')
        compiler.chmod(0o755)
        self.json("confirm", "many/b.spvasm", *FAULTY, "--compiler", compiler)
        calls_for_one = (self.folder / "calls").read_text()
        results = self.json_lines("confirm", "many", "empty.spv", *FAULTY, "--compiler", compiler, status=1)
        self.assertEqual([(each["file"], each["verdict"], each["execution"]) for each in results],
                         [("many/a.spvasm", "divergent", "confirmed"), ("many/b.spvasm", "equivalent", "confirmed"),
                          ("empty.spv", "invalid", "not-run")])
        self.assertEqual((self.folder / "calls").read_text(), 2 * calls_for_one)
        self.assertIn("Execution: 2 confirmed, 0 contradicted", self.mslfuzz("confirm", "many", *RIGHT).stdout)
        self.assert_refused("one module, and 2 were given", "confirm", "many", "--amber", "out.amber")
        self.assert_refused("one module, and 2 were given", "confirm", "many", "--metal", "out.metal")

    def test_modules_beyond_one_batch_keep_their_order(self) -> None:
        names = [self.write(f"many/{index:03}.spv", b"").relative_to(self.folder).as_posix() for index in range(130)]
        self.assertEqual([each["file"] for each in self.json_lines("confirm", "many", *RIGHT, status=2)], names)

    def test_an_amber_script_is_written_for_a_divergence_only(self) -> None:
        self.mslfuzz("confirm", SIGNED_MAX, *FAULTY, "--amber", "fault.amber", status=1)
        self.assertIn("\nEXPECT ", (self.folder / "fault.amber").read_text())
        done = self.mslfuzz("confirm", SIGNED_MAX, *RIGHT, "--amber", "none.amber")
        self.assertIn("no Amber script", done.stderr)
        self.assertFalse((self.folder / "none.amber").exists())

    @unittest.skipUnless(shutil.which("amber"), "Amber is not on PATH")
    def test_amber_passes_the_script(self) -> None:
        self.mslfuzz("confirm", SIGNED_MAX, *FAULTY, "--amber", "fault.amber", status=1)
        self.program("amber", "-d", "-v", "1.1", "fault.amber")

    def test_a_slice_of_the_self_audit(self) -> None:
        self.confirm(*RIGHT, status=0)
        report = self.program(BUILD / "self-audit", "--modules", 30, "--damaged", 30, "--instructions", 60).stdout
        self.assertEqual(report.count(" 0 disagreements"), 2, report)
        self.assertRegex(report.split("Damaged output")[1], r"divergent +[1-9]")
