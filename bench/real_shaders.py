#!/usr/bin/env python3
"""Measures how many real shaders the oracle decides, and names what stops it on the rest.

With no folder it takes the MSL test shaders of the distribution's SPIRV-Cross source package, in place, each with the
options that its file name asks for. Words after `--` go to `mslfuzz check`.
"""

import argparse
import json
import re
import struct
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Optional

BUILD = Path(__file__).resolve().parent.parent / "build"
SOURCE = BUILD / "translators" / "source"
STAGES = {0: "vertex", 4: "fragment", 5: "compute"}  # by execution model
GLSL_SUFFIXES = {".comp", ".frag", ".vert"}
OP_ENTRY_POINT = 15
ATOMIC_OPCODES = {*range(227, 243), 5614, 5615, 6035}
PROVED = ("equivalent", "bounded")
FINDINGS = ("divergent", "ill-formed", "crash")
UNDECIDED = ("unsupported", "unknown")
UNJUDGED = ("declined", "invalid")

# What the parts of a test shader's name ask for, where mslfuzz has the flag.
FLAGS_BY_PART = {
    "1d-as-2d": "--msl-texture-1d-as-2d",
    "argument": "--msl-argument-buffers",
    "decoration-binding": "--msl-decoration-binding",
    "device-argument-buffer": "--msl-device-argument-buffer 0 --msl-device-argument-buffer 1",
    "discard-checks": "--msl-check-discarded-frag-stores",
    "discrete": "--msl-discrete-descriptor-set 2 --msl-discrete-descriptor-set 3",
    "force-active": "--msl-force-active-argument-buffer-resources",
    "force-native-array": "--msl-force-native-arrays",
    "framebuffer-fetch": "--msl-framebuffer-fetch",
    "invariant-float-math": "--msl-invariant-float-math",
    "ios": "--msl-ios",
    "no-user-varying": "--msl-no-clip-distance-user-varying",
    "pad-fragment": "--msl-pad-fragment-output",
    "relax-nan": "--relax-nan-checks",
    "simd": "--msl-ios-use-simdgroup-functions",
    "texture-buffer-native": "--msl-texture-buffer-native",
    "zero-initialize": "--force-zero-initialized-variables",
}


@dataclass
class Shader:
    name: str
    module: Path
    flags: tuple[str, ...]
    stage: str
    has_atomics: bool

    @property
    def group(self) -> str:
        return "with atomics" if self.has_atomics else f"other {self.stage}"


@dataclass
class Result:
    shader: Shader
    verdict: str
    message: str


def named_flags(source: Path) -> tuple[str, ...]:
    words: list[str] = []
    for part in source.name.split(".")[1:-1]:
        version = re.fullmatch(r"msl(\d)(\d?)", part)
        if version:
            words += ["--msl-version", f"{version[1]}.{version[2] or 0}"]
        words += FLAGS_BY_PART.get(part, "").split()
    return tuple(words)


def compile_command(source: Path, module: Path, folder: Path, is_test_suite: bool) -> list[str]:
    parts = source.name.split(".")
    version = "1.6" if "spv16" in parts else "1.4" if "spv14" in parts else "1.3" if is_test_suite else "1.5"
    if "asm" in parts or source.suffix == ".spvasm":
        return ["spirv-as", "--target-env", f"spv{version}", "-o", str(module), str(source)]
    return ["glslangValidator", "-V", "--auto-map-bindings", "--target-env", f"spirv{version}", f"-I{folder}",
            "-o", str(module), str(source)]


def compiled(source: Path, folder: Path, work: Path, is_test_suite: bool) -> Optional[Path]:
    if source.suffix == ".spv":
        return source
    module = work / folder.relative_to(folder.anchor) / f"{source.relative_to(folder)}.spv"
    if not module.exists() or module.stat().st_mtime < source.stat().st_mtime:
        module.parent.mkdir(parents=True, exist_ok=True)
        if subprocess.run(compile_command(source, module, folder, is_test_suite), capture_output=True).returncode:
            return None
    return module


def instructions(module: Path) -> Iterator[tuple[int, int]]:
    """The opcode of each instruction, and the word that follows it."""
    data = module.read_bytes()
    words = struct.unpack_from(f"<{len(data) // 4}I", data)
    position = 5
    while position + 1 < len(words) and words[position] >> 16:
        yield words[position] & 0xFFFF, words[position + 1]
        position += words[position] >> 16


def gather(folder: Path, work: Path, is_test_suite: bool, uncompiled: list[Path]) -> Iterator[Shader]:
    for source in sorted(folder.rglob("*")):
        if source.suffix not in GLSL_SUFFIXES | {".spv", ".spvasm"} or not source.is_file():
            continue
        module = compiled(source, folder, work, is_test_suite)
        if not module:
            uncompiled.append(source)
            continue
        listing = list(instructions(module))
        models = [word for opcode, word in listing if opcode == OP_ENTRY_POINT]
        if models and all(model in STAGES for model in models):
            yield Shader(str(source.relative_to(folder.parent)), module, named_flags(source) if is_test_suite else (),
                         STAGES[models[0]], any(opcode in ATOMIC_OPCODES for opcode, _ in listing))


def judge(program: Path, shaders: list[Shader], words: list[str]) -> list[Result]:
    batches: dict[tuple[str, ...], dict[str, Shader]] = defaultdict(dict)
    for shader in shaders:
        batches[shader.flags][str(shader.module)] = shader
    results = []
    for flags, batch in batches.items():
        run = subprocess.run([str(program), "check", "--json", *flags, *words, "--", *batch], capture_output=True,
                             text=True)
        answers = [json.loads(line) for line in run.stdout.splitlines()]
        if len(answers) != len(batch):
            sys.exit(f"mslfuzz check gave {len(answers)} verdicts for {len(batch)} modules: {run.stderr.strip()}")
        results += [Result(batch[answer["file"]], answer["verdict"], answer.get("message", "")) for answer in answers]
    return sorted(results, key=lambda result: result.shader.name)


def print_table(results: list[Result]) -> None:
    verdicts = PROVED + FINDINGS + UNDECIDED + UNJUDGED
    print("| Shaders | all | " + " | ".join(verdicts) + " | decided |")
    print("|---" * (len(verdicts) + 3) + "|")
    for group in ["with atomics"] + [f"other {stage}" for stage in sorted(STAGES.values())]:
        counts = Counter(result.verdict for result in results if result.shader.group == group)
        decided = sum(counts[verdict] for verdict in PROVED + FINDINGS)
        judged = decided + sum(counts[verdict] for verdict in UNDECIDED)
        if counts:
            cells = [group, str(sum(counts.values())), *(str(counts[verdict]) for verdict in verdicts)]
            print("| " + " | ".join(cells) + f" | {decided} of {judged} ({decided / max(judged, 1):.0%}) |")


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def print_list(title: str, results: list[Result]) -> None:
    if results:
        print(f"\n{title}:")
    for result in results:
        print(printable(f"  {result.verdict:12} {result.shader.name}: {result.message}"))


def print_report(results: list[Result], verbose: bool) -> None:
    print_table(results)
    for verdict in UNDECIDED:
        reasons = Counter(result.message for result in results if result.verdict == verdict)
        if reasons:
            print(f"\nCommonest reasons for {verdict}:")
        for message, count in reasons.most_common(12):
            print(printable(f"  {count:4}  {message}"))
    print_list("Findings", [result for result in results if result.verdict in FINDINGS])
    print_list("Not decided", [result for result in results if result.verdict in UNDECIDED + UNJUDGED
                               and (verbose or result.shader.has_atomics)])


def main() -> int:
    own, words = sys.argv[1:], list[str]()
    if "--" in own:
        own, words = own[:own.index("--")], own[own.index("--") + 1:]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="of GLSL, SPIR-V or SPIR-V assembly")
    parser.add_argument("--program", type=Path, default=BUILD / "mslfuzz")
    parser.add_argument("--only", choices=["atomics", "compute"], help="compute includes every shader with atomics")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the compiled modules there, and use them again")
    parser.add_argument("--verbose", action="store_true", help="list every shader that was not decided")
    arguments = parser.parse_args(own)
    folders = arguments.folders or [SOURCE / "shaders-msl", SOURCE / "shaders-msl-no-opt"]
    for folder in folders:
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder" + ("" if arguments.folders else "; ci/quickstart unpacks it"))

    uncompiled: list[Path] = []
    with tempfile.TemporaryDirectory() as scratch:
        try:
            shaders = [shader for folder in folders
                       for shader in gather(folder.resolve(), arguments.keep or Path(scratch), not arguments.folders,
                                            uncompiled)
                       if shader.has_atomics or arguments.only in (None, shader.stage)]
            results = judge(arguments.program, shaders, words)
        except OSError as error:
            parser.error(str(error))
    print_report(results, arguments.verbose)
    print(f"\n{len(uncompiled)} files did not compile to SPIR-V, and are left out.")
    return int(any(result.shader.has_atomics and result.verdict in UNDECIDED for result in results))


if __name__ == "__main__":
    sys.exit(main())
