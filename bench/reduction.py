#!/usr/bin/env python3
"""Measures the reducer on generated modules of 150 to 2,000 instructions.

`versus` sets it beside spirv-reduce, which drives `mslfuzz check` as its test and keeps the same fault key.
`founding` hides the signed-atomic fault in large modules, which must all come to one small finding.
Times are CPU seconds, children included. Exits 1 if a target is missed.
"""

import argparse
import json
import os
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from campaigns import Word, add_build_flag

SMALLEST, LARGEST = 160, 1950  # the generator overshoots a little
HEADER_WORDS, OP_UNDEF = 5, 1
# As in the reducer, faults are sought by concrete runs alone. With the solver, spirv-reduce would be far slower.
NO_SOLVER = ("--solver-time", "0.001")


@dataclass
class Result:
    size: int
    seconds: float
    undefined: bool


def run(*words: Word, folder: Path | None = None) -> str:
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, cwd=folder)
    if done.returncode not in (0, 1, 125):
        sys.exit(f"{words[0]} failed with status {done.returncode}:\n{done.stderr}")
    return done.stdout


def check(build: Path, module: Path, translator: str, *flags: Word) -> dict[str, Any]:
    return dict(json.loads(run(build / "mslfuzz", "check", module, "--translator", translator, "--json", *flags)))


def opcodes(module: Path) -> list[int]:
    """Of its instructions, without the one that carries the options."""
    words = memoryview(module.read_bytes()).cast("I")
    found, position = [], HEADER_WORDS
    while position < len(words):
        end = position + (words[position] >> 16)
        if not words[position + 1:end].tobytes().startswith(b"mslfuzz:"):
            found.append(words[position] & 0xffff)
        position = end
    return found


def suits_spirv_reduce(module: Path) -> bool:
    """The system's tools may be older than the module."""
    return not subprocess.run(["spirv-val", "--scalar-block-layout", module], capture_output=True).returncode


def failing_modules(build: Path, folder: Path, translator: str, count: int, *flags: Word) -> Iterator[tuple[Path, str]]:
    """Modules with their keys, evenly spread in size on a log scale. Where it can, it takes a key not yet taken."""
    chosen: list[tuple[Path, str]] = []
    for index in range(count):
        size = round(SMALLEST * (LARGEST / SMALLEST) ** (index / max(count - 1, 1)))
        for attempt in range(50):
            batch = folder / f"batch-{index}-{attempt}"
            run(build / "generate-modules", batch, 6, "--seed", 1000 * index + 10 * attempt, "--instructions", size,
                *flags)
            verdicts = [(module, check(build, module, translator, *NO_SOLVER)) for module in sorted(batch.iterdir())]
            failing = [(module, verdict["key"]) for module, verdict in verdicts
                       if "key" in verdict and 150 <= len(opcodes(module)) <= 2000 and suits_spirv_reduce(module)]
            if failing:
                chosen.append(min(failing, key=lambda found: [key for _, key in chosen].count(found[1])))
                yield chosen[-1]
                break
        else:
            sys.exit(f"no generated module of {size} instructions fails with {translator}")


def measure(build: Path, output: Path, *command: Word) -> Result:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run(*command, folder=output.parent)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    kept = opcodes(output)
    # With a right translation, the oracle says "unknown" of a module that no input makes defined.
    undefined = OP_UNDEF in kept or check(build, output, "reference")["verdict"] == "unknown"
    return Result(len(kept), after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, undefined)


def reduce_with_both(build: Path, module: Path, key: str, translator: str) -> tuple[Result, Result]:
    ours, theirs, test = (module.parent / name for name in ("ours.spv", "theirs.spv", "test.sh"))
    judge = shlex.join([str(build / "mslfuzz"), "check", "--translator", translator, "--json", *NO_SOLVER])
    test.write_text(f'#!/bin/sh\n{judge} "$1" | grep -qF {shlex.quote(json.dumps(key))}\n')
    test.chmod(0o755)
    return (measure(build, ours, build / "mslfuzz", "reduce", module, "--translator", translator, "-o", ours),
            measure(build, theirs, "spirv-reduce", "--scalar-block-layout", module, "-o", theirs, "--", "./test.sh"))


def versus(build: Path, folder: Path, translator: str, count: int) -> bool:
    print("| Fault | Instructions | mslfuzz | spirv-reduce | mslfuzz, s | spirv-reduce, s |\n|---|--:|--:|--:|--:|--:|")
    pairs = []
    for module, key in failing_modules(build, folder, translator, count):
        ours, theirs = reduce_with_both(build, module, key, translator)
        pairs.append((ours, theirs))
        sizes = " | ".join(f"{result.size}{'*' * result.undefined}" for result in (ours, theirs))
        print(f"| `{key}` | {len(opcodes(module))} | {sizes} | {ours.seconds:.2f} | {theirs.seconds:.1f} |", flush=True)
    larger = sum(ours.size > theirs.size for ours, theirs in pairs)
    saving = statistics.median(1 - ours.size / theirs.size for ours, theirs in pairs)
    speedups = [theirs.seconds / ours.seconds for ours, theirs in pairs]
    undefined = [sum(pair[side].undefined for pair in pairs) for side in (0, 1)]
    print(f"\nLarger than spirv-reduce's: {larger} of {count}. Median saving: {saving:.0%}.")
    print(f"Faster by a median of {statistics.median(speedups):.0f} times, and at least {min(speedups):.0f}.")
    print(f"* Holds OpUndef or has no defined input: {undefined[0]} of mslfuzz's, {undefined[1]} of spirv-reduce's.")
    return larger == 0 and saving >= 0.1 and min(speedups) >= 10 and undefined[0] == 0


def founding(build: Path, folder: Path, count: int) -> bool:
    translator = "reference:texture-sign"
    signatures, sizes, originals = set(), [], []
    for module, _ in failing_modules(build, folder, translator, count, "--msl-version", "3.1"):
        output = run(build / "mslfuzz", "triage", module, "--translator", translator, "--out", module.parent / "out",
                     "--no-confirm", "--no-glsl", "--json")
        findings = [json.loads(line) for line in output.splitlines()[:-1]]
        signatures |= {finding["signature"] for finding in findings}
        sizes.append(max(finding["instructions"] for finding in findings))
        originals.append(len(opcodes(module)))
    print(f"{count} modules of {min(originals)} to {max(originals)} instructions reduce to {min(sizes)} to "
          f"{max(sizes)}, with {len(signatures)} signature{'s' * (len(signatures) > 1)}: {', '.join(signatures)}")
    return len(signatures) == 1 and max(sizes) <= 24


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", choices=["versus", "founding"])
    parser.add_argument("--count", type=int, default=20, help="modules")
    parser.add_argument("--translator", default="spirv-cross", help="for `versus`")
    add_build_flag(parser)
    arguments = parser.parse_args()
    build = Path(os.path.abspath(arguments.build))
    with tempfile.TemporaryDirectory(prefix="mslfuzz-bench-") as folder:
        if arguments.benchmark == "versus":
            return int(not versus(build, Path(folder), arguments.translator, arguments.count))
        return int(not founding(build, Path(folder), arguments.count))


if __name__ == "__main__":
    sys.exit(main())
