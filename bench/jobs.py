#!/usr/bin/env python3
"""Times `check` on generated modules with one job and with two. Fails unless two are 1.7 times as fast."""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from campaigns import add_build_flag

TARGET = 1.7


def check(build: Path, folder: str, jobs: int) -> tuple[float, str]:
    """The seconds by the clock, and the output without them."""
    start = time.monotonic()
    done = subprocess.run([build / "mslfuzz", "check", folder, "--jobs", str(jobs)], capture_output=True, text=True)
    return time.monotonic() - start, re.sub(r" modules in [\d.]+ s", " modules", done.stdout)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--modules", type=int, default=5000)
    add_build_flag(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([options.build / "generate-modules", folder, str(options.modules)], check=True)
        (one, alone), (two, shared) = check(options.build, folder, 1), check(options.build, folder, 2)
    differing = [pair for pair in zip(alone.splitlines(), shared.splitlines(), strict=True) if pair[0] != pair[1]]
    for left, right in differing:
        print(f"one job:  {left}\ntwo jobs: {right}")
    print(f"{options.modules} modules: {one:.1f} s with one job and {two:.1f} s with two, {one / two:.2f} times as "
          f"fast; {len(differing)} lines of output differ")
    return 0 if one / two >= TARGET and not differing else 1


if __name__ == "__main__":
    sys.exit(main())
