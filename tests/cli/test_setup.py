"""The set-up scripts on a machine that lacks things. Nothing here installs or downloads."""

import shutil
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


if __name__ == "__main__":
    unittest.main()
