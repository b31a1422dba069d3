"""naga as a translator, and programs in Rust as commands. Debian's naga moves, so a test that needs a fault of it
is skipped once that may be gone."""

import json
import re
from pathlib import Path

from harness import BUILD, SIGNED_MAX, SOURCE, CliTest, library

CATALOGUE = SOURCE / "corpus" / "regressions-naga"
CATALOGUED_VERSION = "30.0.1"
SHADER = """#version 450
layout(local_size_x = 2) in;
layout(push_constant) uniform Pushed { uint divisor; } pushed;
layout(set = 1, binding = 4) buffer Unused { uint all[]; } unused;
layout(set = 2, binding = 0) buffer Cells { uint at; uint all[]; } cells;
layout(set = 0, binding = 7, r32ui) uniform readonly uimage2D picture;
shared uint tile[2];
void main() {
    tile[gl_LocalInvocationIndex] = imageLoad(picture, ivec2(cells.at, 1)).x;
    barrier();
    cells.all[cells.at] = tile[cells.at] / pushed.divisor + uint(cells.all.length());
}
"""


class Naga(CliTest):
    def setUp(self) -> None:
        self.library = library("naga")
        super().setUp()
        self.module = self.write("shader.comp", SHADER)

    def test_each_policy_is_carried_out_and_proved(self) -> None:
        texts = set()
        for options in ("", "--preset wgpu", "--preset wgpu --index-bounds-check-policy ReadZeroSkipWrite"):
            with self.subTest(options):
                words = (self.module, "--translator", "naga", *options.split())
                self.assertEqual(self.json("check", *words)["verdict"], "equivalent")
                texts.add(self.mslfuzz("translate", *words).stdout)
        self.assertEqual(len(texts), 3)

    def test_a_specialization_constant_is_compiled_in(self) -> None:
        source = SHADER.replace("shared", "layout(constant_id = 3) const uint by = 5; shared")
        result = self.json("check", self.write("special.comp", source.replace("pushed.divisor", "by")),
                           "--translator", "naga")
        self.assertEqual(result["verdict"], "bounded")
        self.assertIn("specialization constant", result["message"])

    def test_msl_made_without_a_promise_does_not_keep_it(self) -> None:
        plain = self.write("plain.metal", self.mslfuzz("translate", self.module, "--translator", "naga").stdout)
        for promise in ("--index-bounds-check-policy Restrict", "--emit-int-div-checks"):
            with self.subTest(promise):
                result = self.json("check", self.module, "--metal", plain, *promise.split(), status=1)
                self.assertIn(result["key"].split("/")[0], ("out-of-range", "wrong-value"))

    def test_a_library_elsewhere_and_a_missing_build(self) -> None:
        self.mslfuzz("check", self.module, "--translator", f"naga:{self.library.parent}")
        self.assert_refused("ci/setup naga-other", "check", self.module, "--translator", "naga:other")
        self.assert_refused("lacks mslfuzz_naga", "check", self.module, "--translator", f"naga:{library('system')}")

    def test_each_translator_takes_its_own_options(self) -> None:
        self.assert_refused("an option of SPIRV-Cross", "check", self.module, "--translator", "naga", "--msl-ios")
        self.assert_refused("an option of naga", "check", self.module, "--preset", "wgpu")
        seed = SOURCE / "corpus" / "seeds" / "callee-loop.spvasm"
        results = self.json_lines("check", seed, "--translator", "naga", "--translator", "reference", "--msl-ios",
                                  "--emit-int-div-checks")
        self.assertEqual([("--msl-ios" in it["options"], "div-checks" in it["options"]) for it in results[:2]],
                         [(False, True), (True, False)])

    def test_a_report_names_the_tracker_and_its_commands_print_its_msl(self) -> None:
        self.mslfuzz("triage", CATALOGUE / "atomic-sign-from-type.spvasm", "--translator", "naga", "--no-confirm",
                     "--preset", "wgpu", "--out", "out", status=None)
        folder = next((self.folder / "out" / "findings").glob("*"), None)
        if not folder:
            self.skipTest("this naga has mended the fault")
        record = json.loads((folder / "finding.json").read_text())
        self.assertIn("github.com/gfx-rs/wgpu/issues", (folder / "report.md").read_text())
        self.assertFalse((folder / "repro.amber").exists())
        self.write("repro.spvasm", "\n".join(record["listing"]))
        script = "\n".join(record["commands"]).replace("\nmslfuzz ", f"\n{BUILD}/mslfuzz ")
        self.assertEqual(self.program("sh", "-ec", script).stdout, record["msl"])


class Catalogue(CliTest):
    def outcomes(self, translator: str) -> dict[str, str]:
        results = self.json_lines("check", CATALOGUE, "--translator", translator, status=None)
        return {Path(result["file"]).name: result.get("key", result["verdict"]) for result in results}

    def test_each_repro_fails_as_its_comment_says(self) -> None:
        version = (library("naga").parent / "version").read_text().strip()
        if version != CATALOGUED_VERSION:
            self.skipTest(f"naga is {version}, and the comments are for {CATALOGUED_VERSION}")
        self.maxDiff = None
        self.assertEqual(self.outcomes("naga"), {path.name: re.findall(r"(?m)^; naga: (.+)$", path.read_text())[0]
                                                 for path in CATALOGUE.glob("*.spvasm")})

    def test_each_is_valid_and_the_reference_translator_has_no_finding(self) -> None:
        outcomes = self.outcomes("reference")
        self.assertEqual(len(outcomes), len(list(CATALOGUE.glob("*.spvasm"))))
        self.assertLessEqual(set(outcomes.values()), {"equivalent", "bounded", "declined"}, outcomes)


class Tables(CliTest):
    def test_a_table_says_which_translators_share_a_fault(self) -> None:
        specs = ("reference:texture-sign", "reference", "cmd:sh -c 'kill -SEGV $$'", "reference:texture-sign")
        words = [word for spec in specs for word in ("--translator", spec)] + ["--msl-version", "3.1"]
        for modules in ([SIGNED_MAX], [SIGNED_MAX, self.write("a.comp", "#version 450\nvoid main() {}")]):
            lines = self.mslfuzz("check", *modules, *words, status=1).stdout.splitlines()
            self.assertEqual([line for line in lines if "shared by" in line],
                             ["  shared by [1], [4]: wrong-value/atomic-sign/texture"])


class Panics(CliTest):
    def key(self, printed: str, ending: str = "exit 101") -> str:
        script = self.write("panics.sh", f"cat >&2 <<'END'\n{printed}\nEND\n{ending}\n")
        result = self.json("check", SOURCE / "corpus/seeds/callee-loop.spvasm", "--translator", f"cmd:sh {script}",
                           status=None)
        return result.get("key", result["verdict"])

    def test_a_panic_is_a_crash_with_its_place_for_a_key(self) -> None:
        panic = "thread 'main' (12) panicked at /home/a/src/wgpu/naga/src/front/mod.rs:70:9:\nindex 7 is out of range"
        self.assertEqual(self.key(panic), "crash/panic/src/front/mod.rs:70")
        self.assertEqual(self.key(panic, "kill -ABRT $$"), "crash/panic/src/front/mod.rs:70")
        self.assertEqual(self.key("thread 'main' panicked at 'no entry', src/back/msl.rs:8:31"),
                         "crash/panic/src/back/msl.rs:8")

    def test_the_status_alone_is_no_panic(self) -> None:
        self.assertEqual(self.key("error: unsupported capability"), "declined")
