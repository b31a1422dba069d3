#!/usr/bin/env python3
"""Which known faults a campaign found again, and when.

CASES holds a folder for each fault, with module.spv and a case.json that gives the options under "args" (its own, or
those of its first entry of "outputs"). Each is reduced and signed by `mslfuzz triage`, as the campaign's findings were.
A case is found again if a finding has its signature (the cause) and a repro, be it a symptom, with its key (the faulty
construct and the rule that it breaks). A finding with the signature alone is listed as "cause", and is not counted.
The time is that of the finding's first module.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Finding:
    signature: str
    keys: frozenset[str]


def read_findings(folder: Path) -> list[Finding]:
    findings = []
    for path in sorted(folder.glob("findings/*/finding.json")):
        record = json.loads(path.read_text())
        keys = frozenset(repro["key"] for repro in (record, *record.get("symptoms", ())))
        findings.append(Finding(record["signature"], keys))
    return findings


def read_times(summary: Path) -> dict[str, float]:
    """When the campaign first hit each finding, by signature."""
    try:
        entries = json.loads(summary.read_text())["finding_list"]
        return {entry["signature"]: float(entry["seconds"]) for entry in entries}
    except (OSError, ValueError, KeyError) as error:
        sys.exit(f"{summary} is not what `mslfuzz fuzz --json` prints: {error}")


def sign_case(mslfuzz: Path, translator: str, case: Path) -> list[Finding] | None:
    """The faults that the case shows with this translator; None for one that is only advisory."""
    description = json.loads((case / "case.json").read_text())
    source = (description.get("outputs") or [description])[0]
    if source.get("advisory"):
        return None
    with tempfile.TemporaryDirectory() as out:
        command = [str(mslfuzz), "triage", str(case / "module.spv"), "--translator", translator, "--out", out,
                   "--no-confirm", "--no-glsl"]
        result = subprocess.run(command + shlex.split(source["args"]), capture_output=True, text=True, check=False)
        if result.returncode not in (0, 1, 125):
            sys.exit(f"{case}: {result.stderr.strip()}")
        return read_findings(Path(out))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("campaign", type=Path, help="the folder that `mslfuzz fuzz --out` wrote")
    parser.add_argument("summary", type=Path, help="a file with what it printed under --json")
    parser.add_argument("--translator", default="spirv-cross:current", help="the one that the campaign ran against")
    parser.add_argument("--mslfuzz", type=Path, default=ROOT / "build" / "mslfuzz")
    arguments = parser.parse_args()
    cases = sorted(path.parent for path in arguments.cases.glob("*/case.json"))
    if not cases:
        parser.error(f"{arguments.cases} holds no folder with a case.json")
    if not (arguments.campaign / "findings").is_dir():
        parser.error(f"{arguments.campaign} holds no findings folder")

    times = read_times(arguments.summary)
    findings = [finding for finding in read_findings(arguments.campaign) if finding.signature in times]
    findings.sort(key=lambda finding: times[finding.signature])
    listed: set[Finding] = set()
    present = found = 0
    for case in cases:
        faults = sign_case(arguments.mslfuzz, arguments.translator, case)
        if not faults:
            print(f"{case.name:50} {'advisory' if faults is None else 'no finding with this translator'}")
            continue
        related = [(finding, fault) for finding in findings for fault in faults if finding.signature == fault.signature]
        same = [finding for finding, fault in related if finding.keys & fault.keys]
        listed.update(finding for finding, _ in related)
        present += 1
        found += bool(same)
        if related:
            first = same[0] if same else related[0][0]
            print(f"{case.name:50} {'found' if same else 'cause'} {times[first.signature]:5.0f} s  {first.signature}")
        else:
            print(f"{case.name:50} missed         {faults[0].signature}")
    print(f"\n{found} of {present} faults found again; {len(findings) - len(listed)} other findings")
    return 0


if __name__ == "__main__":
    sys.exit(main())
