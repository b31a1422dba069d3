"""Turn SPIRV-Headers' grammar into the C tables that grammar.c includes.

A layout is a C string with a character for each operand; grammar.c explains the characters.
"""

import json
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]

EXTENDED_SETS = {
    "GLSL.std.450": "extinst.glsl.std.450.grammar.json",
    "DebugInfo": "extinst.debuginfo.grammar.json",
    "OpenCL.DebugInfo.100": "extinst.opencl.debuginfo.100.grammar.json",
}
PLAIN_CODES = {
    "LiteralString": "s",
    "PairIdRefIdRef": "*",
    "PairIdRefLiteralInteger": "p",
    "PairLiteralIntegerIdRef": "c",
    "LiteralSpecConstantOpInteger": "o",
    "LiteralExtInstInteger": "e",
}


def layout(operands: list[Json], codes: dict[str, str]) -> str:
    """Literals after the last id are left out, so that a walk ends early."""
    result = ""
    for operand in operands:
        kind = operand["kind"]
        if kind in ("IdResultType", "IdResult"):
            continue
        if kind.startswith("Id"):
            result += "*" if operand.get("quantifier") == "*" else "i"
        else:
            result += codes.get(kind, "l")
    return result.rstrip("ls")


def plain_ids(parts: str) -> int:
    """Up to how many operands an instruction of that layout has nothing but ids."""
    leading = len(parts) - len(parts.lstrip("i"))
    return 0xFFFF if parts[leading:] == "*" else leading


def kind_table(index: int, rows: list[tuple[int, str, str]]) -> str:
    first: dict[int, tuple[str, str]] = {}
    for value, name, parameters in rows:
        first.setdefault(value, (name, parameters))
    body = "".join(f'    {{{value}U, "{name}", "{parameters}"}},\n'
                   for value, (name, parameters) in sorted(first.items()))
    return f"static const Enumerant enumerants_{index}[] = {{\n{body}}};\n"


def generate(folder: Path) -> str:
    core = json.loads((folder / "spirv.core.grammar.json").read_text())
    enumerations = [kind for kind in core["operand_kinds"] if kind.get("enumerants")]
    with_ids = [kind for kind in enumerations
                if any(layout(item.get("parameters", []), PLAIN_CODES) for item in kind["enumerants"])]
    enumerations = with_ids + [kind for kind in enumerations if kind not in with_ids]
    assert len(with_ids) <= 26
    codes = PLAIN_CODES | {kind["kind"]: chr(ord("A") + index) for index, kind in enumerate(with_ids)}

    kinds: list[tuple[str, bool, list[tuple[int, str, str]]]] = []
    for kind in enumerations:
        # Parameters keep their last literals, because the parameters of the next bit follow them.
        rows = [(int(str(item["value"]), 0), item["enumerant"],
                 layout(item.get("parameters", []) + [{"kind": "IdRef"}], codes)[:-1])
                for item in kind["enumerants"]]
        kinds.append((kind["kind"], kind["category"] == "BitEnum", rows))
    for name, file in EXTENDED_SETS.items():
        instructions = json.loads((folder / file).read_text())["instructions"]
        kinds.append((name, False, [(item["opcode"], item["opname"], layout(item.get("operands", []), PLAIN_CODES))
                                    for item in instructions]))

    text = "".join(kind_table(index, rows) for index, (_, _, rows) in enumerate(kinds))
    text += "static const Kind kinds[] = {\n"
    for index, (name, is_mask, _) in enumerate(kinds):
        text += f'    {{"{name}", {str(is_mask).lower()}, enumerants_{index}, COUNT_OF(enumerants_{index})}},\n'
    text += '};\nstatic const Opcode opcodes[] = {\n    {"an unknown opcode", "", false, false},\n'
    places: dict[int, int] = {}
    for item in core["instructions"]:
        if item["opcode"] in places:
            continue
        places[item["opcode"]] = len(places) + 1
        operands = item.get("operands", [])
        has = [str(any(operand["kind"] == kind for operand in operands)).lower()
               for kind in ("IdResultType", "IdResult")]
        parts = layout(operands, codes)
        text += f'    {{"{item["opname"]}", "{parts}", {has[0]}, {has[1]}, {plain_ids(parts)}}},\n'
    text += "};\nstatic const uint16_t opcode_places[] = {\n"
    return text + "".join(f"    [{opcode}] = {place},\n" for opcode, place in places.items()) + "};\n"


if __name__ == "__main__":
    output = Path(sys.argv[2])
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(generate(Path(sys.argv[1])))
