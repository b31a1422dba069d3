"""What the command-line tests share. Run one by hand from this folder: python3 -m unittest test_check"""

import json
import os
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MSLFUZZ_BUILD", SOURCE / "build")).resolve()
MSLFUZZ = BUILD / "mslfuzz"
# OpAtomicSMax of 0xFFFFFFFF on an R32ui image.
SIGNED_MAX = SOURCE / "examples" / "signed-max.spvasm"
# A 1D storage image without the capability Image1D: the validator accepts it, and Vulkan does not.
FORBIDDEN = SIGNED_MAX.read_text().replace("%uint 2D 0 0", "%uint 1D 0 1").replace(
    "OpCapability Shader", "OpCapability Shader\nOpCapability Sampled1D")

Word = str | Path | float


def library(build: str) -> Path:
    """The library of a build from ci/setup. The test is skipped where there is none."""
    name = "libmslfuzz_naga.so" if build.startswith("naga") else "libspirv-cross-c-shared.so"
    path = BUILD / "translators" / build / name
    if not path.exists():
        raise unittest.SkipTest(f"ci/setup has not provided the {build} build")
    return path


class CliTest(unittest.TestCase):
    """Each test runs in an empty folder of its own, `self.folder`."""

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="mslfuzz-test-")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def program(self, *words: Word, status: int | None = 0, stdin: bytes = b"", timeout: float = 300,
                environment: dict[str, str] | None = None) -> subprocess.CompletedProcess[str]:
        """Runs any program and, unless `status` is None, asserts its exit status."""
        done = subprocess.run([str(word) for word in words], input=stdin, capture_output=True, cwd=self.folder,
                              timeout=timeout, env=os.environ | (environment or {}))
        output, errors = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
        if status is not None:
            self.assertEqual(done.returncode, status, f"{done.args}\n{output}\n{errors}")
        return subprocess.CompletedProcess(done.args, done.returncode, output, errors)

    def mslfuzz(self, *words: Word, **settings: Any) -> subprocess.CompletedProcess[str]:
        return self.program(MSLFUZZ, *words, **settings)

    def json_lines(self, *words: Word, **settings: Any) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.mslfuzz(*words, "--json", **settings).stdout.splitlines()]

    def json(self, *words: Word, **settings: Any) -> dict[str, Any]:
        (only,) = self.json_lines(*words, **settings)
        return only

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)

    def assert_refused(self, cause: str, *words: Word, **settings: Any) -> None:
        """Exit status 2, and one line on standard error that names the cause."""
        done = self.mslfuzz(*words, status=2, **settings)
        self.assertIn(cause, done.stderr)
        self.assertEqual(len(done.stderr.splitlines()), 1, done.stderr)
