"""An installation works from any folder, for an ordinary user, and uses nothing in the checkout."""

import json
import os
import re
import shutil
import unittest
from pathlib import Path

from harness import BUILD, SOURCE, CliTest, Word

NOBODY = 65534


class Install(CliTest):
    def as_user(self, *words: Word, status: int = 0) -> str:
        """As root, the program runs as nobody; where it is allowed, also with the checkout hidden."""
        prefix: list[Word] = []
        if os.geteuid() == 0:
            prefix = ["setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups"]
            hiding: list[Word] = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', SOURCE]
            if self.program(*hiding, "true", status=None).returncode == 0:
                prefix = hiding + prefix
        return self.program(*prefix, *words, status=status).stdout

    def exercise(self, prefix: Path) -> None:
        self.folder.chmod(0o777)
        program, example = prefix / "bin" / "mslfuzz", prefix / "share/doc/mslfuzz/examples/signed-max.spvasm"
        self.assertIn("equivalent", self.as_user(program, "check", example, "--msl-version", "3.0"))
        self.assertIn("equivalent", self.as_user(program, "check", example, "--translator", "spirv-cross:system"))
        self.assert_lacks_only_what_was_not_set_up(prefix, example)
        if (BUILD / "translators/spirv-tools").exists():
            shader = self.write("a.comp", "#version 450\nvoid main() {}\n")
            self.as_user("env", "PATH=/nowhere", program, "check", shader, "--optimize")
        summary = self.as_user(program, "fuzz", "--translator", "reference:texture-sign", "--stop-on-first",
                               "--seed", 1, "--time", 120, "--jobs", 1, "--out", "campaign", "--json", status=1)
        self.assertEqual(json.loads(summary)["findings"], 1)
        self.assertEqual(sorted(os.listdir(prefix / "share/doc/mslfuzz/corpus/regressions")),
                         sorted(os.listdir(SOURCE / "corpus/regressions")))
        self.assertEqual((prefix / "share/mslfuzz/known-findings.json").read_bytes(),
                         (SOURCE / "corpus/known-findings.json").read_bytes())
        self.assert_describes_every_command(prefix / "share/man/man1/mslfuzz.1")

    def assert_lacks_only_what_was_not_set_up(self, prefix: Path, example: Path) -> None:
        installed = {folder.name: set(os.listdir(folder)) for folder in prefix.glob("lib/mslfuzz/translators/*")}
        set_up = {path.parent.name: {path.name, "version"} for path in BUILD.glob("translators/*/lib*.so")
                  if path.parent.name != "system"}
        self.assertEqual(bool(installed.pop("spirv-tools", None)), (BUILD / "translators/spirv-tools").exists())
        self.assertEqual({name: files - {"copyright"} for name, files in installed.items()}, set_up)
        for build in installed.keys() & {"current", "latest"}:
            self.as_user(prefix / "bin/mslfuzz", "translate", example, "--translator", f"spirv-cross:{build}")
        done = self.program(prefix / "bin/mslfuzz", "check", example, "--translator", "spirv-cross:absent", status=2)
        self.assertIn("no build 'absent'", done.stderr)

    def assert_describes_every_command(self, page: Path) -> None:
        sections = dict(re.findall(r"(?ms)^\.SH (\w+)\n(.*?)(?=^\.SH)", page.read_text().replace("\\-", "-")))
        for command in "check translate reduce triage report bisect retest fuzz confirm cflags".split():
            flags = set(re.findall(r"--[\w-]+", self.mslfuzz(command, "--help").stdout))
            self.assertTrue(flags)
            self.assertEqual(set(re.findall(r"--[\w-]+", sections[command.upper()])), flags)

    def test_the_quickstart_builds_all_that_is_installed(self) -> None:
        (target,) = re.findall(r"ci/build default --target (\S+)", (SOURCE / "ci/quickstart").read_text())
        graph, products = (self.program("ninja", "-C", BUILD, "-t", *words).stdout
                           for words in (["graph", target], ["targets", "all"]))
        installed = re.findall(f'FILES "{re.escape(str(BUILD))}/([^"]+)"',
                               (BUILD / "packaging/cmake_install.cmake").read_text())
        needed = set(installed) & set(re.findall(r"(?m)^(\S+): ", products))
        self.assertIn("mslfuzz-worker", needed)
        self.assertEqual(needed - set(re.findall(r'label="([^"]+)"', graph)), set())

    def test_installed_and_then_moved(self) -> None:
        self.program("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        self.exercise((self.folder / "first").rename(self.folder / "moved here"))

    @unittest.skipUnless(shutil.which("dpkg-deb"), "needs dpkg")
    def test_debian_package(self) -> None:
        self.program("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder,
                     "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=none")
        (package,) = self.folder.glob("mslfuzz_*.deb")
        depends = self.program("dpkg-deb", "--field", package, "Depends").stdout
        for needed in ("libz3", "libjansson", "libspirv-cross-c-shared0"):
            self.assertIn(needed, depends)
        self.assertNotIn("<<", depends)
        self.program("dpkg-checkbuilddeps", "-I", "-d", depends, self.write("control", "Source: a\n"))
        self.program("dpkg-deb", "--extract", package, "root")
        self.exercise(self.folder / "root" / "usr")


if __name__ == "__main__":
    unittest.main()
