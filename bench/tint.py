#!/usr/bin/env python3
"""Measures how much of Tint's MSL the oracle decides, on the pairs that Dawn's repository records.

A direct pair is a module that Tint read, with the MSL that it wrote, by either of the two writers that it then had.
Any other pair is the SPIR-V and the MSL that Tint wrote for one WGSL source. All are read from the repository's
objects, so a bare clone serves. A pair is decided if each of its entry points is. It is not valid if Tint failed on
either side, if it has no entry point, or if the validator rejects the module. Words after `--` go to `mslfuzz check`.
The exit status is 1 if under 90% of a set's valid pairs are decided.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from real_shaders import BUILD, FINDINGS, GOAL, PROVED, Shader, judge, printable

TESTS = "test/tint"
DIRECT_COMMIT = "c469d593"  # later ones record only WGSL for a module
WRITERS = {"AST writer": ".expected.msl", "IR writer": ".expected.ir.msl"}
OPTIONS = ["--msl-version", "3.2", "--msl-framebuffer-fetch", "--msl-no-clip-distance-user-varying"]
COHERENT = re.compile(r"^ *OpDecorate %\S+ Coherent\n", re.MULTILINE)
ENCODING = "latin-1"  # which keeps every byte
NOT_VALID = ("unrecorded", "invalid")
# The first of these that any entry point has is the verdict of its pair.
VERDICTS = (*NOT_VALID, "refused", "declined", "unsupported", "unknown", *FINDINGS, *reversed(PROVED))
SECTION = re.compile(r"^(?://|;)\n(?://|;) (\S+)\n(?://|;)\n", re.MULTILINE)
ENTRY_POINT = re.compile(r'OpEntryPoint \w+ %\S+ "([^"]*)"')


@dataclass
class Pair:
    module: str  # paths in the repository
    metal: str
    entries: list[Shader] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        return min((entry.verdict for entry in self.entries), key=VERDICTS.index, default="unrecorded")


class Commit:
    def __init__(self, repository: Path, revision: str) -> None:
        self.git = ["git", "-C", str(repository)]
        self.name = self.run("rev-parse", "--short", f"{revision}^{{commit}}").decode().strip()
        self.paths = set(self.run("ls-tree", "-rz", "--name-only", self.name, TESTS).decode().split("\0"))

    def run(self, *words: str, feed: str = "") -> bytes:
        return subprocess.run([*self.git, *words], input=feed.encode(), capture_output=True, check=True).stdout

    def pairs(self, module_suffix: str, metal_suffix: str) -> list[Pair]:
        found = (Pair(path.removesuffix(metal_suffix) + module_suffix, path)
                 for path in sorted(self.paths) if path.endswith(metal_suffix))
        return [pair for pair in found if pair.module in self.paths]

    def read(self, paths: list[str]) -> dict[str, str]:
        data = self.run("cat-file", "--batch", feed="".join(f"{self.name}:{path}\n" for path in paths))
        texts, position = {}, 0
        for path in paths:
            start = data.index(b"\n", position) + 1
            size = data[position:start].split()[-1]
            if not size.isdigit():
                sys.exit(f"the repository lacks the content of {path}")
            texts[path] = data[start:start + int(size)].decode(ENCODING)
            position = start + int(size) + 1
        return texts


def sections(text: str) -> dict[str, str]:
    """A file holds one output, under the name "", or one for each entry point. Warnings come before them."""
    parts = SECTION.split(text)
    found = dict(zip(parts[1::2], parts[2::2])) or {"": text}
    starts = {name: re.search(r"^(; SPIR-V|#include)", part, re.MULTILINE) for name, part in found.items()}
    return {name: found[name][start.start() if start else 0:] for name, start in starts.items()}


def write_entries(pair: Pair, texts: dict[str, str], stem: Path) -> None:
    if any(texts[path].startswith("SKIP") for path in (pair.module, pair.metal)):
        return
    metals, suffix = sections(texts[pair.metal]), Path(pair.module).suffix
    for code in sections(texts[pair.module]).values():
        for name in [""] if suffix == ".spv" else ENTRY_POINT.findall(code):
            module = Path(f"{stem}-{len(pair.entries)}{suffix}")
            entry = Shader(f"{pair.metal} {name} ({module.stem})", module, module, [], [])
            module.write_text(code, ENCODING)
            module.with_suffix(".metal").write_text(metals.get(name, metals.get("", "")), ENCODING)
            entry.arguments.write_text(f"--entry '{name}'\n" if name else "")
            pair.entries.append(entry)


def print_reasons(pairs: list[Pair]) -> None:
    """A pair counts once for each way in which one of its entry points is not proved."""
    reasons: dict[str, dict[str, str]] = {}
    for pair in pairs:
        for entry in pair.entries:
            if entry.verdict not in PROVED:
                message = re.sub(r"`[^`]*`|%?[0-9]+", "_", entry.message)[:160]
                reasons.setdefault(f"{entry.verdict}: {message}", {}).setdefault(pair.metal, entry.name)
    for reason, names in sorted(reasons.items(), key=lambda item: (item[0].split(":")[0], -len(item[1]))):
        print(printable(f"  {len(names):4}  {reason}; as in {next(iter(names.values()))}"))


def measure(title: str, commit: Commit, pairs: list[Pair], work: Path, arguments: argparse.Namespace) -> bool:
    folder = work / re.sub(r"\W+", "-", title.lower())
    folder.mkdir(parents=True, exist_ok=True)
    texts = commit.read([path for pair in pairs for path in (pair.module, pair.metal)])
    words = ["--metal", str(folder), *OPTIONS, *arguments.words]
    if arguments.set_aside:
        texts = {path: COHERENT.sub("", text) for path, text in texts.items()}
        words.append("--msl-disable-point-size-builtin")
    for number, pair in enumerate(pairs):
        write_entries(pair, texts, folder / str(number))
    entries = [entry for pair in pairs for entry in pair.entries]
    judge(arguments.program, entries, words)
    counts = Counter(pair.verdict for pair in pairs)
    valid = len(pairs) - sum(counts[verdict] for verdict in NOT_VALID)
    decided = sum(counts[verdict] for verdict in PROVED + FINDINGS)
    print(f"\n{title}, at {commit.name}: {len(pairs)} pairs with {len(entries)} entry points; {valid} are valid, and "
          f"{decided} ({decided / max(valid, 1):.1%}) of those are decided")
    print("  " + ", ".join(f"{counts[verdict]} {verdict}" for verdict in reversed(VERDICTS) if counts[verdict]))
    print_reasons(pairs)
    return valid > 0 and decided >= GOAL * valid


def main() -> int:
    own, words = sys.argv[1:], list[str]()
    if "--" in own:
        own, words = own[:own.index("--")], own[own.index("--") + 1:]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dawn", type=Path, help="a clone of Dawn's repository")
    parser.add_argument("--program", type=Path, default=BUILD / "mslfuzz")
    parser.add_argument("--commit", default="HEAD", help="of the pairs that are not direct")
    parser.add_argument("--count", type=int, default=1000, help="how many of those to draw")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=["direct", "other"])
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep each entry point's module and MSL there")
    parser.add_argument("--set-aside", action="store_true",
                        help="ignore Coherent and PointSize, in which nearly all of the other pairs differ")
    arguments = parser.parse_args(own, argparse.Namespace(words=words))
    met = True
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.keep or Path(scratch)).resolve()
        try:
            if arguments.only != "other":
                commit = Commit(arguments.dawn, DIRECT_COMMIT)
                for writer, ending in WRITERS.items():
                    pairs = [pair for suffix in (".spvasm", ".spv") for pair in commit.pairs(suffix, suffix + ending)]
                    met &= measure(f"Direct, {writer}", commit, pairs, work, arguments)
            if arguments.only != "direct":
                commit = Commit(arguments.dawn, arguments.commit)
                pairs = commit.pairs(".wgsl.expected.spvasm", ".wgsl.expected.msl")
                pairs = random.Random(arguments.seed).sample(pairs, min(arguments.count, len(pairs)))
                met &= measure("Other", commit, pairs, work, arguments)
        except subprocess.CalledProcessError as error:
            parser.error(f"git cannot read {arguments.dawn}: {error.stderr.decode(errors='replace').strip()}")
        except OSError as error:
            parser.error(str(error))
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
