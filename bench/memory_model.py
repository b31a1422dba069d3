"""Vulkan's memory model for straight-line programs of a few accesses, and a reader of Khronos's litmus tests.

It shares nothing with the oracle, which bench/litmus.py holds against it. The terms are those of the appendix "Memory
Model" of the Vulkan specification.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

SUBGROUP, WORKGROUP, QUEUE_FAMILY, DEVICE = range(4)
SCOPES = {"scopesg": SUBGROUP, "scopewg": WORKGROUP, "scopeqf": QUEUE_FAMILY, "scopedev": DEVICE}
Pairs = set[tuple[int, int]]


@dataclass(frozen=True)
class Event:
    words: frozenset[str]  # as in a litmus test: ld, st, atom, rel, acq, av, vis, semav, semvis, nonpriv, cbar, ...
    scope: int = SUBGROUP
    storage: int | None = None
    semantics: frozenset[int] = frozenset()
    variable: str = ""
    expects: int | None = None  # what a read must see; of a control barrier, which one it is
    writes: int | None = None
    invocation: int | None = None  # in a shader, the only one that makes it
    # These two are for Metal.
    reach: int = DEVICE  # the widest scope at which anything can make this access available or visible
    takes_any_flag: bool = False  # a fence that works through atomics of every storage class

    def has(self, *words: str) -> bool:
        return self.words.issuperset(words)


@dataclass(frozen=True)
class Thread:
    groups: tuple[int, int, int, int]  # by scope, the instance that it is in
    events: tuple[Event, ...]


@dataclass
class Program:
    threads: list[Thread] = field(default_factory=list)
    locations: dict[str, str] = field(default_factory=dict)  # a variable that is another's location
    host_order: list[tuple[int, int]] = field(default_factory=list)  # system-synchronizes-with, between threads


@dataclass(frozen=True)
class Execution:
    seen: tuple[int, ...]  # the values that atomics read
    is_consistent: bool
    races: int
    released: int  # the total length of the release sequences


def read_event(line: str) -> Event:
    opcode, *operands = line.replace("=", " ").split()
    words = set(opcode.split("."))
    words |= {"ld", "st", "atom"} if "rmw" in words else set()
    words |= {made for made, access in [("av", "st"), ("vis", "ld")] if {"atom", access} <= words}
    words |= {"nonpriv"} if words & {"av", "vis"} else set()
    variable = operands.pop(0) if words & {"ld", "st"} else ""
    values = [int(operand) for operand in operands]
    expects = values.pop(0) if values and words & {"ld", "cbar"} else None
    classes = {prefix: [number for number in (0, 1) if f"{prefix}{number}" in words] for prefix in ("sc", "semsc")}
    return Event(frozenset(word for word in words if not word.startswith(("sc", "semsc"))),
                 max((SCOPES[word] for word in words & SCOPES.keys()), default=SUBGROUP),
                 next(iter(classes["sc"]), None), frozenset(classes["semsc"]), variable, expects,
                 next(iter(values), None))


def read_test(path: Path) -> tuple[Program, list[str]]:
    """The program, and the lines that state what it can do."""
    program, claims, groups = Program(), [], [0, 0, 0, 0]
    for line in path.read_text().splitlines():
        word, *rest = line.split() or ["//"]
        if word in ("NEWSG", "NEWWG", "NEWQF"):
            for scope in range(("NEWSG", "NEWWG", "NEWQF").index(word) + 1):
                groups[scope] += 1
        elif word == "NEWTHREAD":
            if rest and int(rest[0]) != len(program.threads):
                raise ValueError(f"{path}: the threads are not numbered in order")
            program.threads.append(Thread((groups[0], groups[1], groups[2], 0), ()))
        elif word == "SLOC":
            program.locations[rest[1]] = rest[0]
        elif word == "SSW":
            program.host_order.append((int(rest[0]), int(rest[1])))
        elif word in ("SATISFIABLE", "NOSOLUTION"):
            claims.append(line)
        elif not word.startswith("//"):
            last = program.threads.pop()
            program.threads.append(Thread(last.groups, (*last.events, read_event(line))))
    return program, claims


def closure(pairs: Iterable[tuple[int, int]]) -> Pairs:
    after: dict[int, set[int]] = defaultdict(set)
    for first, second in pairs:
        after[first].add(second)
    for middle, onward in after.items():
        for reached in after.values():
            if middle in reached:
                reached |= onward
    return {(first, second) for first, reached in after.items() for second in reached}


class Model:
    """The executions of one program. Events are numbered thread by thread, in program order."""

    def __init__(self, program: Program, has_chains: bool = True) -> None:
        self.has_chains = has_chains
        self.events = [event for thread in program.threads for event in thread.events]
        owners = [number for number, thread in enumerate(program.threads) for _ in thread.events]
        self.groups = [program.threads[owner].groups for owner in owners]
        self.all = range(len(self.events))
        pairs = list(itertools.permutations(self.all, 2))
        self.program_order = {(a, b) for a, b in pairs if a < b and owners[a] == owners[b]}
        self.host_order = closure((a, b) for a, b in pairs if (owners[a], owners[b]) in program.host_order)
        places = [program.locations.get(event.variable, event.variable) for event in self.events]
        self.same_location = {(a, b) for a, b in pairs if places[a] and places[a] == places[b]}
        self.mutual = {(a, b) for a, b in self.same_location if self.same_reference(a, b) and self.in_scope(a, b) and
                       self.events[a].has("atom") and self.events[b].has("atom")}

    def those(self, *words: str) -> list[int]:
        return [number for number in self.all if self.events[number].has(*words)]

    def same_reference(self, a: int, b: int) -> bool:
        return self.events[a].variable == self.events[b].variable != ""

    def share(self, scope: int, a: int, b: int) -> bool:
        return self.groups[a][scope] == self.groups[b][scope]

    def in_scope(self, a: int, b: int) -> bool:
        return self.share(min(self.events[a].scope, self.events[b].scope), a, b)

    def in_order(self, a: int, b: int) -> bool:
        return a == b or (a, b) in self.program_order

    def partners(self, step: int, word: str) -> list[int]:
        """What releases (rel) or acquires (acq) through an atomic or a control barrier."""
        it = self.events[step]
        return [other for other in self.those(word) if other == step or (
            not self.events[other].variable and self.in_order(*((other, step) if word == "rel" else (step, other))) and
            (it.has("cbar") or it.storage in self.events[other].semantics or self.events[other].takes_any_flag))]

    def happens_before(self, sources: dict[int, int | None], sequences: Pairs) -> Pairs:
        links = {(head, read) for head, last in sequences for read, source in sources.items()
                 if source == last and (last, read) in self.mutual}
        links |= {(a, b) for a, b in itertools.permutations(self.those("cbar"), 2)
                  if self.events[a].expects == self.events[b].expects and self.in_scope(a, b)}
        synchronizes = {(a, b) for sent, received in links for a in self.partners(sent, "rel")
                        for b in self.partners(received, "acq") if self.in_scope(a, b)}
        order = set(self.program_order)
        for classes in ({0}, {1}, {0, 1}):
            names = [classes <= event.semantics for event in self.events]
            touches = [named or event.storage in classes for named, event in zip(names, self.events)]
            order |= closure(self.host_order | {(a, b) for a, b in synchronizes if names[a] and names[b]} |
                             {(a, b) for a, b in self.program_order
                              if (touches[a] and names[b] and self.events[b].has("rel")) or
                              (touches[b] and names[a] and self.events[a].has("acq"))})
        return order

    def chain(self, access: int, word: str, order: Pairs) -> list[set[int]]:
        """By scope, the operations that make a write available (av), or that a read is visible (vis) by."""
        def outward(inner: int, outer: int) -> tuple[int, int]:
            return (inner, outer) if word == "av" else (outer, inner)

        def includes(inner: int, outer: int) -> bool:
            first, second = self.events[inner], self.events[outer]
            return (second.has("sem" + word) and first.storage in second.semantics) or (
                self.same_reference(inner, outer) and bool((first.words | second.words) & {"av", "vis"}))

        operations = [number for number in self.all if self.events[number].words & {word, "sem" + word}]
        levels: list[set[int]] = []
        for scope in range(DEVICE + 1):
            wide = [it for it in operations if scope <= min(self.events[it].scope, self.events[access].reach)]
            levels.append({it for it in wide if (
                (self.in_order(*outward(access, it)) and includes(access, it)) or
                (self.has_chains and any(outward(link, it) in order and self.share(lower, link, it) and
                                         includes(link, it) for lower in range(scope) for link in levels[lower])))})
        return levels

    def is_location_ordered(self, a: int, b: int, order: Pairs) -> bool:
        first, second = self.events[a], self.events[b]
        are_shared = first.has("nonpriv") and second.has("nonpriv")
        if (a, b) in self.program_order and self.same_reference(a, b):
            return True
        if first.has("ld") and ((are_shared and (a, b) in order) or (a, b) in self.host_order):
            return True
        if not first.has("st"):
            return False

        def meet(available: Iterable[int], visible: Iterable[int], near: Callable[[int, int], bool]) -> bool:
            ends = ([b] if second.has("st") else []) + (list(visible) if second.has("ld") else [])
            return any((made, end) in order and near(made, end) for made in available for end in ends)

        if meet((it for it in self.those("avdevice") if (a, it) in order),
                (it for it in self.those("visdevice") if (it, b) in order), lambda *_: True):
            return True
        return are_shared and self.same_reference(a, b) and any(
            meet(available, visible, lambda made, end: self.share(scope, made, end))
            for scope, (available, visible) in enumerate(zip(self.chain(a, "av", order), self.chain(b, "vis", order))))

    def judge(self, sources: dict[int, int | None], modified: Pairs) -> Execution:
        writes = self.those("st")
        sequences = {(write, write) for write in self.those("st", "atom")}
        sequences |= closure((a, b) for a, b in modified if self.events[b].has("ld") and
                             not any((a, between) in modified and (between, b) in modified for between in writes))
        order = self.happens_before(sources, sequences)
        ordered = {(a, b) for a, b in self.same_location if self.is_location_ordered(a, b, order)}
        edges = ordered | modified
        edges |= {(read, write) for read, source in sources.items() for write in writes
                  if (read, write) in self.same_location and (source is None or (source, write) in edges)}
        edges |= {(source, read) for read, source in sources.items() if source is not None}
        onward = closure((a, b) for a, b in ordered if a in writes)
        is_hidden = any((source, write) in onward and (write, read) in onward for read, source in sources.items()
                        for write in writes if not self.events[read].has("atom"))
        return Execution(tuple(0 if source is None else self.events[source].writes or 0
                               for read, source in sources.items() if self.events[read].has("atom")),
                         not is_hidden and all(a != b for a, b in closure(edges)),
                         sum((a in writes or b in writes) and (a, b) not in ordered and (b, a) not in ordered
                             for a, b in self.same_location - self.mutual),
                         sum(self.events[head].has("rel") for head, _ in sequences))

    def sources(self, read: int) -> list[int | None]:
        """The writes that it may read from. None is the initial value."""
        expects = self.events[read].expects
        found: list[int | None] = [write for write in self.those("st") if (write, read) in self.same_location]
        matching = [write for write in found if write is not None and self.events[write].writes == expects]
        return [None] if expects == 0 else [*matching] if expects and matching else [None, *found]

    def executions(self) -> Iterator[Execution]:
        reads, writes = self.those("ld"), self.those("st")
        rivals = [[(a, b), (b, a)] for a, b in self.mutual if a < b and a in writes and b in writes]
        for modified in (set(chosen) for chosen in itertools.product(*rivals)):
            if closure(modified) == modified:
                for choice in itertools.product(*map(self.sources, reads)):
                    yield self.judge(dict(zip(reads, choice)), modified)


def claim_holds(program: Program, claim: str) -> bool:
    """A claim is SATISFIABLE or NOSOLUTION, perhaps NOCHAINS, and conditions on an execution."""
    def meets(execution: Execution, condition: str) -> bool:
        if condition == "consistent[X]":
            return execution.is_consistent
        count, bound = {"#dr": execution.races, "#rs": execution.released}[condition[:3]], int(condition[4:])
        return {"=": count == bound, ">": count > bound}[condition[3]]

    answer, *words = claim.split()
    conditions = [word.strip("()") for word in words if word not in ("&&", "NOCHAINS")]
    return (answer == "SATISFIABLE") == any(all(meets(execution, condition) for condition in conditions)
                                            for execution in Model(program, "NOCHAINS" not in words).executions())


def outcomes(program: Program) -> dict[tuple[int, ...], bool]:
    """What the atomics can read, and for each whether there can then be a data race."""
    found: dict[tuple[int, ...], bool] = defaultdict(bool)
    for execution in Model(program).executions():
        if execution.is_consistent:
            found[execution.seen] |= execution.races > 0
    return dict(found)


def allows_more(original: Program, changed: Program) -> bool:
    """Whether the second has an outcome or a data race that the first forbids."""
    before = outcomes(original)
    return any(seen not in before or races > before[seen] for seen, races in outcomes(changed).items())
