#!/usr/bin/env python3
"""Measures how soon `mslfuzz fuzz` finds each named fault of the reference translator, with the right kind.

Each fault gets one campaign, which is stopped once its findings folder holds a finding of that kind. Others may come
first: a wrong address can show as one out of range. The limit is on wall-clock time, with start-up and reduction; CPU
time is shown beside it. Exits 1 if a fault was missed.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Hunt:
    name: str
    kind: str
    found: bool = False
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    executions: int = 0
    other_kinds: list[str] = field(default_factory=list)


def list_faults(program: Path) -> dict[str, str]:
    """The kind of each fault, by name."""
    listing = subprocess.run([program, "--list-faults"], capture_output=True, text=True, check=True).stdout
    return {words[0]: words[1] for words in map(str.split, listing.splitlines()) if len(words) > 2}


def needs_fault(program: Path, repro: Path) -> bool:
    """Whether the faultless translator is clear of a finding, so that a false alarm never counts as a catch."""
    return subprocess.run([program, "check", "--translator", "reference", repro], capture_output=True).returncode != 1


def kind_of(folder: Path) -> str:
    finding = json.loads((folder / "finding.json").read_text())
    return "ill-formed" if finding["verdict"] == "ill-formed" else str(finding["kind"])


def cpu_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def hunt(program: Path, name: str, kind: str, seed: int, limit: int) -> Hunt:
    outcome = Hunt(name, kind)
    start, cpu_start = time.monotonic(), cpu_time()
    seen: set[Path] = set()
    with tempfile.TemporaryDirectory() as out, tempfile.TemporaryFile("w+") as log:
        command = [str(program), "fuzz", "--translator", f"reference:{name}", "--jobs", "1", "--time", str(limit),
                   "--seed", str(seed), "--json", "--out", out]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as campaign:
            running = True
            while running and not outcome.found:
                time.sleep(0.05)
                running = campaign.poll() is None
                outcome.seconds = time.monotonic() - start
                for folder in {path.parent for path in Path(out).glob("findings/*/finding.json")} - seen:
                    seen.add(folder)
                    if kind_of(folder) != kind:
                        outcome.other_kinds.append(kind_of(folder))
                    elif outcome.seconds <= limit and needs_fault(program, folder / "repro.spv"):
                        outcome.found = True
            campaign.terminate()
            closing = campaign.communicate()[0]
        if not closing:
            log.seek(0)
            sys.exit(f"fuzzing reference:{name} failed with status {campaign.returncode}:\n{log.read()}")
    outcome.cpu_seconds = cpu_time() - cpu_start
    outcome.executions = json.loads(closing.splitlines()[-1])["executions"]
    return outcome


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("faults", nargs="*", help="names of faults (default: all)")
    parser.add_argument("--mslfuzz", type=Path, default=Path(__file__).resolve().parent.parent / "build" / "mslfuzz")
    parser.add_argument("--time", type=int, default=60, help="seconds for each fault (default: 60)")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if not arguments.mslfuzz.is_file():
        parser.error(f"{arguments.mslfuzz} does not exist: build it, or pass --mslfuzz")
    kinds = list_faults(arguments.mslfuzz)
    for name in arguments.faults:
        if name not in kinds:
            parser.error(f"no fault is named '{name}'")

    print("| Fault | Kind | Seconds | CPU seconds | Modules | Kinds seen first |\n|---|---|---|---|---|---|")
    hunts = []
    for name in arguments.faults or kinds:
        outcome = hunt(arguments.mslfuzz, name, kinds[name], arguments.seed, arguments.time)
        hunts.append(outcome)
        seconds = f"{outcome.seconds:.1f}" if outcome.found else "missed"
        others = ", ".join(sorted(set(outcome.other_kinds)))
        print(f"| {name} | {outcome.kind} | {seconds} | {outcome.cpu_seconds:.1f} | {outcome.executions} | {others} |",
              flush=True)
    times = [outcome.seconds for outcome in hunts if outcome.found]
    print(f"\n{len(times)} of {len(hunts)} found within {arguments.time} s with the right kind")
    if times:
        print(f"median {statistics.median(times):.1f} s, slowest {max(times):.1f} s")
    return 0 if len(times) == len(hunts) else 1


if __name__ == "__main__":
    sys.exit(main())
