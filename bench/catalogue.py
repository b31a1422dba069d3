#!/usr/bin/env python3
"""Write the tables of docs/findings.md from the comments that open each repro, and measure those comments.

A repro's fault is the one that it shows, under its own options, with the newest build that fails on it; the newest of
all does not count for a repro that names its mending commit. docs/findings.md lists the comments.
"""

import argparse
import difflib
import itertools
import json
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from campaigns import Word, add_build_flag

SOURCE = Path(__file__).resolve().parents[1]
BEGIN, END = "<!-- From here on written by bench/catalogue.py. -->\n", "<!-- End of what it writes. -->\n"
CONFIRMED_BY = {"divergent": "run", "ill-formed": "clang++"}
AUTHORED = ("in", "case", "rests on", "upstream", "brought by", "mended by", "fix tried")
FIX_RESULTS = ("proved", "declined")
WRONG, STOPS, ILL_FORMED, UNMEASURED = SECTIONS = (
    "Wrong results", "Hangs and crashes", "MSL that does not compile", "Not measured yet")

Result = dict[str, Any]


@dataclass(frozen=True)
class Build:
    label: str  # in the comments
    translator: str
    version: str


@dataclass(frozen=True)
class Catalogue:
    name: str
    folder: str
    builds: tuple[Build, ...]  # oldest first

    def labels(self) -> list[str]:
        """Every comment that a repro may have, in the order in which they are written."""
        keys = [build.label for build in self.builds]
        return [*AUTHORED, *keys, *(f"{key} fails at" for key in keys), "shown by", "signatures", "Version"]


CATALOGUES = (
    Catalogue("SPIRV-Cross", "corpus/regressions", (Build("system", "spirv-cross:system", "1.3.239"),
                                                    Build("current", "spirv-cross:current", "1.4.304.1"),
                                                    Build("latest", "spirv-cross:latest", "1.4.357"))),
    Catalogue("naga", "corpus/regressions-naga", (Build("naga", "naga", "30.0.1"),)),
)


@dataclass
class Repro:
    catalogue: Catalogue
    path: Path
    sentence: str
    comments: dict[str, str]
    body: str

    def text(self) -> str:
        lines = [f"; {label}: {self.comments[label]}\n" for label in self.catalogue.labels() if label in self.comments]
        return f"; {self.sentence}\n{''.join(lines)}{self.body}"

    def showing_build(self) -> Build | None:
        builds = self.catalogue.builds[:-1] if "mended by" in self.comments else self.catalogue.builds
        return next((build for build in reversed(builds) if "/" in self.comments.get(build.label, "")), None)

    def is_live(self) -> bool:
        return self.showing_build() == self.catalogue.builds[-1]

    def section(self) -> str:
        build = self.showing_build()
        category = self.comments[build.label].split("/")[0] if build else ""
        return {"": UNMEASURED, "crash": STOPS, "hang": STOPS, "ill-formed": ILL_FORMED}.get(category, WRONG)


def read_repro(catalogue: Catalogue, path: Path) -> Repro:
    lines = path.read_text().splitlines(keepends=True)
    opening = list(itertools.takewhile(lambda line: line.startswith(";"), lines))
    sentence: list[str] = []
    comments: dict[str, str] = {}
    for line in opening:
        text = line[1:].strip()
        label, _, value = text.partition(": ")
        if label in catalogue.labels() and label not in comments and sentence:
            comments[label] = value
        elif not comments:
            sentence.append(text)
        else:
            sys.exit(f"{path}: '{text}' is repeated, or is none of: {', '.join(catalogue.labels())}")
    if not sentence or "in" not in comments:
        sys.exit(f"{path}: a repro opens with a sentence and '; in: FUNCTION'")
    if comments.get("fix tried", "proved") not in FIX_RESULTS:
        sys.exit(f"{path}: 'fix tried' is one of: {', '.join(FIX_RESULTS)}")
    return Repro(catalogue, path, " ".join(sentence), comments, "".join(lines[len(opening):]))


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
    """From one result for each MSL version, in order. Versions with a finding of another key are in brackets."""
    same, other = [], []
    groups = itertools.groupby(results, lambda result: (bool(fault(result)), fault(result) == own))
    for (fails, is_own), group in groups:
        run = [msl_version(result) for result in group]
        span = "all" if len(run) == len(results) else run[0] if len(run) == 1 else f"{run[0]}-{run[-1]}"
        if fails and is_own:
            same.append(span)
        elif fails:
            other.append(f"({span})")
    return ", ".join(same + other) or "none"


def evidence(result: Result) -> str:
    if result["verdict"] == "crash":
        return "crash"
    if result["execution"] == "confirmed":
        return CONFIRMED_BY[result["verdict"]]
    return "oracle" if result["execution"] == "not-run" else "CONTRADICTED"


def measure_keys_and_signatures(folder: Path, repro: Repro) -> None:
    for build in repro.catalogue.builds:
        (result,) = judge(folder, "check", build.translator, repro.path)
        if build.version not in result["translator"]:
            sys.exit(f"{build.translator} is {result['translator']}, and the comments are for {build.version}")
        repro.comments[build.label] = fault(result) or result["verdict"]
    showing = repro.showing_build()
    if not showing:
        sys.exit(f"{repro.path}: no build fails on it")
    signatures: set[str] = set()
    # Under another key, a build may show another row's fault.
    for build in repro.catalogue.builds:
        if repro.comments[build.label] == repro.comments[showing.label]:
            with tempfile.TemporaryDirectory() as out:
                *findings, _ = judge(folder, "triage", build.translator, repro.path, "--no-confirm",
                                     "--no-glsl", "--out", out)
            signatures.update(finding["signature"] for finding in findings)
    repro.comments["signatures"] = " ".join(sorted(signatures))


def measure_versions_and_evidence(folder: Path, repro: Repro) -> None:
    showing = repro.showing_build()
    assert showing
    (result,) = judge(folder, "confirm", showing.translator, repro.path)
    repro.comments["shown by"] = evidence(result)
    for build in repro.catalogue.builds:
        results = judge(folder, "check", build.translator, repro.path, "--msl-versions", "all")
        repro.comments[f"{build.label} fails at"] = versions_cell(results, fault(result))


def description_cell(repro: Repro, premises: list[str]) -> str:
    comments = repro.comments
    functions = [f"`{name}`" for name in comments["in"].split(", ")]
    functions[0] += f" (`{comments['case']}`)" if "case" in comments else ""
    text = f"{repro.sentence} In {', '.join(functions)}."
    if "rests on" in comments:
        if comments["rests on"] not in premises:
            premises.append(comments["rests on"])
        text += f"<sup>{premises.index(comments['rests on']) + 1}</sup>"
    return text.replace("|", r"\|")


def upstream_cell(repro: Repro) -> str:
    comments = repro.comments
    parts = [re.sub(r"https://\S+/(\d+)", r"[\1](\g<0>)", comments["upstream"])] if "upstream" in comments else []
    parts += [f"{label} `{comments[label]}`" for label in ("brought by", "mended by") if label in comments]
    return "; ".join(parts)


def table(catalogue: Catalogue, repros: list[Repro], premises: list[str]) -> str:
    rows = [["Repro", "What goes wrong", *(build.version for build in catalogue.builds), "Shown by", "Fix tried",
             "Upstream"]]
    rows.append(["---"] * len(rows[0]))
    for repro in sorted(repros, key=lambda repro: (not repro.is_live(), repro.path.stem)):
        versions = [repro.comments.get(f"{build.label} fails at", "?").replace("none", "-").replace("-", "–")
                    for build in catalogue.builds]
        rows.append([f"[{repro.path.stem}](../{catalogue.folder}/{repro.path.name})",
                     description_cell(repro, premises), *versions, repro.comments.get("shown by", "?"),
                     repro.comments.get("fix tried", ""), upstream_cell(repro)])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def chapter(catalogue: Catalogue, repros: list[Repro]) -> str:
    live = [repro for repro in repros if repro.is_live()]
    counts = [f"{len(repros)} faults"]
    if len(catalogue.builds) > 1:
        counts.append(f"{len(live)} of them show in {catalogue.builds[-1].version}")
    for label, words in (("fix tried", "A fix was tried for {}"), ("brought by", "Regressions: {}")):
        count = sum(label in repro.comments for repro in repros)
        counts += [words.format(count)] if count else []
    parts = [f"## {catalogue.name}\n", ". ".join(counts) + ".\n"]
    premises: list[str] = []
    for section in SECTIONS:
        members = [repro for repro in repros if repro.section() == section]
        parts += [f"### {section}\n", table(catalogue, members, premises)] if members else []
    if premises:
        parts += ["What the marked rows rest on:\n",
                  "".join(f"{number}. {premise}\n" for number, premise in enumerate(premises, 1))]
    return "\n".join(parts)


def page_with_tables(page: str, repros: list[Repro]) -> str:
    groups = itertools.groupby(repros, lambda repro: repro.catalogue)
    chapters = "\n".join(chapter(catalogue, list(members)) for catalogue, members in groups)
    return f"{page[:page.index(BEGIN)]}{BEGIN}\n{chapters}\n{page[page.index(END):]}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true", help="write nothing, and fail if anything would change")
    mode.add_argument("--update", action="store_true", help="first measure the repros")
    parser.add_argument("repros", type=Path, nargs="*", metavar="REPRO", help="with --update: these, and not all")
    parser.add_argument("--quick", action="store_true", help="with --update: only fault keys and signatures")
    parser.add_argument("--source", type=Path, default=SOURCE, help="the folder that holds corpus/ and docs/")
    add_build_flag(parser)
    options = parser.parse_args()
    if (options.quick or options.repros) and not options.update:
        parser.error("--quick and REPRO need --update")
    if options.update and not (options.build / "mslfuzz").is_file():
        parser.error(f"{options.build} holds no mslfuzz")

    repros = [read_repro(catalogue, path.resolve()) for catalogue in CATALOGUES
              for path in sorted((options.source / catalogue.folder).glob("*.spvasm"))]
    by_path = {repro.path: repro for repro in repros}
    chosen = ([path.resolve() for path in options.repros] or list(by_path)) if options.update else []
    for path in set(chosen) - set(by_path):
        parser.error(f"{path} is in no catalogue's folder")
    for path in chosen:
        measure_keys_and_signatures(options.build, by_path[path])
        if not options.quick:
            measure_versions_and_evidence(options.build, by_path[path])
        path.write_text(by_path[path].text())

    page = options.source / "docs" / "findings.md"
    texts = {repro.path: repro.text() for repro in repros} | {page: page_with_tables(page.read_text(), repros)}
    stale = {path: text for path, text in texts.items() if path.read_text() != text}
    for path, text in stale.items():
        if options.check:
            sys.stdout.writelines(difflib.unified_diff(path.read_text().splitlines(True), text.splitlines(True),
                                                       str(path), "as bench/catalogue.py writes it", n=0))
        else:
            path.write_text(text)
    contradicted = [repro.path for repro in repros if repro.comments.get("shown by") == "CONTRADICTED"]
    for path in contradicted:
        print(f"{path}: real execution contradicts the finding")
    return int(bool(contradicted or options.check and stale))


if __name__ == "__main__":
    sys.exit(main())
