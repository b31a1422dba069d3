"""How the cost of `mslfuzz check` grows with the module: from a shader to one ten times its size.

The figures are processor time and peak memory of the whole command, worker included, with the MSL made beforehand.
The validator's share is timed apart, because it grows faster than the module where there are many blocks.
"""

import argparse
import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from campaigns import add_build_flag

# One statement of each shape; {0} is its number.
SHAPES = {
    "arithmetic": "x = x * 3u + (cells[{0}] ^ (x >> 5));",
    "atomics": "x += atomicAdd(cells[{0}], x);",
    "branches": "if (x > {0}u) x ^= atomicMax(cells[{0}], x);",
}


def shader(statement: str, count: int) -> str:
    body = "\n".join(statement.format(index) for index in range(count))
    return ("#version 450\nlayout(local_size_x = 1) in;\n"
            "layout(binding = 0) buffer Data { uint total; uint cells[]; };\n"
            f"void main() {{\nuint x = gl_GlobalInvocationID.x;\n{body}\natomicAdd(total, x);\n}}\n")


@dataclass
class Cost:
    output: bytes
    seconds: float
    megabytes: float


def cost(*words: str | Path) -> Cost:
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return Cost(output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measure(mslfuzz: Path, folder: Path, source: str) -> tuple[Cost, Cost]:
    """Of the whole check, and of the validator alone."""
    glsl, module, metal = folder / "shader.comp", folder / "shader.spv", folder / "shader.metal"
    glsl.write_text(source)
    subprocess.run(["glslangValidator", "--quiet", "-V", glsl, "-o", module], check=True)
    subprocess.run([mslfuzz, "translate", module, "--translator", "reference", "-o", metal], check=True)
    return cost(mslfuzz, "check", module, "--metal", metal, "--msl", "--json"), cost("spirv-val", module)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_build_flag(parser)
    parser.add_argument("--statements", type=int, default=400, help="in the smaller shader")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    options = parser.parse_args()
    print("| Shape | Verdict | Seconds | Of which validating | Megabytes |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for shape in options.shapes:
            (small, small_validator), (large, large_validator) = (
                measure(options.build / "mslfuzz", Path(scratch), shader(SHAPES[shape], options.statements * scale))
                for scale in (1, 10))
            print(f"| {shape} | {json.loads(large.output)['verdict']} "
                  f"| {small.seconds:.2f} to {large.seconds:.2f} ({large.seconds / small.seconds:.1f}x) "
                  f"| {small_validator.seconds:.2f} to {large_validator.seconds:.2f} "
                  f"| {small.megabytes:.0f} to {large.megabytes:.0f} ({large.megabytes / small.megabytes:.1f}x) |",
                  flush=True)


if __name__ == "__main__":
    main()
