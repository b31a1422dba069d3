#!/usr/bin/env python3
"""Run `mslfuzz confirm` over a folder of recorded translations.

A case is a folder with module.spv, MSL files, and a case.json whose `outputs` each give `file`, `args`, the verdicts to
`expect` and perhaps `advisory`. The target: at least 90% of the divergent compute outputs are confirmed, and no correct
output is contradicted.
"""

import argparse
import collections
import json
import shlex
import struct
import subprocess
import sys
from pathlib import Path
from typing import Any

TARGET = 0.9
OP_ENTRY_POINT = 15
GL_COMPUTE = 5
DIVERGENT_COMPUTE = "divergent, compute"


def is_compute(module: Path) -> bool:
    data = module.read_bytes()
    words = struct.unpack(f"<{len(data) // 4}I", data)
    position = 5
    while position < len(words) and words[position] & 0xFFFF != OP_ENTRY_POINT:
        position += max(words[position] >> 16, 1)
    return position < len(words) and words[position + 1] == GL_COMPUTE


def group_of(case: Path, output: dict[str, Any]) -> str:
    if output.get("advisory"):
        return "advisory"
    if "divergent" in output["expect"]:
        return DIVERGENT_COMPUTE if is_compute(case / "module.spv") else "divergent, other"
    return "ill-formed" if "ill-formed" in output["expect"] else "correct"


def confirm(tool: Path, case: Path, output: dict[str, Any]) -> dict[str, Any]:
    command = [str(tool), "confirm", str(case / "module.spv"), "--metal", str(case / output["file"]), "--json",
               *shlex.split(output["args"])]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    try:
        result: dict[str, Any] = json.loads(done.stdout)
    except ValueError:
        return {"verdict": "none", "execution": "not-run", "execution_message": done.stderr.strip()}
    return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="searched for case.json at any depth")
    parser.add_argument("--tool", type=Path, default=Path("build/mslfuzz"))
    options = parser.parse_args()
    if not options.tool.is_file():
        parser.error(f"{options.tool} is not built")

    tally: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for path in sorted(options.cases.rglob("case.json")):
        for output in json.loads(path.read_text())["outputs"]:
            result = confirm(options.tool.resolve(), path.parent, output)
            group = group_of(path.parent, output)
            # Confirming a verdict other than the recorded one is not confirming the case.
            unexpected = result["verdict"] not in output["expect"] and result["execution"] == "confirmed"
            execution = "other verdict" if unexpected else result["execution"]
            tally[group][execution] += 1
            if execution != "confirmed":
                print(f"{execution:13} {(path.parent / output['file']).relative_to(options.cases)} "
                      f"({result['verdict']}): {result['execution_message']}")
    if not tally[DIVERGENT_COMPUTE]:
        parser.error(f"{options.cases} holds no divergent compute case")

    print()
    for group, counts in sorted(tally.items()):
        print(f"{group:20}", ", ".join(f"{count} {execution}" for execution, count in sorted(counts.items())))
    share = tally[DIVERGENT_COMPUTE]["confirmed"] / sum(tally[DIVERGENT_COMPUTE].values())
    contradicted = tally["correct"]["contradicted"]
    print(f"{share:.0%} of the divergent compute outputs confirmed; {contradicted} correct outputs contradicted")
    return 0 if share >= TARGET and not contradicted else 1


if __name__ == "__main__":
    sys.exit(main())
