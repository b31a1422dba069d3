#!/usr/bin/env python3
"""Measures how many wrong translations of real shaders get a witness, and that lawful float rewrites get no finding.

Each fragment or compute module (NAME.spv, with its options in NAME.args if there is one) is translated, and one
operator, function, swizzle or sampling argument in the MSL is changed at a time. A change that does not compile is
drawn again. A change counts as reaching an output unless the oracle proves it to be as right as the original, so one
that is `unknown` counts as missed even if it is harmless. A module that is undefined on every input has no output, and
is left out. The exit status is 1 if under 85% of those are `divergent`, or if a lawful rewrite gets a finding. Findings
in unchanged translations are listed, to be judged by hand.
"""

import argparse
import json
import random
import re
import shlex
import shutil
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Iterator

BUILD = Path(__file__).resolve().parent.parent / "build"
GOAL = 0.85
OP_ENTRY_POINT = 15
STAGES = {4: "fragment", 5: "compute"}  # by execution model
PROVED = ("equivalent", "bounded")
NEVER_DEFINED = "no input makes the module defined"
NAMES_PAIR = "they first part where"
NOT_COMPILED = ("ill-formed", "unsupported")

OPERATORS = {"+": "- *", "-": "+", "*": "+ /", "/": "*", "+=": "-= *=", "-=": "+=", "*=": "+= /=", "/=": "*=",
             "<": ">", ">": "<", "<=": ">", ">=": "<", "==": "!=", "!=": "==", "&&": "||", "||": "&&", "&": "|",
             "|": "&", "^": "&", "<<": ">>", ">>": "<<", "%": "/"}
FUNCTIONS = {"sin": "cos", "cos": "sin", "tan": "sin", "min": "max", "max": "min", "floor": "ceil", "ceil": "floor",
             "exp": "exp2", "exp2": "exp", "log": "log2", "log2": "log", "sqrt": "rsqrt", "rsqrt": "sqrt",
             "pow": "max", "powr": "max", "abs": "sign", "sign": "abs", "fract": "floor", "round": "floor",
             "rint": "floor", "trunc": "ceil", "normalize": "abs", "dot": "distance", "distance": "dot",
             "reflect": "cross", "cross": "reflect", "mix": "fma", "fma": "mix", "clamp": "mix", "smoothstep": "mix",
             "step": "min", "mod": "min", "tanh": "sinh", "asin": "acos", "acos": "asin", "atan": "tanh",
             "atan2": "min", "dfdx": "dfdy", "dfdy": "dfdx", "fwidth": "dfdx", "get_width": "get_height",
             "get_height": "get_width", "simd_sum": "simd_max", "simd_max": "simd_min"}


@dataclass(frozen=True)
class Change:
    kind: str
    start: int
    end: int
    text: str

    def apply(self, msl: str) -> str:
        return msl[:self.start] + self.text + msl[self.end:]

    def describe(self, msl: str) -> str:
        line = msl.count("\n", 0, self.start) + 1
        return f"line {line}: {msl[max(self.start - 30, 0):self.start].splitlines()[-1].lstrip()}" \
               f"[{msl[self.start:self.end][:60]} => {self.text[:60]}]{msl[self.end:self.end + 30].splitlines()[0]}"


# ---- Reading MSL

def bodies(msl: str) -> Iterator[tuple[int, int]]:
    """The shader's own functions. Most of a translator's helper templates is never instantiated."""
    for match in re.finditer(r"^(?:.*\n)?\S.*\)\n\{\n(?s:.*?)^\}$", msl, re.M):
        head = match[0][:match[0].index("{\n")]
        if "template" not in head and not re.search(r"\bspv\w+\(", head):
            yield match.start() + len(head), match.end()


def find(msl: str, pattern: str) -> Iterator[re.Match[str]]:
    for start, end in bodies(msl):
        yield from re.compile(pattern).finditer(msl, start, end)


def arguments(msl: str, opening: int) -> list[tuple[int, int]]:
    """Where each argument of the call lies, given its opening parenthesis."""
    depth, start, spans = 0, opening + 1, []
    for position in range(opening, len(msl)):
        depth += (msl[position] in "([{") - (msl[position] in ")]}")
        if depth == 0 or (depth == 1 and msl[position] == ","):
            spans.append((start, position))
            start = position + 2
        if depth == 0:
            break
    return spans


def binary_operations(msl: str, operators: str) -> Iterator[tuple[int, int, str, str]]:
    """Each `(left OP right)` and `= left OP right;`. SPIRV-Cross puts any operand that needs them in parentheses."""
    for match in find(msl, rf" {operators} "):
        ends = []
        for position, step in ((match.start() - 1, -1), (match.end(), 1)):
            depth = 0
            while depth or msl[position] not in " ,;" + ("([" if step < 0 else ")]"):
                depth += step * ((msl[position] in "([") - (msl[position] in ")]"))
                position += step
            ends.append(position)
        if re.search(r"(\(|, | = |return )$", msl[ends[0] - 7:ends[0] + 1]) and msl[ends[1]] in "),;":
            yield ends[0] + 1, ends[1], msl[ends[0] + 1:match.start()], msl[match.end():ends[1]]


# ---- Wrong changes

def operator_changes(msl: str) -> Iterator[Change]:
    for match in find(msl, r"(?<= )[-+*/<>=!&|^%]{1,2}(?= )"):
        for other in OPERATORS.get(match[0], "").split():
            yield Change("operator", *match.span(), other)


def function_changes(msl: str) -> Iterator[Change]:
    for match in find(msl, r"(?:fast::|precise::)?\b(\w+)(?=\()"):
        if match[1] in FUNCTIONS:
            yield Change("function", *match.span(), FUNCTIONS[match[1]])


def swizzle_changes(msl: str) -> Iterator[Change]:
    for match in find(msl, r"(?<=[\w)\]]\.)[xyzw]{1,4}\b"):
        lanes = match[0]
        other = "yxyz"["xyzw".index(lanes)] if len(lanes) == 1 else lanes[1:] + lanes[0]
        if other != lanes:
            yield Change("swizzle", *match.span(), other)


def sampling_changes(msl: str) -> Iterator[Change]:
    samplers = sorted(set(re.findall(r"\bsampler (\w+)", msl)))
    for match in find(msl, r"\.(sample|sample_compare|gather|gather_compare|read)\("):
        spans = arguments(msl, match.end() - 1)
        for index, (start, end) in enumerate(spans):
            old = msl[start:end]
            option = re.fullmatch(r"(level|bias|min_lod_clamp)\((.*)\)", old)
            if index == 0 and match[1] != "read":
                others = [name for name in samplers if name != old]
            elif option:
                others = [f"{option[1]}(({option[2]}) + 1.0)"]
            elif old.startswith("component::"):
                others = [old[:-1] + "yxyz"["xyzw".index(old[-1])]]
            elif old.startswith("gradient"):
                others = [old[:-1] + " * 8.0)"]
            elif match[1] == "read" or re.match(r"u?int", old):
                others = [f"1 + ({old})"]
            else:
                others = [f"0.5 * ({old})"]
            yield from (Change("sampling", start, end, other) for other in others[:1])
        if match[1] == "sample" and not re.search(r"level|bias|gradient", msl[spans[0][0]:spans[-1][1]]):
            yield Change("sampling", spans[-1][1], spans[-1][1], ", level(1.0)")


WRONG: list[Callable[[str], Iterator[Change]]] = [operator_changes, function_changes, swizzle_changes, sampling_changes]


# ---- Lawful rewrites. Those that do not suit their operands' types do not compile.

def has_float_literal(text: str) -> bool:
    return bool(re.search(r"\d\.\d", text)) and not re.search(r"int|short|char|long", text)


def operands(text: str, operator: str) -> tuple[str, str] | None:
    """The two sides of `(left OP right)`."""
    depth = 0
    for position, character in enumerate(text):
        depth += (character in "([") - (character in ")]")
        if depth == 0 and position < len(text) - 1:
            break
        if depth == 1 and text.startswith(f" {operator} ", position):
            return text[1:position], text[position + 3:-1]
    return None


def arithmetic_rewrites(msl: str) -> Iterator[Change]:
    for start, end, left, right in binary_operations(msl, r"\+"):
        if product := operands(left, "*"):
            yield Change("contraction", start, end, f"fma({product[0]}, {product[1]}, {right})")
        if total := operands(left, "+"):
            yield Change("reassociation", start, end, f"{total[0]} + ({total[1]} + {right})")
    for start, end, left, right in binary_operations(msl, r"\*"):
        if product := operands(left, "*"):
            yield Change("reassociation", start, end, f"{product[0]} * ({product[1]} * {right})")
        if total := operands(left, "+"):
            yield Change("distribution", start, end, f"({total[0]} * {right}) + ({total[1]} * {right})")
    for start, end, left, right in binary_operations(msl, "/"):
        if has_float_literal(left + right):
            yield Change("reciprocal", start, end, f"{left} * (1.0 / {right})")


FORMULAS = {"mix": "(({0}) * (1.0 - ({2})) + ({1}) * ({2}))", "normalize": "(({0}) * rsqrt(dot({0}, {0})))",
            "pow": "exp2(({1}) * log2({0}))", "powr": "exp2(({1}) * log2({0}))", "sqrt": "(1.0 / rsqrt({0}))",
            "exp": "exp2(({0}) * 1.44269504)", "length": "sqrt(dot({0}, {0}))", "fma": "(({0}) * ({1}) + ({2}))",
            "reflect": "(({0}) - 2.0 * dot({1}, {0}) * ({1}))", "tan": "(sin({0}) / cos({0}))",
            "rsqrt": "(1.0 / sqrt({0}))", "distance": "length(({0}) - ({1}))"}
VARIANTS = ("sin", "cos", "tan", "exp", "exp2", "log", "log2", "sqrt", "rsqrt", "pow", "powr", "tanh", "normalize")


def function_rewrites(msl: str) -> Iterator[Change]:
    for match in find(msl, r"(fast::|precise::)?\b(\w+)\("):
        spans = arguments(msl, match.end() - 1)
        texts = [msl[start:end] for start, end in spans]
        if match[2] in FORMULAS:
            yield Change("formula", match.start(), spans[-1][1] + 1, FORMULAS[match[2]].format(*texts))
        if match[2] in VARIANTS:
            yield Change("fast or precise", *match.span(),
                         f"{'precise' if match[1] == 'fast::' else 'fast'}::{match[2]}(")


def relaxed_rewrites(msl: str, names: set[str]) -> Iterator[Change]:
    for match in find(msl, r"\bfloat([234]?) (\w+) = (.*);"):
        if match[2] in names:
            yield Change("half", *match.span(3), f"float{match[1]}(half{match[1]}({match[3]}))")


# ---- Modules

def instructions(module: Path) -> Iterator[tuple[int, tuple[int, ...]]]:
    data = module.read_bytes()
    words, position = struct.unpack(f"<{len(data) // 4}I", data), 5
    while position < len(words) and words[position] >> 16:
        yield words[position] & 0xffff, words[position + 1:position + (words[position] >> 16)]
        position += words[position] >> 16


def relaxed_names(module: Path) -> set[str]:
    """What SPIRV-Cross calls the ids that have RelaxedPrecision."""
    op_name, op_decorate, relaxed_precision = 5, 71, 0
    names = {words[0]: struct.pack(f"<{len(words) - 1}I", *words[1:]).rstrip(b"\0").decode()
             for opcode, words in instructions(module) if opcode == op_name}
    return {names.get(words[0], f"_{words[0]}") for opcode, words in instructions(module)
            if opcode == op_decorate and words[1] == relaxed_precision}


@dataclass
class Trial:
    change: Change
    verdict: str
    description: str
    message: str


@dataclass
class Subject:
    name: str
    folder: str
    module: Path
    stage: str
    verdict: str = "untranslated"
    wrong: list[Trial] = field(default_factory=list)
    lawful: list[Trial] = field(default_factory=list)

    @property
    def reaching(self) -> list[Trial]:
        return [trial for trial in self.wrong if trial.verdict not in {"equivalent", self.verdict} & set(PROVED)]


def find_subjects(folder: Path) -> Iterator[Subject]:
    for module in sorted(folder.rglob("*.spv")):
        model = next((words[0] for opcode, words in instructions(module) if opcode == OP_ENTRY_POINT), None)
        if model in STAGES:
            yield Subject("-".join((folder.name, *module.relative_to(folder).with_suffix("").parts)), folder.name,
                          module, STAGES[model])


class Bench:
    def __init__(self, settings: argparse.Namespace, work: Path) -> None:
        self.settings = settings
        self.work = work

    def judge(self, module: Path, metal: Path, msl: str) -> tuple[str, str]:
        metal.write_text(msl)
        done = subprocess.run([self.settings.program, "check", module, "--metal", metal, "--json"], text=True,
                              capture_output=True, check=False)
        result = json.loads(done.stdout) if done.stdout else {"verdict": "refused", "message": ""}
        return result["verdict"], result["message"]

    def try_changes(self, module: Path, msl: str, groups: list[list[Change]], count: int, prefix: str,
                    chooser: random.Random) -> Iterator[Trial]:
        """The groups take turns, so that the commonest kind does not crowd out the rest."""
        for group in groups:
            chooser.shuffle(group)
        chooser.shuffle(groups)
        queue = [group[turn] for turn in range(4 * count) for group in groups if turn < len(group)]
        number = 0
        for change in queue:
            if number == count:
                break
            metal = module.with_name(f"{prefix}{number}.metal")
            verdict, message = self.judge(module, metal, change.apply(msl))
            if verdict in NOT_COMPILED:
                metal.unlink()
                continue
            number += 1
            yield Trial(change, verdict, f"{metal.relative_to(self.work)} {change.describe(msl)}", message)

    def measure(self, subject: Subject) -> None:
        given = subject.module.with_suffix(".args")
        options = shlex.split(given.read_text() if given.exists() else self.settings.options)
        module = self.work / subject.name / "module.spv"
        module.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(subject.module, module)
        module.with_suffix(".args").write_text(shlex.join(options) + "\n")
        done = subprocess.run([self.settings.program, "translate", module, "--translator", self.settings.translator],
                              text=True, capture_output=True, check=False)
        if done.returncode:
            return
        msl = done.stdout
        verdict, message = self.judge(module, module.with_name("original.metal"), msl)
        subject.verdict = "never defined" if message.split(";")[0] == NEVER_DEFINED else verdict
        if subject.verdict not in (*PROVED, "unknown"):
            return
        chooser = random.Random(f"{self.settings.seed} {subject.name}")
        wrong = [list(changes(msl)) for changes in WRONG]
        subject.wrong = list(self.try_changes(module, msl, wrong, self.settings.changes, "", chooser))
        rewrites = [*arithmetic_rewrites(msl), *function_rewrites(msl), *relaxed_rewrites(msl, relaxed_names(module))]
        lawful = [[it for it in rewrites if it.kind == kind] for kind in sorted({it.kind for it in rewrites})]
        subject.lawful = list(self.try_changes(module, msl, lawful, self.settings.rewrites, "lawful", chooser))


def tally(verdicts: Iterator[str]) -> str:
    return ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).most_common()) or "none"


def print_share(title: str, trials: list[Trial]) -> float:
    found = sum(trial.verdict == "divergent" for trial in trials)
    if trials:
        print(f"  {title:12} {found:5} of {len(trials):5} divergent ({found / len(trials):.1%})")
    return found / len(trials) if trials else 0


def report(subjects: list[Subject], verbose: bool) -> bool:
    reaching = [trial for subject in subjects for trial in subject.reaching]
    lawful = [trial for subject in subjects for trial in subject.lawful]
    print(f"{len(subjects)} modules, unchanged: {tally(subject.verdict for subject in subjects)}")
    for subject in subjects:
        if subject.verdict == "divergent":
            print(f"  finding: {subject.module}")
    print(f"changes: {tally(trial.verdict for subject in subjects for trial in subject.wrong)}")
    for kind in sorted({trial.change.kind for trial in reaching}):
        print_share(kind, [trial for trial in reaching if trial.change.kind == kind])
    for stage in STAGES.values():
        print_share(stage, [trial for subject in subjects if subject.stage == stage for trial in subject.reaching])
    for folder in dict.fromkeys(subject.folder for subject in subjects):
        print_share(folder, [trial for subject in subjects if subject.folder == folder for trial in subject.reaching])
    share = print_share("all", reaching)
    unknown = [trial for trial in reaching + lawful if trial.verdict == "unknown"]
    print(f"{sum(NAMES_PAIR in trial.message for trial in unknown)} of {len(unknown)} unknown verdicts name a pair")
    for trial in reaching if verbose else []:
        if trial.verdict != "divergent":
            print(f"  {trial.verdict}: {trial.description}")
    print(f"lawful rewrites: {tally(trial.verdict for trial in lawful)} ({tally(it.change.kind for it in lawful)})")
    alarms = [trial for trial in lawful if trial.verdict not in (*PROVED, "unknown")]
    for trial in alarms:
        print(f"  {trial.verdict}: {trial.description}")
    return share >= GOAL and not alarms


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", metavar="FOLDER[:N]", help="with N, only so many modules, at random")
    parser.add_argument("--changes", type=int, default=8, help="wrong changes for each module")
    parser.add_argument("--rewrites", type=int, default=3, help="lawful rewrites for each module")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--options", default="--msl-version 30100", help="for modules that have no NAME.args")
    parser.add_argument("--keep", type=Path, help="leave the pairs here, and list those that diverge in divergent.txt")
    parser.add_argument("--program", type=Path, default=BUILD / "mslfuzz")
    parser.add_argument("--translator", default="spirv-cross", metavar="SPEC")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="list the changes that were missed")
    settings = parser.parse_args()
    subjects = []
    for word in settings.folders:
        sample = re.fullmatch(r"(.*):(\d+)", word)
        found = list(find_subjects(Path(sample[1] if sample else word).resolve()))
        if not found:
            parser.error(f"{word} holds no fragment or compute module")
        subjects += random.Random(settings.seed).sample(found, min(int(sample[2]), len(found))) if sample else found
    with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor(settings.jobs) as pool:
        work = settings.keep or Path(temporary)
        list(pool.map(Bench(settings, work).measure, subjects))
        (work / "divergent.txt").write_text("".join(f"{trial.description.split()[0]}\n" for subject in subjects
                                                    for trial in subject.wrong if trial.verdict == "divergent"))
    return 0 if report(subjects, settings.verbose) else 1


if __name__ == "__main__":
    sys.exit(main())
