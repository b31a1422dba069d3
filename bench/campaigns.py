"""Running `mslfuzz fuzz` from a benchmark, and finding its processes."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Word = str | Path | int | float


@dataclass
class Campaign:
    summary: dict[str, Any]  # the closing JSON object
    memory: list[float]  # megabytes resident in the largest fuzz target, twice a second

    @property
    def rate(self) -> float:
        """Modules for each CPU second of the workers."""
        return float(self.summary["executions"] / self.summary["cpu_seconds"])


def add_build_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build",
                        help="mslfuzz's build folder")


def processes_naming(folder: Path) -> list[int]:
    """The live processes whose command line holds the folder."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if bytes(folder) in (entry / "cmdline").read_bytes():
                found.append(int(entry.name))
        except OSError:
            continue
    return found


def largest_target(folder: Path) -> float:
    sizes = [0.0]
    for process in processes_naming(folder / ".mslfuzz-engine"):
        try:
            status = Path(f"/proc/{process}/status").read_text()
        except OSError:
            continue
        sizes += [int(line.split()[1]) / 1024 for line in status.splitlines() if line.startswith("VmRSS:")]
    return max(sizes)


def fuzz(build: Path, folder: Path, *flags: Word) -> Campaign:
    command = [str(word) for word in (build / "mslfuzz", "fuzz", "--json", "--out", folder, *flags)]
    memory = []
    with tempfile.TemporaryFile() as output, subprocess.Popen(command, stdout=output) as process:
        while process.poll() is None:
            time.sleep(0.5)
            memory.append(largest_target(folder))
        if process.returncode not in (0, 1):
            sys.exit(f"failed with status {process.returncode}: {' '.join(command)}")
        output.seek(0)
        return Campaign(json.load(output), [size for size in memory if size])
