#!/usr/bin/env python3
"""Runs a campaign against each named fault of the reference translator, and counts its findings.

One root cause should be one finding. Exits 1 if a fault gives none or more than two, or two faults share a signature.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from campaigns import add_build_flag, fuzz
from named_faults import list_faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("faults", nargs="*", help="all of them by default")
    parser.add_argument("--time", type=float, default=60, help="seconds for each fault")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the campaigns")
    add_build_flag(parser)
    arguments = parser.parse_args()

    faults_of: dict[str, list[str]] = {}
    counts = []
    print("| Fault | Findings | Signatures |\n|---|--:|---|")
    for fault in arguments.faults or list_faults(arguments.build / "mslfuzz"):
        with tempfile.TemporaryDirectory(prefix="mslfuzz-bench-") as scratch:
            folder = (arguments.keep or Path(scratch)) / fault
            fuzz(arguments.build, folder, "--translator", f"reference:{fault}", "--time", arguments.time,
                 "--seed", arguments.seed, "--jobs", 1)
            signatures = sorted(path.parent.name for path in folder.glob("findings/*/finding.json"))
        for signature in signatures:
            faults_of.setdefault(signature, []).append(fault)
        counts.append(len(signatures))
        print(f"| {fault} | {len(signatures)} | {', '.join(signatures)} |", flush=True)

    shared = {signature: faults for signature, faults in faults_of.items() if len(faults) > 1}
    print(f"\n{len(counts)} faults: {counts.count(0)} with no finding, {counts.count(1)} with one, "
          f"{counts.count(2)} with two, {sum(count > 2 for count in counts)} with more.")
    for signature, faults in shared.items():
        print(f"{signature} is shared by {', '.join(faults)}")
    return int(bool(shared) or min(counts) == 0 or max(counts) > 2)


if __name__ == "__main__":
    sys.exit(main())
