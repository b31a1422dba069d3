"""Turn what SPIRV-Headers' grammar says each opcode and enumerant needs into the cases that requirements.c includes."""

import json
import sys
from pathlib import Path
from typing import Any

KINDS = {
    "BuiltIn": "SPIRV_BUILT_IN",
    "Capability": "SPIRV_CAPABILITY",
    "Decoration": "SPIRV_DECORATION",
    "ExecutionMode": "SPIRV_MODE",
    "ExecutionModel": "SPIRV_STAGE",
    "ImageFormat": "SPIRV_IMAGE_FORMAT",
    "ImageOperands": "SPIRV_IMAGE_OPERAND",
}


def requirement(item: dict[str, Any], capabilities: dict[str, int], implies: bool) -> str | None:
    """Of several alternatives, one that is not a single vendor's. A capability's own list is what it implies."""
    names: list[str] = [] if implies else [name for name in item.get("capabilities", []) if name != "Kernel"]
    names = [] if {"Shader", "Matrix"} & set(names) else sorted(names, key=lambda name: name.endswith("NV"))
    extensions = sorted(item.get("extensions", []), key=lambda name: ("_KHR_" not in name, "_EXT_" not in name))
    version = item.get("version", "None" if extensions else "1.0")
    if not names and not extensions and version in ("1.0", "None"):
        return None
    capability = capabilities[names[0]] if names else "SpvCapabilityMax"
    core = "UINT32_MAX" if version == "None" else f"0x10{version[2]}00"
    return f"{{{capability}, {core}, {json.dumps(extensions[0]) if extensions else 'NULL'}}}"


def generate(grammar: dict[str, Any]) -> str:
    kinds = {kind["kind"]: kind.get("enumerants", []) for kind in grammar["operand_kinds"]}
    capabilities = {name: item["value"] for item in kinds["Capability"]
                    for name in (item["enumerant"], *item.get("aliases", []))}
    items = [("SPIRV_OPCODE", item["opcode"], item) for item in grammar["instructions"]]
    items += [(name, int(str(item["value"]), 0), item) for kind, name in KINDS.items() for item in kinds[kind]]
    cases: dict[tuple[str, int], str] = {}
    for kind, value, item in items:
        needs = requirement(item, capabilities, kind == "SPIRV_CAPABILITY")
        # Older grammars repeat a value under each of its names.
        if needs and ((kind, value) not in cases or "_NV_" in cases[kind, value]):
            cases[kind, value] = needs
    return "".join(f"case KEY({kind}, {value}): return (Requirement){needs};\n"
                   for (kind, value), needs in cases.items())


if __name__ == "__main__":
    source, target = map(Path, sys.argv[1:])
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(generate(json.loads(source.read_text())))
