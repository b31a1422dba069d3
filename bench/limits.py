#!/usr/bin/env python3
"""Goes past each stated limit, with 1 GB of address space for each process, and prints the refusal and what it cost.

Fails unless each gives its exit status and a message that names the limit.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import oversized as make

CAP = 10 ** 9
INVALID, UNKNOWN = 2, 125
ADD = "atomic_fetch_add_explicit(cell, 1u, memory_order_relaxed);"


@dataclass
class Case:
    """The command is `check input` unless it says otherwise. `counter` is make.assembly() as a binary."""
    name: str
    content: Callable[[], str | bytes]
    status: int
    cause: str
    command: str = "check input"
    metal: str = make.metal(ADD)
    slow: bool = False


def assembled(text: str) -> bytes:
    return subprocess.run(["spirv-as", "--target-env", "vulkan1.1", "-", "-o", "-"], input=text.encode(),
                          stdout=subprocess.PIPE, check=True).stdout


def doubling_helpers(depth: int) -> str:
    helpers = "".join(f"void f{i + 1}(device atomic_uint* c) {{ f{i}(c); f{i}(c); }}\n" for i in range(depth))
    return make.metal(f"f{depth}(cell);", f"void f0(device atomic_uint* cell) {{ {ADD} }}\n{helpers}")


AS_METAL = "check counter --metal input"
WITH_METAL = "check input --metal metal"
CASES = [
    Case("module size", lambda: assembled(make.assembly()) + bytes(16 << 20), INVALID, "over the limit of 16777216"),
    Case("text size", lambda: make.assembly() + " " * (64 << 20), INVALID, "limit of 67108864 bytes"),
    Case("endless input", bytes, INVALID, "limit of 67108864 bytes", "check /dev/zero"),
    Case("id bound", lambda: make.with_bound(assembled(make.assembly()), 1 << 22), INVALID, "limit of 4194303"),
    Case("id bound, assembly", lambda: make.assembly().replace("%old", "%4000000000"), INVALID, "limit of 4194303"),
    Case("blocks of a function", lambda: make.assembly(f"OpBranch %b{i}\n%b{i} = OpLabel" for i in range(1 << 14)),
         INVALID, "limit of 16384"),
    Case("nested selections", lambda: make.nested_selections(1100), INVALID, "nesting depth exceeded"),
    Case("nested types", lambda: make.nested_arrays(200_000), UNKNOWN, "the validator died of this module"),
    Case("nested types, translate", lambda: make.nested_arrays(200_000), INVALID, "deep nesting", "translate input"),
    Case("nested types, known file", lambda: json.dumps({"format": 1, "faults": [
        {"signature": "deep", "repro": make.nested_arrays(200_000).splitlines()}]}), INVALID, "deep nesting",
         "fuzz --known input --out out"),
    Case("inlining", lambda: make.doubling_calls(24), UNKNOWN, "with its calls inlined", WITH_METAL),
    Case("unrolling", lambda: make.glsl("for (uint i = 0; i < 100000u; i++) atomicAdd(n, i);"), UNKNOWN,
         "bound on loops"),
    Case("solver time", lambda: make.glsl("atomicAdd(n, a * b % 65521u);"), UNKNOWN, "solver", WITH_METAL,
         make.metal("uint x = block.a % 65521u * (block.b % 65521u), y = block.a * block.b;\n"
                    "if (block.a < 65536u && block.b < 65536u) y = x;\n" + ADD.replace("1u", "y % 65521u"))),
    Case("MSL size", lambda: make.metal(" " * (16 << 20)), INVALID, "limit of 16777216 bytes", AS_METAL),
    Case("MSL tokens", lambda: make.metal(";" * 5_000_000), UNKNOWN, "limit on number of tokens", AS_METAL),
    Case("MSL nesting", lambda: make.metal(f"uint x = {'(' * 100_000}1{')' * 100_000};"), UNKNOWN,
         "limit on depth of nesting", AS_METAL),
    Case("MSL macros", lambda: make.metal("M40", make.doubling_macros(40, ADD)), UNKNOWN, "past the limit", AS_METAL),
    Case("MSL macros of nothing", lambda: make.metal("M60", make.doubling_macros(60, "")), UNKNOWN, "past the limit",
         AS_METAL),
    Case("MSL inlining", lambda: doubling_helpers(40), UNKNOWN, "calls inlined", AS_METAL),
    Case("GLSL macros", lambda: make.glsl("M40", make.doubling_macros(40, "n++;")), INVALID, "memory", slow=True),
    Case("GLSL nesting", lambda: make.glsl(f"n = {'1u + n + ' * 300_000}1u;"), INVALID, "deep nesting", slow=True),
    Case("assembler's memory", lambda: make.assembly(["OpNop"] * 10_000_000), INVALID, "memory", slow=True),
    Case("validator's time", lambda: make.doubling_structs(60), UNKNOWN, "the limit is 10 s", slow=True),
    Case("validator's time, translate", lambda: make.doubling_structs(60), INVALID, "limit of 10 s", "translate input",
         slow=True),
]
for words in ("reduce input -o small.spv", "fuzz --corpus input --out out", "fuzz --known . --out out"):
    CASES.append(Case(f"nested types, {' '.join(words.split()[:2]).removesuffix(' input')}",
                      lambda: make.nested_arrays(200_000), INVALID, "deep nesting", words, slow=True))


def run(case: Case, mslfuzz: Path, folder: Path, capped: bool) -> bool:
    # In a process of its own, since a child's peak memory starts from its parent's.
    if not (writer := os.fork()):
        content = case.content()
        (folder / "input").write_bytes(content.encode() if isinstance(content, str) else content)
        os._exit(0)
    os.waitpid(writer, 0)
    (folder / "metal").write_text(case.metal)
    cap = (lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))) if capped else None
    with subprocess.Popen([mslfuzz, *case.command.split()], cwd=folder, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, errors="replace", preexec_fn=cap) as child:
        assert child.stdout
        message = child.stdout.read().partition("\n")[0]
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    refused = child.returncode == case.status and case.cause in message
    print(f"{case.name:28}{usage.ru_utime + usage.ru_stime:5.1f} s {usage.ru_maxrss >> 10:4} MB  "
          f"{'' if refused else f'WRONG, with status {child.returncode}: '}{message.removeprefix('mslfuzz: ')}",
          flush=True)
    return refused


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    parser.add_argument("--quick", action="store_true", help="leave out the cases that take seconds")
    parser.add_argument("--no-cap", action="store_true", help="for a sanitized build, which reserves far more")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="mslfuzz-limits-") as scratch:
        folder = Path(scratch)
        (folder / "counter").write_bytes(assembled(make.assembly()))
        results = [run(case, arguments.build.resolve() / "mslfuzz", folder, not arguments.no_cap)
                   for case in CASES if not (case.slow and arguments.quick)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
