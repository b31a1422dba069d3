#!/usr/bin/env python3
"""Measures `fuzz` as a gate: it must fail on each planted fault, and pass on an unchanged SPIRV-Cross.

`planted` tries each named fault of the reference translator, and one-word regressions in a copy of the `current`
library, under --known and under --baseline. `unchanged` runs the library as it is, under each.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from campaigns import Word, add_build_flag

KNOWN = Path(__file__).resolve().parents[1] / "corpus" / "known-findings.json"
# Strings that the library prints, and what takes their place.
REGRESSIONS = [("atomic_fetch_add", "atomic_fetch_sub"), ("atomic_fetch_sub", "atomic_fetch_add"),
               ("atomic_fetch_min", "atomic_fetch_max"), ("atomic_fetch_and", "atomic_fetch_xor"),
               ("atomic_exchange", "atomic_fetch_or"), (">>", "<<"), ("<<", ">>"), ("<=", ">="), (">=", "<="),
               ("==", "!=")]


def plant(library: Path, old: str, new: str, copy: Path) -> None:
    content = library.read_bytes()
    changed = content.replace(f"\0{old}\0".encode(), f"\0{new}\0".encode())
    if changed == content:
        sys.exit(f"{library} has no string {old}")
    copy.write_bytes(changed)


def run(options: argparse.Namespace, label: str, *flags: Word) -> int:
    with tempfile.TemporaryDirectory() as folder:
        words = [options.build / "mslfuzz", "fuzz", "--json", "--out", folder, "--time", options.seconds, *flags]
        start = time.monotonic()
        done = subprocess.run([str(word) for word in words], capture_output=True, text=True)
        if not done.stdout:
            sys.exit(done.stderr)
        new = [each["signature"] for each in json.loads(done.stdout)["finding_list"] if not each["known"]]
    print(f"{label:44} status {done.returncode:<4}{time.monotonic() - start:5.1f} s  {' '.join(new[:3])}", flush=True)
    return done.returncode


def planted(options: argparse.Namespace, library: Path) -> bool:
    listed = subprocess.run([options.build / "mslfuzz", "--list-faults"], capture_output=True, text=True, check=True)
    cases = [(name, f"reference:{name}", "reference") for name, *_ in map(str.split, listed.stdout.splitlines())]
    caught = {gate: 0 for gate in options.gates}
    with tempfile.TemporaryDirectory() as folder:
        for index, (old, new) in enumerate(REGRESSIONS):
            plant(library, old, new, Path(folder, f"{index}.so"))
            cases.append((f"{old} to {new}", f"lib:{folder}/{index}.so", f"lib:{library}"))
        cases = [case for case in cases if not options.only or any(word in case[0] for word in options.only)]
        for name, translator, baseline in cases:
            for gate in options.gates:
                caught[gate] += run(options, f"{name}, {gate}", "--translator", translator, "--stop-on-first",
                                    f"--{gate}", KNOWN if gate == "known" else baseline) == 1
    for gate, count in caught.items():
        print(f"--{gate} fails on {count} of {len(cases)}")
    return all(count == len(cases) for count in caught.values())


def unchanged(options: argparse.Namespace, library: Path) -> bool:
    passed = {gate: sum(run(options, f"unchanged, {gate}", "--translator", f"lib:{library}", f"--{gate}",
                            KNOWN if gate == "known" else f"lib:{library}") == 0 for _ in range(options.runs))
              for gate in options.gates}
    for gate, count in passed.items():
        print(f"--{gate} passes {count} of {options.runs}")
    return all(count >= options.runs * (0.9 if gate == "known" else 1) for gate, count in passed.items())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["planted", "unchanged"])
    parser.add_argument("--gates", nargs="+", choices=["known", "baseline"], default=["known", "baseline"])
    parser.add_argument("--only", nargs="+", help="the planted faults whose names hold one of these words")
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--runs", type=int, default=10, help="of the unchanged library")
    add_build_flag(parser)
    options = parser.parse_args()
    library = options.build / "translators" / "current" / "libspirv-cross-c-shared.so"
    return 0 if (planted if options.part == "planted" else unchanged)(options, library) else 1


if __name__ == "__main__":
    sys.exit(main())
