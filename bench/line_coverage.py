#!/usr/bin/env python3
"""Measures how many lines of SPIRV-Cross's MSL back end a campaign from the built-in seeds reaches.

The campaign runs against a build for libFuzzer. The modules that reached a new edge then go through a build of the
same checkout with -fprofile-instr-generate -fcoverage-mapping. The baseline is a campaign with --focus atomics.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from campaigns import add_build_flag, fuzz

BACK_END = "spirv_msl.cpp"
BATCH = 256
CRASHED = 3  # the status of translate-modules


def replay(build: Path, library: Path, modules: list[Path], profiles: Path) -> None:
    environment = os.environ | {"LLVM_PROFILE_FILE": str(profiles / "%m.raw")}
    while modules:
        command = [build / "translate-modules", f"lib:{library}", "0", *modules[:BATCH]]
        run = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=environment)
        if run.returncode not in (0, CRASHED):
            sys.exit(f"translate-modules ended with status {run.returncode}: {run.stderr.strip()}")
        modules = modules[int(run.stdout.split()[-1]) + 1 if run.returncode else BATCH:]


def trace(build: Path, library: Path, source: Path, folder: Path) -> list[str]:
    """The back end's coverage over the modules in a folder, in lcov's format."""
    with tempfile.TemporaryDirectory(prefix="mslfuzz-bench-") as scratch:
        profiles = Path(scratch)
        replay(build, library, sorted(folder.rglob("*.spv")), profiles)
        subprocess.run(["llvm-profdata", "merge", "-o", profiles / "all", *profiles.glob("*.raw")], check=True)
        export = ["llvm-cov", "export", "-format=lcov", "-instr-profile", profiles / "all", library, source / BACK_END]
        return subprocess.run(list(map(str, export)), check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()


def line_counts(lcov: list[str]) -> dict[int, int]:
    return {int(row[0]): int(row[1]) for row in (line[3:].split(",") for line in lcov if line.startswith("DA:"))}


def missed_by_function(source: Path, counts: dict[int, int]) -> Counter[str]:
    missed: Counter[str] = Counter()
    function = ""
    for number, line in enumerate((source / BACK_END).read_text().splitlines(), 1):
        if heading := re.match(r"\w.*?(\w+)\(", line):
            function = heading[1]
        missed[function] += counts.get(number) == 0
    return missed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path, help="the checkout")
    parser.add_argument("translator", help="its build for libFuzzer, as a spec")
    parser.add_argument("library", type=Path, help="its build for llvm-cov")
    add_build_flag(parser)
    parser.add_argument("--time", type=float, default=200, help="seconds for the campaign (default: 200)")
    parser.add_argument("--baseline-time", type=float, default=200, help="and for the baseline; 0 leaves it out")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the campaigns")
    settings = parser.parse_args()
    print("| Campaign | CPU seconds | Modules | Lines | Share |\n|---|--:|--:|--:|--:|")
    missed: Counter[str] = Counter()
    with tempfile.TemporaryDirectory(prefix="mslfuzz-bench-") as scratch:
        for name, seconds in (("atomics", settings.baseline_time), ("default", settings.time)):
            flags = [] if name == "default" else ["--focus", name]
            if not seconds:
                continue
            work = (settings.keep or Path(scratch)).resolve() / name
            summary = fuzz(settings.build, work / "campaign", "--translator", settings.translator, "--seed", 1,
                           "--jobs", settings.jobs, "--time", seconds, "--sample", work / "sample", *flags).summary
            counts = line_counts(trace(settings.build, settings.library, settings.source, work / "sample"))
            reached = sum(map(bool, counts.values()))
            print(f"| {name} | {summary['cpu_seconds']:.0f} | {summary['executions']} | {reached} of {len(counts)} | "
                  f"{reached / len(counts):.1%} |", flush=True)
            missed = missed_by_function(settings.source, counts)
    print("\nLines not reached: " + ", ".join(f"{name} {count}" for name, count in missed.most_common(25)))


if __name__ == "__main__":
    main()
