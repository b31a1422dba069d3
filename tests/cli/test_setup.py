"""The set-up scripts on a machine that lacks things. Nothing here installs or downloads."""

import re
import shutil
import sys
import unittest

from harness import SOURCE, CliTest, library


class Setup(CliTest):
    def test_without_apt_the_missing_packages_are_named(self) -> None:
        for name in ("bash", "cat", "cmake"):
            (self.folder / name).symlink_to(str(shutil.which(name)))
        done = self.program(SOURCE / "ci" / "packages", status=2, environment={"PATH": str(self.folder)})
        missing = done.stderr.split(":\n")[1].split()
        self.assertIn("libz3-dev", missing)
        self.assertNotIn("cmake", missing)
        self.assertNotIn("shellcheck", missing)

    def test_a_build_is_made_once_and_a_failed_one_leaves_no_result(self) -> None:
        library("system")
        self.write("builds/source/version", "1\n")
        words = (SOURCE / "ci" / "setup", "--into", "builds")
        done = self.program(*words, "instrumented", "system", status=1)
        self.assertIn("Could not set up 'instrumented'", done.stderr)
        self.assertFalse((self.folder / "builds" / "instrumented").exists())
        self.assertTrue((self.folder / "builds" / "system" / "libspirv-cross-c-shared.so").exists())
        self.assertEqual(self.program(*words, "system").stdout, "")


class Services(CliTest):
    dockerfile = (SOURCE / ".clusterfuzzlite/Dockerfile").read_text()

    def test_the_fuzzing_service_runs_on_the_system_that_it_builds_on(self) -> None:
        (tag,) = re.findall(r"(?m)^FROM \S+:(\S+)$", self.dockerfile)
        self.assertIn(f"base_os_version: {tag}", (SOURCE / ".clusterfuzzlite/project.yaml").read_text().splitlines())

    def test_its_image_has_every_library_of_the_build(self) -> None:
        libraries = set(re.findall(r"(?m)^build (\S+) +pkg-config", (SOURCE / "ci/packages").read_text()))
        self.assertIn("libz3-dev", libraries)
        self.assertEqual(libraries - set(self.dockerfile.split()), set())

    def test_sarif_is_uploaded_by_an_action_that_is_not_deprecated(self) -> None:
        workflows = "".join(path.read_text() for path in SOURCE.glob(".github/workflows/*.yml"))
        self.assertGreaterEqual(min(map(int, re.findall(r"upload-sarif@v(\d+)", workflows))), 4)


class Layout(CliTest):
    def faults(self, includes: dict[str, str]) -> str:
        self.write("CMakeLists.txt", "foreach(folder base oracles cli tests)\n")
        for name, header in includes.items():
            self.write(name, f'#include "{header}"\n')
        done = self.program(sys.executable, SOURCE / "ci/layout.py", self.folder, status=None)
        self.assertEqual(done.returncode, bool(done.stdout), done.stderr)
        return done.stdout

    def test_a_folder_includes_only_those_before_it(self) -> None:
        self.assertEqual(self.faults({"base/a.h": "base/b.h", "cli/b.h": "base/a.h"}), "")
        self.assertIn("base/c.c:1: base comes before cli", self.faults({"base/c.c": "cli/b.h"}))
        self.assertIn("base/c.c:1: base comes before cli", self.faults({"base/c.c": "../cli/b.h"}))

    def test_a_folder_has_a_place_in_the_order(self) -> None:
        self.assertIn("stray is not in the order", self.faults({"cli/a.c": "stray/a.h"}))

    def test_subfolders_form_no_cycle(self) -> None:
        chain = {"oracles/a/a.c": "oracles/b/b.h", "oracles/b/b.c": "oracles/c/inner/c.h"}
        self.assertEqual(self.faults(chain), "")
        self.assertIn("oracles/c/inner/c.c:1", self.faults({"oracles/c/inner/c.c": "oracles/a/a.h"}))


if __name__ == "__main__":
    unittest.main()
