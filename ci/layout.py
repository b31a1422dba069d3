"""Check that a folder includes only folders before it, and that no folder's subfolders include one another in a cycle.

The order is that in which the top CMakeLists.txt adds them. Usage: layout.py ROOT
"""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

SUFFIXES = {".c", ".h", ".cpp", ".hpp", ".inc", ".def"}


class Include(NamedTuple):
    place: str
    source: tuple[str, ...]  # the folders that lead to the file
    target: tuple[str, ...]  # and to the header


def includes(root: Path, folders: list[str]) -> Iterator[Include]:
    for path in sorted(path for folder in folders for path in (root / folder).rglob("*") if path.suffix in SUFFIXES):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if match := re.match(r'\s*#\s*include\s*"([^"]+)"', line):
                header = path.parent / match[1] if (path.parent / match[1]).exists() else root / match[1]
                source, target = (Path(os.path.relpath(file, root)) for file in (path, header))
                yield Include(f"{source}:{number}", source.parent.parts, target.parent.parts)


def order_faults(order: list[str], edges: list[Include]) -> Iterator[str]:
    for place, source, target in edges:
        if target and target[0] not in order:
            yield f"{place}: {target[0]} is not in the order of folders"
        elif target and order.index(target[0]) > order.index(source[0]):
            yield f"{place}: {source[0]} comes before {target[0]}, and may not include it"


def cycle_faults(edges: list[Include]) -> Iterator[str]:
    """An include counts between the two subfolders at which its paths part."""
    uses: dict[str, dict[str, str]] = defaultdict(dict)
    for place, source, target in edges:
        shared = len(os.path.commonprefix([source, target]))
        if 0 < shared < min(len(source), len(target)):
            uses["/".join(source[:shared + 1])].setdefault("/".join(target[:shared + 1]), place)
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        cycle = error.args[1]
        for used, user in zip(cycle, cycle[1:]):
            yield f"{uses[user][used]}: {user} includes {used}, in a cycle"


def main(root: Path) -> int:
    (listed,) = re.findall(r"foreach\(folder ([^)]+)\)", (root / "CMakeLists.txt").read_text())
    order = listed.split()
    edges = list(includes(root, order))
    faults = [*order_faults(order, edges), *cycle_faults(edges)]
    print(*faults, sep="\n", end="\n" if faults else "")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
