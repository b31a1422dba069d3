#!/usr/bin/env python3
"""Measures how many modules of each folder `check` decides, and its CPU time against that of another build of mslfuzz.

Every NAME.spv below a folder counts. Each build judges a folder in one process, with its default limits, and the
builds take turns folder by folder. Words after `--` go to `mslfuzz check`. The exit status is 1 if under 95% are
decided, or if the time is over a third of the baseline's. Findings are listed, to be judged by hand.
"""

import argparse
import json
import resource
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from real_shaders import BUILD, FINDINGS, PROVED, printable

LEAST_DECIDED = 0.95
MOST_TIME = 1 / 3


@dataclass
class Answer:
    file: str
    verdict: str
    message: str


@dataclass
class Run:
    answers: list[Answer] = field(default_factory=list)
    seconds: float = 0

    def __add__(self, other: "Run") -> "Run":
        return Run(self.answers + other.answers, self.seconds + other.seconds)

    def count(self, verdicts: tuple[str, ...]) -> int:
        return sum(answer.verdict in verdicts for answer in self.answers)

    @property
    def decided(self) -> float:
        return self.count(PROVED + FINDINGS) / len(self.answers)


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def judge(program: Path, modules: list[Path], words: list[str]) -> Run:
    has_jobs = "--jobs" in subprocess.run([program, "check", "--help"], capture_output=True, text=True).stdout
    start = cpu_seconds()
    done = subprocess.run([program, "check", "--json", *(["--jobs", "1"] if has_jobs else []), *words, *modules],
                          capture_output=True, text=True, errors="replace")
    seconds = cpu_seconds() - start
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    if len(lines) != len(modules):
        sys.exit(f"{program} gave {len(lines)} verdicts for {len(modules)} modules: {done.stderr.strip()}")
    return Run([Answer(line["file"], line["verdict"], line.get("message", "")) for line in lines], seconds)


def print_table(title: str, runs: dict[str, Run]) -> None:
    total = sum(runs.values(), Run())
    others = sorted({answer.verdict for answer in total.answers} - {*PROVED, *FINDINGS})
    print(f"| {title} | modules | " + " | ".join([*PROVED, "findings", *others]) + " | decided | CPU s |")
    print("|---" * (len(others) + 7) + "|")
    for name, run in [*runs.items(), ("all", total)]:
        counts = Counter(answer.verdict for answer in run.answers)
        cells = [len(run.answers), *(counts[verdict] for verdict in PROVED), run.count(FINDINGS),
                 *(counts[verdict] for verdict in others)]
        print(f"| {name} | " + " | ".join(map(str, cells)) + f" | {run.decided:.1%} | {run.seconds:.1f} |")
    print()


def main() -> int:
    own, words = sys.argv[1:], list[str]()
    if "--" in own:
        own, words = own[:own.index("--")], own[own.index("--") + 1:]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help="each gets a row of the table")
    parser.add_argument("--program", type=Path, default=BUILD / "mslfuzz")
    parser.add_argument("--baseline", type=Path, metavar="PROGRAM", help="the mslfuzz to compare the time with")
    settings = parser.parse_args(own)
    modules = {folder: sorted(folder.resolve().rglob("*.spv")) for folder in settings.folders}
    for folder, found in modules.items():
        if not found:
            parser.error(f"{folder} holds no module")

    ours: dict[str, Run] = {}
    theirs: dict[str, Run] = {}
    try:
        for folder, found in modules.items():
            ours[str(folder)] = judge(settings.program, found, words)
            if settings.baseline:
                theirs[str(folder)] = judge(settings.baseline, found, words)
    except OSError as error:
        parser.error(str(error))

    total, baseline = sum(ours.values(), Run()), sum(theirs.values(), Run())
    print_table("This build", ours)
    if theirs:
        print_table("Baseline", theirs)
        print(f"{total.seconds / baseline.seconds:.2f} of the baseline's CPU time\n")
    for answer in sorted(total.answers, key=lambda it: it.verdict):
        if answer.verdict not in PROVED:
            print(printable(f"{answer.verdict:12} {answer.file}: {answer.message}"))
    return int(total.decided < LEAST_DECIDED or (bool(theirs) and total.seconds > MOST_TIME * baseline.seconds))


if __name__ == "__main__":
    sys.exit(main())
