#!/usr/bin/env python3
"""Measures "where to look" on the catalogue: how often the function that a repro names as the place of its fix is among
the first ten. The baseline always names the ten functions that the other repros name most. The exit status is 1 unless
the hint does better. Every repro that fails counts, also one that kills the translator and so gets no hint.
"""

import argparse
import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from campaigns import add_build_flag
from catalogue import CATALOGUES, SOURCE, judge, read_repro

SHOWN = 10


def functions(comment: str) -> set[str]:
    """Without their classes, or what stands in brackets."""
    return {name.split("::")[-1].strip("` ") for name in re.sub(r"\(.*?\)", "", comment).split(",")}


def hint(build: Path, translator: str, module: Path) -> list[str] | None:
    """None if the module has no finding."""
    with tempfile.TemporaryDirectory() as out:
        *findings, _ = judge(build, "triage", translator, module, "--no-confirm", "--no-glsl", "--out", out)
        if not findings:
            return None
        record = json.loads(Path(findings[0]["file"]).with_name("finding.json").read_text())
    if "where_to_look" not in record:
        sys.exit(f"{translator} is not built with the flags of `mslfuzz cflags`")
    return [place["function"] for place in record["where_to_look"]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("translator", nargs="?", default="spirv-cross:instrumented")
    add_build_flag(parser)
    settings = parser.parse_args()
    catalogue = CATALOGUES[0]
    repros = [read_repro(catalogue, path) for path in sorted((SOURCE / catalogue.folder).glob("*.spvasm"))]
    hints = {repro.path: hint(settings.build, settings.translator, repro.path) for repro in repros}
    repros = [repro for repro in repros if hints[repro.path] is not None]
    print(f"| Repros | | First | Among {SHOWN} |\n|---|---|--:|--:|")
    wins = True
    for title, group in (("all", repros), ("with a fix tried", [it for it in repros if "fix tried" in it.comments])):
        counts: Counter[tuple[str, int]] = Counter()
        for repro in group:
            others = Counter(name for it in repros if it is not repro for name in sorted(functions(it.comments["in"])))
            lists = {"hint": hints[repro.path] or [], "commonest": [name for name, _ in others.most_common(SHOWN)]}
            for method, names in lists.items():
                for length in (1, SHOWN):
                    counts[method, length] += not functions(repro.comments["in"]).isdisjoint(names[:length])
        for method in ("hint", "commonest"):
            print(f"| {len(group)}, {title} | {method} | {counts[method, 1]} | {counts[method, SHOWN]} |")
        wins &= not group or counts["hint", SHOWN] > counts["commonest", SHOWN]
    return int(not wins)


if __name__ == "__main__":
    sys.exit(main())
