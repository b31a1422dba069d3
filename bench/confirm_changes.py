#!/usr/bin/env python3
"""Run the witnesses of changed translations for real, and count what execution makes of them.

The folder is one that bench/changes.py has kept: a folder for each shader, with module.spv, its options in module.args,
a .metal file for each change, and the list divergent.txt. The target: of at least 1,000 witnesses that are run, none is
contradicted.
"""

import argparse
import collections
import json
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

TARGET = 1000


def confirm(tool: Path, changes: list[Path]) -> list[tuple[Path, dict[str, Any]]]:
    """One call takes them all, so that they share compilations and a device."""
    with tempfile.TemporaryDirectory() as scratch:
        for number, change in enumerate(changes):
            for source in (change, change.with_name("module.spv"), change.with_name("module.args")):
                if source.exists():
                    (Path(scratch) / f"{number:06}{source.suffix}").write_bytes(source.read_bytes())
        done = subprocess.run([str(tool), "confirm", scratch, "--metal", scratch, "--inputs", "1", "--json"],
                              stdout=subprocess.PIPE, text=True, errors="replace", check=False)
    results = [json.loads(line) for line in done.stdout.splitlines()]
    if len(results) != len(changes):
        sys.exit(f"{tool} reported on {len(results)} of {len(changes)} changes")
    return [(changes[int(Path(result["file"]).stem)], result) for result in results]


def outcome_of(result: dict[str, Any]) -> tuple[str, str]:
    """Only a run of the witness itself counts as confirmed."""
    message: str = result["execution_message"]
    if result["execution"] == "confirmed" and not message.startswith("on the witness"):
        return "not-run", "the witness showed nothing, and a generated input did"
    return result["execution"], message


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("changes", type=Path, help="the folder of bench/changes.py --keep")
    parser.add_argument("--tool", type=Path, default=Path("build/mslfuzz"))
    parser.add_argument("--verbose", action="store_true", help="list each witness that is not run")
    options = parser.parse_args()
    if not options.tool.is_file():
        parser.error(f"{options.tool} is not built")
    listing = options.changes / "divergent.txt"
    changes = [options.changes / name for name in listing.read_text().splitlines()] if listing.is_file() else []
    if not changes:
        parser.error(f"{options.changes} holds no divergent changes")

    counts: collections.Counter[str] = collections.Counter()
    reasons: collections.Counter[str] = collections.Counter()
    shaders = set()
    for change, result in confirm(options.tool, changes):
        if result["verdict"] != "divergent":
            continue
        execution, message = outcome_of(result)
        counts[execution] += 1
        if execution == "not-run":
            reasons[re.sub(r"\b\d+\b", "N", message.split("lacking: ")[-1].split(";")[0])] += 1
        else:
            shaders.add(change.parent)
        if execution == "contradicted" or (execution == "not-run" and options.verbose):
            print(f"{execution}: {change}: {message}")

    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    ran = counts["confirmed"] + counts["contradicted"]
    print(f"{len(changes)} changes, {sum(counts.values())} divergent; {ran} witnesses of {len(shaders)} shaders ran")
    print(f"{counts['confirmed']} confirmed, {counts['contradicted']} contradicted, {counts['not-run']} not run")
    for reason, count in reasons.most_common():
        print(f"  not run, {count:4}: {reason}")
    print(f"{(used.ru_utime + used.ru_stime) / len(changes):.2f} CPU s for each change, with the oracle's share")
    return 0 if ran >= TARGET and not counts["contradicted"] else 1


if __name__ == "__main__":
    sys.exit(main())
