#!/usr/bin/env python3
"""Kills a campaign with SIGKILL at random moments, and checks that nothing is lost, broken or left running."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from campaigns import add_build_flag, fuzz

FINDING_FILES = ("repro.spv", "repro.spvasm", "finding.json", "report.md", "original.spv")


def descendants(root: int) -> set[int]:
    found = {root}
    try:
        for child in Path(f"/proc/{root}/task/{root}/children").read_text().split():
            found |= descendants(int(child))
    except OSError:
        pass
    return found


def is_running(process: int) -> bool:
    try:
        return Path(f"/proc/{process}/stat").read_text().rsplit(")", 1)[1].split()[0] not in "ZX"
    except OSError:
        return False


def announced(log: Path) -> set[str]:
    return {line.split("/findings/")[1].split()[0] for line in log.read_text().splitlines() if "/findings/" in line}


def faults_in(build: Path, folder: Path, promised: set[str], executions: int) -> list[str]:
    """What is wrong with the folder, given the findings and the count of executions that it has held."""
    findings = {path.name: path for path in folder.glob("findings/[!.]*")}
    faults = [f"the finding {name} is lost" for name in promised - findings.keys()]
    for name, path in findings.items():
        faults += [f"{name} has no {part}" for part in FINDING_FILES if not (path / part).is_file()]
        if json.loads((path / "finding.json").read_text())["signature"] != name:
            faults.append(f"{name} has another's record")
    modules = [*folder.glob("findings/[!.]*/*.spv"), *folder.glob("pending/*.spv")]
    judged = subprocess.run([build / "mslfuzz", "check", "--json", "--translator", "cmd:true", *modules],
                            capture_output=True, text=True).stdout
    whole = {result["file"] for result in map(json.loads, judged.splitlines()) if result["verdict"] != "invalid"}
    faults += [f"{module} is not whole" for module in modules if str(module) not in whole]
    if stored_executions(folder) < executions:
        faults.append("the statistics went back")
    return faults


def stored_executions(folder: Path) -> int:
    path = folder / "statistics.json"
    return int(json.loads(path.read_text())["totals"]["executions"]) if path.exists() else 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add_build_flag(parser)
    parser.add_argument("--translator", default="spirv-cross", help="one that has faults")
    parser.add_argument("--kills", type=int, default=20, help="how many")
    parser.add_argument("--jobs", type=int, default=2, help="workers of each run")
    parser.add_argument("--longest", type=float, default=6, help="seconds that a run may last")
    parser.add_argument("--seed", type=int, default=1, help="of the moments")
    settings = parser.parse_args()
    moments = random.Random(settings.seed)
    with tempfile.TemporaryDirectory(prefix="mslfuzz-bench-") as scratch:
        folder, log = Path(scratch) / "campaign", Path(scratch) / "log"
        promised: set[str] = set()
        executions = 0
        for kill in range(settings.kills):
            engine, moment = ("libfuzzer", "afl")[kill % 2], moments.uniform(0, settings.longest)
            command = [settings.build / "mslfuzz", "fuzz", "--translator", settings.translator, "--engine", engine,
                       "--jobs", str(settings.jobs), "--out", folder]
            with log.open("w") as output, subprocess.Popen(command, stdout=output) as supervisor:
                time.sleep(moment)
                faults = [] if supervisor.poll() is None else ["the run ended by itself"]
                family = descendants(supervisor.pid)
                supervisor.kill()
            deadline = time.monotonic() + 5
            while any(map(is_running, family)) and time.monotonic() < deadline:
                time.sleep(0.02)
            faults += [f"process {process} is still running" for process in family if is_running(process)]
            promised |= announced(log)
            faults += faults_in(settings.build, folder, promised, executions)
            promised |= {path.name for path in folder.glob("findings/[!.]*")}
            executions = stored_executions(folder)
            print(f"kill {kill + 1}: {engine} after {moment:.2f} s, {len(family)} processes, {len(promised)} findings, "
                  f"{executions} modules", flush=True)
            if faults:
                sys.exit("\n".join(faults))
        last = fuzz(settings.build, folder, "--translator", settings.translator, "--time", 1).summary
        lost = promised - {finding["signature"] for finding in last["finding_list"]}
        if lost or not promised:
            sys.exit(f"a last run does not list {sorted(lost)}" if lost else "no run lasted until a finding")
        print(f"{settings.kills} kills: {len(promised)} findings kept whole and replayed, and no process left")


if __name__ == "__main__":
    main()
