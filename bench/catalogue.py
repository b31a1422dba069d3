#!/usr/bin/env python3
"""Measure the columns of docs/findings.md: where each module in corpus/regressions fails, and what `confirm` says.

A module's fault is the one that it shows, under its own options, with the first translator that fails on it. Each
translator's column holds the MSL versions with that fault, then in brackets those with a finding of another key.
"""

import argparse
import itertools
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from campaigns import Word, add_build_flag

REGRESSIONS = Path(__file__).resolve().parents[1] / "corpus" / "regressions"
CONFIRMED_BY = {"divergent": "run", "ill-formed": "clang++"}

Result = dict[str, Any]


@dataclass
class Row:
    name: str
    versions: list[str]  # for each translator
    evidence: str
    assumes: list[str]


def judge(build: Path, command: str, translator: str, *words: Word) -> list[Result]:
    line = [str(word) for word in (build / "mslfuzz", command, "--json", "--translator", translator, *words)]
    done = subprocess.run(line, stdout=subprocess.PIPE, text=True, errors="replace", check=False)
    if done.returncode not in (0, 1, 125):
        sys.exit(f"failed with status {done.returncode}: {' '.join(line)}")
    return [json.loads(text) for text in done.stdout.splitlines()]


def fault(result: Result) -> str:
    """The fault key, or nothing. A signal's is cut before its frames, which a stripped build does not name."""
    key: str = result.get("key", "")
    return "/".join(key.split("/")[:3]) if result.get("kind") == "signal" else key


def msl_version(result: Result) -> str:
    words = result["options"].split()
    number = int(words[words.index("--msl-version") + 1])
    return f"{number // 10000}.{number // 100 % 100}"


def versions_cell(results: list[Result], own: str) -> str:
    """From one result for each MSL version, in order."""
    same, other = [], []
    groups = itertools.groupby(results, lambda result: (bool(fault(result)), fault(result) == own))
    for (fails, is_own), group in groups:
        run = [msl_version(result) for result in group]
        span = "all" if len(run) == len(results) else run[0] if len(run) == 1 else f"{run[0]}–{run[-1]}"
        if fails and is_own:
            same.append(span)
        elif fails:
            other.append(f"({span})")
    return ", ".join(same + other) or "–"


def evidence(result: Result) -> str:
    if result["verdict"] == "crash":
        return "crash"
    if result["execution"] == "confirmed":
        return CONFIRMED_BY[result["verdict"]]
    return "oracle" if result["execution"] == "not-run" else "CONTRADICTED"


def measure(build: Path, translators: list[str], module: Path) -> Row:
    failing = (translator for translator in translators if fault(judge(build, "check", translator, module)[0]))
    first = next(failing, None)
    if first is None:
        return Row(module.stem, ["–"] * len(translators), "", [])
    (result,) = judge(build, "confirm", first, module)
    cells = [versions_cell(judge(build, "check", translator, module, "--msl-versions", "all"), fault(result))
             for translator in translators]
    return Row(module.stem, cells, evidence(result), result["assumes"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("translators", nargs="+", metavar="TRANSLATOR", help="as for --translator")
    add_build_flag(parser)
    options = parser.parse_args()
    if not (options.build / "mslfuzz").is_file():
        parser.error(f"{options.build} holds no mslfuzz")

    print("| Module |", " | ".join(options.translators), "| Shown by | Assumes |")
    print("|---" * (len(options.translators) + 3) + "|")
    contradicted = False
    for module in sorted(REGRESSIONS.glob("*.spvasm")):
        row = measure(options.build, options.translators, module)
        print("|", " | ".join([row.name, *row.versions, row.evidence, "; ".join(row.assumes)]), "|", flush=True)
        contradicted |= row.evidence == "CONTRADICTED"
    return int(contradicted)


if __name__ == "__main__":
    sys.exit(main())
