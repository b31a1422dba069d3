#!/usr/bin/env python3
"""Measures how many real shaders the oracle decides, and names what stops it on the rest. Every file counts.

A folder that has a test_shaders.py is a SPIRV-Cross source tree, by default the distribution's source package. Its own
runner is executed, and says how each of its MSL tests is compiled and with which options. Any other folder is searched
for GLSL, SPIR-V and SPIR-V assembly. Words after `--` go to `mslfuzz check`. The exit status is 1 if under 90% of the
files are decided, or if one is refused for an option.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import struct
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Iterator

BUILD = Path(__file__).resolve().parent.parent / "build"
RUNNER = "test_shaders.py"
TRANSLATOR = "spirv-cross"
GOAL = 0.9
STAGES = {5: "compute", 4: "fragment", 0: "vertex", 1: "tessellation", 2: "tessellation", 5364: "mesh and task",
          5365: "mesh and task"}  # by execution model
OTHER_STAGE = "other"
GLSL_SUFFIXES = {".comp", ".frag", ".vert", ".tesc", ".tese", ".mesh", ".task"}
OP_ENTRY_POINT = 15
ATOMIC_OPCODES = {*range(227, 243), 5614, 5615, 6035}
PROVED = ("equivalent", "bounded")
FINDINGS = ("divergent", "ill-formed", "crash")
UNDECIDED = ("unsupported", "unknown", "declined", "invalid", "refused", "uncompiled")


@dataclass
class Shader:
    name: str
    source: Path
    module: Path
    steps: list[list[str]]  # the commands that make the module
    options: list[str]
    stage: str = OTHER_STAGE
    has_atomics: bool = False
    verdict: str = ""
    message: str = ""

    @property
    def arguments(self) -> Path:
        return self.module.with_suffix(".args")


class Runner:
    """A source tree's test_shaders.py, made to record the commands that it would run."""

    def __init__(self, tree: Path, tools: Path) -> None:
        self.commands: list[list[str]] = []
        self.names: dict[str, Any] = {"__name__": "test_shaders"}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            exec(compile((tree / RUNNER).read_text(), tree / RUNNER, "exec"), self.names)
        self.names.update(subprocess=SimpleNamespace(check_call=self.commands.append), print=lambda *words: None,
                          regression_check=lambda *words: None, remove_file=lambda path: None)
        self.paths = self.names["Paths"](TRANSLATOR, *(str(tools / name) for name in
                                                       ("glslangValidator", "spirv-as", "spirv-val", "spirv-opt")))

    def record(self, folder: Path, source: Path, module: Path, optimized: bool) -> tuple[list[list[str]], list[str]]:
        """The commands before the translator's, and the translator's options."""
        self.commands.clear()
        # The runner asks for the module's file with no suffix, and for the MSL's with one.
        self.names["create_temporary"] = lambda suffix="": suffix or str(module)
        settings = SimpleNamespace(opt=optimized, iterations=1, force_no_external_validation=True)
        self.names["test_shader_msl"](None, (folder.name, str(source.relative_to(folder))), settings, self.paths)
        position = [command[0] for command in self.commands].index(TRANSLATOR)
        options = [word for word in self.commands[position][1:] if word != str(module)]
        for flag in ("--output", "--iterations"):
            del options[options.index(flag):options.index(flag) + 2]
        named = str(source.relative_to(folder.parent))
        return [[str(source) if word == named else word for word in step] for step in self.commands[:position]], options


def suite_shaders(tree: Path, work: Path, tools: Path, optimized: bool) -> Iterator[Shader]:
    runner = Runner(tree, tools)
    for name, flags in re.findall(rf"^\./{RUNNER} (\S+) (.*)", (tree / "test_shaders.sh").read_text(), re.MULTILINE):
        if "--msl" not in flags.split() or ("--opt" in flags.split()) != optimized:
            continue
        for source in sorted((tree / name).rglob("[!.]*")):
            if source.is_file():
                relative = source.relative_to(tree)
                module = work / f"{relative}{'.optimized' if optimized else ''}.spv"
                yield Shader(str(relative), source, module, *runner.record(tree / name, source, module, optimized))


def folder_shaders(folder: Path, work: Path, tools: Path, optimized: bool) -> Iterator[Shader]:
    for source in sorted(folder.rglob("*")):
        if source.suffix not in GLSL_SUFFIXES | {".spv", ".spvasm"} or not source.is_file():
            continue
        name = source.relative_to(folder.parent)
        module = work / f"{name}{'.optimized' if optimized else ''}.spv"
        output = ["-o", str(module), str(source)]
        if source.suffix == ".spv":
            steps = [["cp", str(source), str(module)]]
        elif source.suffix == ".spvasm":
            steps = [[str(tools / "spirv-as"), "--target-env", "spv1.5", *output]]
        else:
            steps = [[str(tools / "glslangValidator"), "-V", "--auto-map-bindings", "--target-env", "spirv1.5",
                      f"-I{folder}", *output]]
        if optimized:
            steps.append([str(tools / "spirv-opt"), "-O", "-o", str(module), str(module)])
        yield Shader(str(name), source, module, steps, [])


def instructions(module: Path) -> Iterator[tuple[int, int]]:
    """The opcode of each instruction, and the word that follows it."""
    data = module.read_bytes()
    words = struct.unpack_from(f"<{len(data) // 4}I", data)
    position = 5
    while position + 1 < len(words) and words[position] >> 16:
        yield words[position] & 0xFFFF, words[position + 1]
        position += words[position] >> 16


def build(shader: Shader) -> None:
    if not shader.module.exists() or shader.module.stat().st_mtime < shader.source.stat().st_mtime:
        shader.module.parent.mkdir(parents=True, exist_ok=True)
        for step in shader.steps:
            run = subprocess.run(step, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
            if run.returncode:
                shader.module.unlink(missing_ok=True)
                shader.verdict = "uncompiled"
                shader.message = " ".join(run.stdout.replace(str(shader.source), "").split())[:200]
                return
    own = [path for path in (Path(f"{shader.source}.args"), shader.source.with_suffix(".args")) if path.exists()]
    if shader.options:
        shader.arguments.write_text(shlex.join(shader.options) + "\n")
    elif own:
        shutil.copyfile(own[0], shader.arguments)
    listing = list(instructions(shader.module))
    models = [word for opcode, word in listing if opcode == OP_ENTRY_POINT]
    shader.stage = STAGES.get(models[0], OTHER_STAGE) if models else OTHER_STAGE
    shader.has_atomics = any(opcode in ATOMIC_OPCODES for opcode, _ in listing)


def judge(program: Path, shaders: list[Shader], words: list[str]) -> None:
    modules = {str(shader.module): shader for shader in shaders if not shader.verdict}
    if not modules:
        return
    run = subprocess.run([str(program), "check", "--json", *words, "--", *modules], capture_output=True, text=True)
    answers = [json.loads(line) for line in run.stdout.splitlines()]
    if len(answers) != len(modules):
        sys.exit(f"mslfuzz check gave {len(answers)} verdicts for {len(modules)} modules: {run.stderr.strip()}")
    for answer in answers:
        shader = modules[answer["file"]]
        shader.verdict, shader.message = answer["verdict"], answer.get("message", "")
        if shader.verdict == "invalid" and f"{shader.arguments}: " in shader.message:
            shader.verdict, shader.message = "refused", shader.message.split(f"{shader.arguments}: ")[1]
        elif shader.verdict == "declined" and re.search(r"\s--\w", shader.message):  # no way to pass it on
            shader.verdict = "refused"


def decided(shaders: list[Shader]) -> int:
    return sum(shader.verdict in PROVED + FINDINGS for shader in shaders)


def print_table(shaders: list[Shader]) -> None:
    verdicts = PROVED + FINDINGS + UNDECIDED
    groups = {stage: [shader for shader in shaders if shader.stage == stage]
              for stage in (*STAGES.values(), OTHER_STAGE)}
    groups["all"] = shaders
    groups["of them, with atomics"] = [shader for shader in shaders if shader.has_atomics]
    print("| Shaders | files | " + " | ".join(verdicts) + " | decided |")
    print("|---" * (len(verdicts) + 3) + "|")
    for title, group in groups.items():
        if group:
            counts = Counter(shader.verdict for shader in group)
            cells = [title, str(len(group)), *(str(counts[verdict]) for verdict in verdicts)]
            print("| " + " | ".join(cells) + f" | {decided(group)} ({decided(group) / len(group):.1%}) |")


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def print_list(title: str, shaders: list[Shader]) -> None:
    if shaders:
        print(f"\n{title}:")
    for shader in shaders:
        print(printable(f"  {shader.verdict:12} {shader.name}: {shader.message}"))


def print_report(shaders: list[Shader], verbose: bool) -> None:
    print_table(shaders)
    for verdict in UNDECIDED:
        reasons = Counter(shader.message for shader in shaders if shader.verdict == verdict)
        if reasons and not verbose:
            print(f"\nCommonest reasons for {verdict}:")
            for message, count in reasons.most_common(8):
                print(printable(f"  {count:4}  {message}"))
    print_list("Findings", [shader for shader in shaders if shader.verdict in FINDINGS])
    print_list("Not decided", [shader for verdict in UNDECIDED for shader in shaders
                               if shader.verdict == verdict and (verbose or shader.has_atomics)])


def main() -> int:
    own, words = sys.argv[1:], list[str]()
    if "--" in own:
        own, words = own[:own.index("--")], own[own.index("--") + 1:]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="SPIRV-Cross source trees, or folders of shaders")
    parser.add_argument("--program", type=Path, default=BUILD / "mslfuzz")
    parser.add_argument("--tools", type=Path, default=BUILD / "translators" / "spirv-tools", metavar="DIR",
                        help="where glslangValidator, spirv-as and spirv-opt are")
    parser.add_argument("--optimized", action="store_true", help="after spirv-opt -O, as the runner's --opt")
    parser.add_argument("--only", choices=["atomics", "compute"], help="compute includes every shader with atomics")
    parser.add_argument("--keep", type=Path, metavar="DIR",
                        help="keep the modules there, each with its NAME.args, and use them again")
    parser.add_argument("--verbose", action="store_true", help="list every shader that was not decided")
    arguments = parser.parse_args(own)
    folders = arguments.folders or [BUILD / "translators" / "source"]
    for folder in folders:
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder" + ("" if arguments.folders else "; ci/quickstart unpacks it"))

    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.keep or Path(scratch)).resolve()
        try:
            shaders = [shader for number, folder in enumerate(folders)
                       for shader in (suite_shaders if (folder / RUNNER).exists() else folder_shaders)(
                           folder.resolve(), work / str(number) if number else work, arguments.tools.resolve(),
                           arguments.optimized)]
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                list(pool.map(build, shaders))
            shaders = [shader for shader in shaders if shader.has_atomics or arguments.only in (None, shader.stage)]
            judge(arguments.program, shaders, words)
        except OSError as error:
            parser.error(str(error))
    if not shaders:
        parser.error("there is no shader to judge")
    print_report(shaders, arguments.verbose)
    return int(decided(shaders) < GOAL * len(shaders) or any(shader.verdict == "refused" for shader in shaders))


if __name__ == "__main__":
    sys.exit(main())
