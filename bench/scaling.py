"""How the cost of `mslfuzz check` grows with the module: from a shader to one ten times its size.

The figures are processor time and peak memory, the least of three runs, with the MSL made beforehand. SPIRV-Tools'
validator is timed apart from the oracle, because it grows faster than the module where there are many blocks.
"""

import argparse
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from campaigns import add_build_flag

RUNS = 3
COLUMNS = {"oracle_seconds": 1000, "oracle_megabytes": 1, "validator_seconds": 1000}


@dataclass
class Shape:
    """What is repeated, in GLSL; `#` stands for the number of the repeat."""
    statement: str
    declaration: str = ""


SHAPES = {
    "arithmetic": Shape("x = x * 3u + (cells[#] ^ (x >> 5));"),
    "atomics": Shape("x += atomicAdd(cells[#], x);"),
    "exchanges": Shape("x += atomicCompSwap(cells[#], x, #u);"),
    "stores": Shape("cells[x] = cells[x ^ #u]; x += cells[#];"),
    "barriers": Shape("cells[#] = x; memoryBarrierBuffer(); barrier(); x += cells[# + 1];"),
    "branches": Shape("if (x > #u) x ^= atomicMax(cells[#], x);"),
    "returns": Shape("if (atomicAdd(cells[#], x) == #u) return;"),
    "loops": Shape("for (uint i = 0; i < cells[#]; i++) x += atomicAdd(total, i);"),
    "functions": Shape("x = f#(x);", "uint f#(uint y) { return atomicAdd(cells[#], y); }"),
    "variables": Shape("x += atomicAdd(s#, x);", "shared uint s#;"),
    "texels": Shape("x += imageAtomicAdd(image, ivec2(x & 3u, # % 4), x);"),
}


def shader(shape: Shape, count: int) -> str:
    def repeat(text: str) -> str:
        return "\n".join(text.replace("#", str(index)) for index in range(count))

    return ("#version 450\nlayout(local_size_x = 1) in;\n"
            "layout(binding = 1, r32ui) uniform uimage2D image;\n"
            f"layout(binding = 0) buffer Data {{ uint total; uint cells[]; }};\n{repeat(shape.declaration)}\n"
            f"void main() {{\nuint x = gl_GlobalInvocationID.x;\n{repeat(shape.statement)}\natomicAdd(total, x);\n}}\n")


def measure(build: Path, folder: Path, source: str) -> dict[str, Any]:
    glsl, module, metal = folder / "shader.comp", folder / "shader.spv", folder / "shader.metal"
    glsl.write_text(source)
    subprocess.run(["glslangValidator", "--quiet", "-V", glsl, "-o", module], check=True)
    subprocess.run([build / "mslfuzz", "translate", module, "--translator", "reference", "-o", metal], check=True)
    runs = [json.loads(subprocess.check_output([build / "time-check", module, metal])) for _ in range(RUNS)]
    return {name: min(run[name] for run in runs) for name in runs[0]}


def growth(small: float, large: float) -> str:
    return f"{small:,.0f} to {large:,.0f} ({large / small:.1f}x)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_build_flag(parser)
    parser.add_argument("--statements", type=int, default=300, help="in the smaller shader")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    options = parser.parse_args()
    print("| Shape | Verdict | Oracle, ms | Oracle, MB | Validator, ms |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for shape in options.shapes:
            small, large = (measure(options.build, Path(scratch), shader(SHAPES[shape], options.statements * scale))
                            for scale in (1, 10))
            cells = [growth(small[name] * unit, large[name] * unit) for name, unit in COLUMNS.items()]
            print("| " + " | ".join([shape, large["verdict"], *cells]) + " |", flush=True)


if __name__ == "__main__":
    main()
