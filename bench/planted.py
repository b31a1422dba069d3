#!/usr/bin/env python3
"""Plants one-word regressions in copies of a SPIRV-Cross library, and times `fuzz --baseline --stop-on-first` on each.

A regression is drawn from the strings in the library's file that occur in the MSL of your modules, which should be
tests that the fuzzer has no part in. One word of the string becomes its opposite, or else the most alike word of the
same length. It is kept if a module that was proved then gets a finding. It is caught if the campaign stops on a
finding whose repro the untouched library proves, within the limit on the processor time of all its processes.
"""

import argparse
import itertools
import json
import os
import random
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from campaigns import Word, add_build_flag

PROVED, FINDINGS = {"equivalent", "bounded"}, {"divergent", "ill-formed"}
WITNESSES = 4  # modules that may show a change of meaning
OPPOSITES = ("+ -|* /|< >|<= >=|== !=|& ^|<< >>|x y|z w|0 1|2 3|4 2|min max|and xor|add sub|sin cos|any all|"
             "dfdx dfdy|exp log|ceil rint|floor round|clz ctz")
WORD = re.compile(r"[A-Za-z][A-Za-z0-9]*|\d+|[-+*/<>=!&|^]+")


@dataclass
class Plant:
    offset: int  # of the string in the library's file
    before: str
    after: str
    verdict: str = ""  # of a module that shows it


def mslfuzz(build: Path, *words: Word) -> str:
    return subprocess.run([str(word) for word in (build / "mslfuzz", *words)], capture_output=True, text=True).stdout


def verdicts(build: Path, library: Path, modules: list[Path]) -> dict[Path, str]:
    output = mslfuzz(build, "check", "--json", "--jobs", 1, "--translator", f"lib:{library}", *modules)
    return {Path(row["file"]): row["verdict"] for row in map(json.loads, output.splitlines()) if "file" in row}


def copy_library(data: bytes, folder: Path, plant: Plant | None = None) -> Path:
    if plant:
        data = data[:plant.offset] + plant.after.encode() + data[plant.offset + len(plant.after):]
    folder.mkdir(exist_ok=True)
    (folder / "libspirv-cross-c-shared.so").write_bytes(data)
    return folder / "libspirv-cross-c-shared.so"


def printed_strings(data: bytes, texts: dict[Path, str]) -> dict[tuple[int, str], list[Path]]:
    """Those of three characters or more, each with the modules whose MSL has it."""
    everything = "\n".join({line for text in texts.values() for line in text.splitlines()})
    found = {(match.start(), match[0].decode()) for match in re.finditer(rb"(?<=\0)[ -~]{3,200}(?=\0)", data)}
    return {(offset, string): [path for path, text in texts.items() if string in text]
            for offset, string in sorted(found) if not string.startswith("//") and string in everything}


def change_word(string: str, vocabulary: list[str], generator: random.Random) -> str:
    opposites = {a: b for pair in OPPOSITES.split("|") for a, b in (pair.split()[::-1], pair.split())}
    words = list(WORD.finditer(string))
    if not words:
        return string
    word = generator.choice([word for word in words if word[0] in opposites] or words)
    alike = [other for other in vocabulary if len(other) == len(word[0]) and other != word[0]]
    nearest = max(alike, key=lambda it: sum(map(str.__eq__, it, word[0]))) if alike else word[0]
    other = opposites.get(word[0], nearest)
    return string[:word.start()] + other + string[word.end():]


def draw_plants(settings: argparse.Namespace, data: bytes, baseline: Path, work: Path) -> Iterator[Plant]:
    modules = sorted(path for folder in settings.modules for path in folder.rglob("*.spv"))
    texts = {path: mslfuzz(settings.build, "translate", "--translator", f"lib:{baseline}", path) for path in modules}
    strings = printed_strings(data, texts)
    vocabulary = sorted({word for _, string in strings for word in WORD.findall(string)})
    generator = random.Random(settings.seed)
    print(f"{len(strings)} strings occur in the MSL of {len(modules)} modules\n", flush=True)
    for offset, string in generator.sample(list(strings), len(strings)):
        plant = Plant(offset, string, change_word(string, vocabulary, generator))
        witnesses = sorted(strings[offset, string], key=lambda path: len(texts[path]))[:WITNESSES]
        after = verdicts(settings.build, copy_library(data, work / "planted", plant), witnesses)
        failing = [path for path, verdict in after.items() if verdict in FINDINGS]
        before = verdicts(settings.build, baseline, failing) if failing else {}
        plant.verdict = min((after[path] for path, verdict in before.items() if verdict in PROVED), default="")
        if plant.verdict:
            yield plant


def stored_plants(settings: argparse.Namespace, data: bytes, baseline: Path, work: Path) -> list[Plant]:
    path = settings.plants or work / "plants.json"
    if not path.exists():
        drawn = itertools.islice(draw_plants(settings, data, baseline, work), settings.count)
        path.write_text(json.dumps([asdict(plant) for plant in drawn], indent=1))
    plants = [Plant(**row) for row in json.loads(path.read_text())]
    if not all(data.startswith(plant.before.encode(), plant.offset) for plant in plants):
        sys.exit(f"{path} was drawn from another library")
    return plants[:settings.count]


def tree_seconds(process: int) -> float:
    """The processor time of a process and all below it."""
    try:
        ticks = sum(map(int, Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:15]))
        children = " ".join(path.read_text() for path in Path(f"/proc/{process}/task").glob("*/children"))
    except OSError:
        return 0
    return ticks / os.sysconf("SC_CLK_TCK") + sum(tree_seconds(int(child)) for child in children.split())


def hunt(settings: argparse.Namespace, planted: Path, baseline: Path, out: Path) -> float | None:
    """The processor time that it took to catch the regression."""
    command = [settings.build / "mslfuzz", "fuzz", "--json", "--out", out, "--translator", f"lib:{planted}",
               "--baseline", f"lib:{baseline}", "--stop-on-first", "--jobs", settings.jobs, "--seed", settings.seed,
               *(["--focus", settings.focus] if settings.focus else [])]
    seconds = 0.0
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen(list(map(str, command)), stdout=output, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and seconds <= settings.limit:
                seconds = max(seconds, tree_seconds(process.pid))
                time.sleep(0.1)
            process.send_signal(signal.SIGINT)
        output.seek(0)
        findings = json.loads(output.read().splitlines()[-1])["finding_list"]
    repros = [out / "findings" / finding["signature"] / "repro.spvasm" for finding in findings if not finding["known"]]
    caught = seconds <= settings.limit and repros and PROVED & set(verdicts(settings.build, baseline, repros).values())
    return seconds if caught else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library", type=Path, help="libspirv-cross-c-shared.so")
    parser.add_argument("modules", type=Path, nargs="+", help="folders of .spv files, with their .args")
    add_build_flag(parser)
    parser.add_argument("--count", type=int, default=60, help="regressions to plant (default: 60)")
    parser.add_argument("--limit", type=float, default=30, help="processor seconds for each (default: 30)")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--plants", type=Path, help="a file in which to keep the regressions, to use them again")
    parser.add_argument("--focus", help="for the campaigns; `atomics` gives the baseline")
    settings = parser.parse_args()
    data = settings.library.read_bytes()
    times: list[float | None] = []
    with tempfile.TemporaryDirectory(prefix="mslfuzz-bench-") as scratch:
        work = Path(scratch)
        baseline = copy_library(data, work / "baseline")
        for number, plant in enumerate(stored_plants(settings, data, baseline, work)):
            seconds = hunt(settings, copy_library(data, work / "planted", plant), baseline, work / str(number))
            times.append(seconds)
            print(f"{'missed' if seconds is None else f'{seconds:4.1f} s'}  {plant.verdict:10}  "
                  f"{plant.before!r} -> {plant.after!r}", flush=True)
    caught = [seconds for seconds in times if seconds is not None]
    print(f"\n{len(caught)} of {len(times)} caught within {settings.limit:g} s; "
          f"median {statistics.median(caught or [0]):.1f} s")


if __name__ == "__main__":
    main()
