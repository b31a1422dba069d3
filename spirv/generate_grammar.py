"""Turn SPIRV-Headers' grammar into the tables that grammar.c includes, and the names that instruction.h does.

A layout is a C string with a character for each operand; grammar.c explains the characters.
"""

import json
import re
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
# Each gives a spirv_is_NAME(opcode). A pattern matches an opcode's name without "Op", or its class in the grammar.
CLASSES = {
    "access": "Load|Store|class:Atomic",
    "access_chain": "(InBounds)?AccessChain",
    "annotation": "(Member)?(Name|Decorate(Id|String)?)|TypeForwardPointer",  # is no use of its target
    "arithmetic": "class:(Arithmetic|Relational_and_Logical|Bit)",
    "array_type": "Type(Runtime)?Array",
    "atomic": "class:Atomic",
    "barrier": "(Control|Memory)Barrier",
    "composite": "class:Composite",
    "constant": "class:Constant-Creation",
    "conversion": "class:Conversion",
    "decoration": "(Member)?Decorate",
    "derivation": "(InBounds|Ptr)?AccessChain|ImageTexelPointer|CopyObject",  # of a pointer from its base
    "derivative": "class:Derivative",
    "discard": "Kill|TerminateInvocation|DemoteToHelperInvocation",
    "division": "[SU](Div|Mod)|SRem",
    "execution_mode": "ExecutionMode(Id)?",
    "extended": "ExtInst(WithForwardRefsKHR)?",
    "image_operation": "Image(?!TexelPointer).+",
    "merge": "(Loop|Selection)Merge",
    "name": "(Member)?Name",
    "number_type": "Type(Int|Float)",
    "numeric_conversion": "Convert[FSU]To[FSU]|[FSU]Convert",
    "scalar_or_vector_type": "Type(Bool|Int|Float|Vector)",
    "specialization": "SpecConstant.*",
    "subgroup": "(GroupNonUniform|Subgroup).*",
    "terminator": "Branch(Conditional)?|Switch|Return(Value)?|Kill|Unreachable|TerminateInvocation"
                  "|(IgnoreIntersection|TerminateRay)KHR|EmitMeshTasksEXT",
    "type": "class:Type-Declaration",
}
# An operand has the grammar's name for it, or else for its kind, in snake case; one that repeats has the plural. A role
# is one more name, shared by operands that do the same job: the role, the opcodes, and the operand's own name.
ROLES = [
    ("base", "ImageTexelPointer|CopyObject", "image|operand"),
    ("element_type", "Type(Vector|Matrix)", "component_type|column_type"),
    ("operand", "class:Conversion", ".*"),
    ("pointee", "TypePointer", "type"),
    ("pointer", "CopyMemory", "target"),
    ("scope", "class:(Atomic|Barrier)", "memory"),
    ("semantics", "class:Atomic", "equal"),
    ("target", "Member.*|TypeForwardPointer", "type|struct(ure)?_type|pointer_type"),
    ("value", "Phi", ".*"),
]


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


def matches(pattern: str, instruction: Json) -> bool:
    names = [instruction["opname"], *instruction.get("aliases", [])]
    return any(re.fullmatch(pattern, word) for word in [f"class:{instruction['class']}", *(name[2:] for name in names)])


def operand_places(instruction: Json) -> dict[str, int]:
    """Operands that follow a string have no fixed place. That of a decoration or a mode is followed by `parameter`."""
    places: dict[str, int] = {}
    operands = [operand for operand in instruction.get("operands", []) if not operand["kind"].startswith("IdResult")]
    for place, operand in enumerate(operands):
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", operand.get("name", operand["kind"])).lower()
        name = "_".join(re.findall(r"[a-z0-9]+", words))
        name = re.sub(r"_\d.*", "s", name) if operand.get("quantifier") == "*" else name
        roles = [role for role, opcodes, own in ROLES if matches(opcodes, instruction) and re.fullmatch(own, name)]
        places = dict.fromkeys([name, *roles], place) | places
        if operand["kind"] in ("Decoration", "ExecutionMode"):
            places["parameter"] = place + 1
        if operand["kind"] == "LiteralString":
            break
    return places


def switch(signature: str, results: dict[int, int], default: int) -> str:
    cases = "".join(f"    case {opcode}: return {result};\n" for opcode, result in results.items() if result != default)
    body = f"    switch ((uint32_t)opcode) {{\n{cases}    default: return {default};\n    }}\n"
    return f"static inline {signature}(SpvOp opcode) {{\n{body}}}\n"


def generate_names(core: Json) -> str:
    text = "#pragma once\n"
    for name, pattern in CLASSES.items():
        members = {item["opcode"]: 1 for item in core["instructions"] if matches(pattern, item)}
        text += switch(f"bool spirv_is_{name}", members, 0)
    named: dict[str, dict[int, int]] = {}
    for item in core["instructions"]:
        # Vendors' and OpenCL's own opcodes reuse names at other places, which would make each access a branch.
        if not matches(r".*(INTEL|ALTERA|NV|AMDX?|ARM|QCOM)|class:(Pipe|Device-Side_Enqueue)", item | {"aliases": []}):
            for name, place in operand_places(item).items():
                named.setdefault(name, {})[item["opcode"]] = place
    for name, places in named.items():
        text += switch(f"bool spirv_takes_{name}", dict.fromkeys(places, 1), 0)
        text += switch(f"uint32_t spirv_place_{name}", places, max(places.values(), key=list(places.values()).count))
        text += (f"static inline uint32_t *spirv_operand_{name}(const SpirvInstruction *instruction) {{\n"
                 f"    assert(!SPIRV_CHECKS_OPERANDS || spirv_takes_{name}(instruction->opcode));\n"
                 f"    return instruction->operands + spirv_place_{name}(instruction->opcode);\n}}\n")
    return text


def generate_tables(folder: Path, core: Json) -> str:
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
        # Only their variants that end in "Id" may take ids as a decoration's or a mode's parameters.
        parts = layout(operands[:1] if matches("(Member)?Decorate|ExecutionMode", item) else operands, codes)
        assert len(parts) < 24 and not re.search("s.*[^*]$", parts), "SpirvIds.mask cannot hold every id"
        text += f'    {{"{item["opname"]}", "{parts}", {has[0]}, {has[1]}, {plain_ids(parts)}}},\n'
    text += "};\nstatic const uint16_t opcode_places[] = {\n"
    return text + "".join(f"    [{opcode}] = {place},\n" for opcode, place in places.items()) + "};\n"


if __name__ == "__main__":
    grammars, tables, header = map(Path, sys.argv[1:])
    grammar = json.loads((grammars / "spirv.core.grammar.json").read_text())
    tables.parent.mkdir(parents=True, exist_ok=True)
    tables.write_text(generate_tables(grammars, grammar))
    header.write_text(generate_names(grammar))
