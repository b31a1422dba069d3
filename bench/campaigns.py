"""Running `mslfuzz fuzz` from a benchmark, and finding its processes."""

import argparse
import json
import math
import os
import signal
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
    progress: list[tuple[float, dict[str, int]]]  # libFuzzer's CPU seconds and the verdicts so far, as often

    @property
    def rate(self) -> float:
        """Modules for each CPU second of the workers."""
        return float(self.summary["executions"] / self.summary["cpu_seconds"])

    def share_after(self, cpu_seconds: float, *verdicts: str) -> float:
        """Of the modules run after that time. NaN if there were none."""
        early = [counts for spent, counts in self.progress if spent < cpu_seconds]
        late = {verdict: int(count) - (early[-1][verdict] if early else 0)
                for verdict, count in self.summary["verdicts"].items()}
        return sum(late[verdict] for verdict in verdicts) / (sum(late.values()) or math.nan)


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


def engine_cpu_seconds(folder: Path) -> float:
    """Of the processes that name the engine's folder, and of their children that have ended."""
    ticks = 0
    for process in processes_naming(folder / ".mslfuzz-engine"):
        try:
            fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
        except OSError:
            continue
        ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def fuzz(build: Path, folder: Path, *flags: Word, cpu_seconds: float | None = None) -> Campaign:
    """`cpu_seconds` takes the place of --time on libFuzzer, so that a busy machine runs as many modules."""
    command = [str(word) for word in (build / "mslfuzz", "fuzz", "--json", "--out", folder, *flags)]
    memory, progress, statistics = [], [], folder / "statistics.json"
    with tempfile.TemporaryFile() as output, subprocess.Popen(command, stdout=output) as process:
        while process.poll() is None:
            time.sleep(0.5)
            memory.append(largest_target(folder))
            if cpu_seconds and statistics.exists():
                progress.append((engine_cpu_seconds(folder), json.loads(statistics.read_text())["totals"]["verdicts"]))
                if progress[-1][0] >= cpu_seconds:
                    process.send_signal(signal.SIGINT)
                    process.wait()
        if process.returncode not in (0, 1) and not (cpu_seconds and process.returncode == 125):
            sys.exit(f"failed with status {process.returncode}: {' '.join(command)}")
        output.seek(0)
        return Campaign(json.load(output), [size for size in memory if size], progress)
