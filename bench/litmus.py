#!/usr/bin/env python3
"""Holds the oracle's ordering relation against the litmus tests of KhronosGroup/Vulkan-MemoryModel.

First bench/memory_model.py must agree with every claim of every test. Then each workgroup of a test becomes a shader,
with a faithful translation to MSL 3.2 and with each that is weaker in one place: a fence or barrier left out, narrowed
in scope or short of one storage class, or a variable that is not coherent. The run fails if

- a faithful translation is divergent;
- a translation is equivalent, though the model gives its test an outcome or a data race that the SPIR-V forbids;
- a finding shows a weak-memory outcome, and the model has none in its test or beside one more thread.

Where only an atomic's own semantics order it with a plain access to its location, no MSL keeps the test by the letter.
Such tests are named, and do not count.
"""

import argparse
import collections
import itertools
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from campaigns import add_build_flag
from memory_model import (DEVICE, QUEUE_FAMILY, SUBGROUP, WORKGROUP, Event, Program, Thread, allows_more, claim_holds,
                          read_test)

Events = tuple[Event, ...]
Memories = tuple[str, str]  # what a test's two storage classes stand for
FENCE = frozenset({"rel", "acq", "semav", "semvis"})
SPIRV_SCOPES = {SUBGROUP: 3, WORKGROUP: 2, QUEUE_FAMILY: 5, DEVICE: 1}
SPIRV_SEMANTICS = {"buffer": 0x40, "workgroup": 0x100, "image": 0x800, "semav": 0x2000, "semvis": 0x4000}
MSL_SCOPES = {SUBGROUP: "simdgroup", WORKGROUP: "threadgroup", DEVICE: "device"}
MSL_FLAGS = {"buffer": "mem_device", "workgroup": "mem_threadgroup", "image": "mem_texture"}
LEAST_SUBGROUP = 4
WEAK_OUTCOMES = ("message passing", "load buffering", "store buffering")


@dataclass(frozen=True)
class Translation:
    memories: Memories
    spirv: Events
    msl: Events


# ---- Translating a workgroup, rightly and wrongly

def translate(events: Events, memories: Memories) -> Events:
    """Metal's atomics are relaxed and reach the device, and its fences and barriers both release and acquire."""
    steps = []
    for event in events:
        fence = Event(FENCE, DEVICE if event.scope > WORKGROUP else event.scope, semantics=event.semantics,
                      invocation=event.invocation, takes_any_flag=True)
        if event.storage is None:
            steps.append(replace(fence, words=FENCE | (event.words & {"cbar"}), expects=event.expects))
            continue
        made = {word for word, access in [("av", "st"), ("vis", "ld")] if event.has(access)}
        reach = DEVICE if event.has("nonpriv") and memories[event.storage] != "workgroup" else WORKGROUP
        access = replace(event, words=event.words - FENCE | made | {"nonpriv"}, scope=reach, reach=reach,
                         semantics=frozenset())
        steps += [fence] * event.has("rel") + [access] + [fence] * event.has("acq")
    return tuple(steps)


def weaken(steps: Events) -> Iterator[Events]:
    for position, step in enumerate(steps):
        if step.storage is None:
            weaker: list[list[Event]] = [[]]
            weaker += [[replace(step, scope=scope)] for scope in MSL_SCOPES if scope < step.scope]
            weaker += [[replace(step, semantics=step.semantics - {storage})] for storage in step.semantics
                       if len(step.semantics) > 1 or step.has("cbar")]
            for change in weaker:
                yield (*steps[:position], *change, *steps[position + 1:])
    for variable in sorted({step.variable for step in steps if step.variable and step.reach == DEVICE and
                            not step.has("atom")}):
        yield tuple(replace(step, reach=WORKGROUP) if step.variable == variable and not step.has("atom") else step
                    for step in steps)


def join_threads(threads: dict[int, Events]) -> Events | None:
    """One shader for the threads of a workgroup, by their invocations. None if they do what only the host can, or wait
    for another workgroup."""
    barriers = {tuple(event for event in events if event.has("cbar")) for events in threads.values()}
    if len(barriers) > 1 or any(it.words & {"avdevice", "visdevice"} or (it.has("cbar") and it.scope > WORKGROUP)
                                for events in threads.values() for it in events):
        return None
    ranked = [(2 * rank + 1, barrier) for rank, barrier in enumerate(barriers.pop())]
    ranked += [(2 * sum(it.has("cbar") for it in events[:position]),
                replace(event, invocation=invocation if len(threads) > 1 else None))
               for invocation, events in threads.items()
               for position, event in enumerate(events) if not event.has("cbar")]
    return tuple(event for _, event in sorted(ranked, key=lambda pair: pair[0]))


def made_by(invocation: int | None, events: Events) -> Events:
    return tuple(event for event in events if event.invocation in (invocation, None))


def find_shaders(program: Program) -> Iterator[tuple[dict[int, int], Events | None]]:
    """For each workgroup, the invocation of each of its threads, and its shader."""
    for workgroup in sorted({thread.groups[WORKGROUP] for thread in program.threads}):
        subgroups = {number: thread.groups[SUBGROUP] for number, thread in enumerate(program.threads)
                     if thread.groups[WORKGROUP] == workgroup}
        invocations = {number: LEAST_SUBGROUP * (subgroup - min(subgroups.values())) +
                       sum(other < number and its == subgroup for other, its in subgroups.items())
                       for number, subgroup in subgroups.items()}
        yield invocations, join_threads({it: program.threads[number].events for number, it in invocations.items()})


def normalize(events: Events) -> Events:
    """Without what only a whole test has, so that like shaders are judged once."""
    names = list(dict.fromkeys(event.variable for event in events if event.variable))
    return tuple(replace(event, variable=event.variable and f"v{names.index(event.variable)}",
                         expects=sum(it.has("cbar") for it in events[:position]) if event.has("cbar") else None,
                         writes=1 + sum(it.has("st") for it in events[:position]) if event.has("st") else None)
                 for position, event in enumerate(events))


def variables(events: Events, memories: Memories) -> dict[str, str]:
    return {event.variable: memories[event.storage] for event in events if event.storage is not None}


# ---- Printing. What an invocation reads goes to the private buffer `seen`.

def branches(events: Events) -> Iterator[tuple[int | None, list[tuple[int, Event]]]]:
    for invocation, run in itertools.groupby(enumerate(events), lambda pair: pair[1].invocation):
        yield invocation, list(run)


def spirv_step(event: Event, memories: Memories, number: int, constants: set[int]) -> list[str]:
    def constant(value: int) -> str:
        constants.add(value)
        return f"%c{value}"

    order = {(True, True): 8, (True, False): 4, (False, True): 2}.get((event.has("rel"), event.has("acq")), 0)
    names = [*event.words, *(memories[storage] for storage in event.semantics)]
    scope = constant(SPIRV_SCOPES[event.scope])
    how = f"{scope} {constant(order + sum(SPIRV_SEMANTICS.get(name, 0) for name in names))}"
    if event.storage is None:
        return [f"OpControlBarrier {scope} {how}" if event.has("cbar") else f"OpMemoryBarrier {how}"]
    memory, name, value = memories[event.storage], f"%{event.variable}", constant(event.writes or 0)
    pointer, result, thing = f"%p{number}", f"%r{number}", "Texel" if memory == "image" else "Pointer"
    operands = f"Make{thing}{'Available' if event.has('st') else 'Visible'}|NonPrivate{thing} {scope}" \
        if event.words & {"av", "vis"} else f"NonPrivate{thing}" if event.has("nonpriv") else ""
    lines = [f"{pointer} = " + {"buffer": f"OpAccessChain %in_buffer {name} %c0",
                                "workgroup": f"OpCopyObject %workgroup {name}",
                                "image": f"OpImageTexelPointer %in_image {name} %origin %c0" if event.has("atom")
                                else f"OpLoad %Image {name}"}[memory]]
    if event.has("atom"):
        lines.append(f"{result} = OpAtomicExchange %uint {pointer} {how} {value}" if event.has("ld", "st") else
                     f"{result} = OpAtomicLoad %uint {pointer} {how}" if event.has("ld") else
                     f"OpAtomicStore {pointer} {how} {value}")
    elif memory != "image":
        lines.append(f"{result} = OpLoad %uint {pointer} {operands}" if event.has("ld") else
                     f"OpStore {pointer} {value} {operands}")
    elif event.has("ld"):
        lines += [f"%t{number} = OpImageRead %uint4 {pointer} %origin {operands}",
                  f"{result} = OpCompositeExtract %uint %t{number} 0"]
    else:
        lines += [f"%t{number} = OpCompositeConstruct %uint4 {value} {value} {value} {value}",
                  f"OpImageWrite {pointer} %origin %t{number} {operands}"]
    return lines


def print_spirv(events: Events, memories: Memories) -> str:
    constants, used = {0, 16}, {"seen": "buffer", **variables(events, memories)}
    body = []
    for invocation, run in branches(events):
        first = run[0][0]
        lines = [line for number, event in run for line in spirv_step(event, memories, number, constants)]
        for number in (number for number, event in run if event.has("ld")):
            slot = sum(event.has("ld") for event in events[:number])
            constants.add(slot)
            lines += [f"%s{slot} = OpAccessChain %in_buffer %seen %c0 %c{slot}", f"OpStore %s{slot} %r{number}"]
        constants.add(invocation or 0)
        body += lines if invocation is None else [
            f"%id{first} = OpLoad %uint %index", f"%is{first} = OpIEqual %bool %id{first} %c{invocation}",
            f"OpSelectionMerge %end{first} None", f"OpBranchConditional %is{first} %then{first} %end{first}",
            f"%then{first} = OpLabel", *lines, f"OpBranch %end{first}", f"%end{first} = OpLabel"]
    spaces = {"buffer": "StorageBuffer", "workgroup": "Workgroup", "image": "UniformConstant"}
    return "\n".join([
        "OpCapability Shader", "OpCapability VulkanMemoryModel", "OpCapability VulkanMemoryModelDeviceScope",
        'OpExtension "SPV_KHR_vulkan_memory_model"', "OpMemoryModel Logical Vulkan",
        'OpEntryPoint GLCompute %main "main" %index', "OpExecutionMode %main LocalSize 16 1 1",
        *(f'OpName %{name} "{name}"' for name in used),
        *(f"OpDecorate %{name} DescriptorSet 0\nOpDecorate %{name} Binding {binding}"
          for binding, name in enumerate(used) if used[name] != "workgroup"),
        *(f"OpDecorate %{block} Block\nOpMemberDecorate %{block} 0 Offset 0" for block in ("Cell", "Seen")),
        "OpDecorate %words ArrayStride 4", "OpDecorate %index BuiltIn LocalInvocationIndex",
        "%void = OpTypeVoid", "%function = OpTypeFunction %void", "%bool = OpTypeBool",
        "%uint = OpTypeInt 32 0", "%uint2 = OpTypeVector %uint 2", "%uint4 = OpTypeVector %uint 4",
        *(f"%c{value} = OpConstant %uint {value}" for value in sorted(constants)),
        "%origin = OpConstantComposite %uint2 %c0 %c0", "%words = OpTypeArray %uint %c16",
        "%Cell = OpTypeStruct %uint", "%Seen = OpTypeStruct %words", "%Image = OpTypeImage %uint 2D 0 0 0 2 R32ui",
        "%buffer = OpTypePointer StorageBuffer %Cell", "%results = OpTypePointer StorageBuffer %Seen",
        "%image = OpTypePointer UniformConstant %Image", "%workgroup = OpTypePointer Workgroup %uint",
        "%in_buffer = OpTypePointer StorageBuffer %uint", "%in_image = OpTypePointer Image %uint",
        "%input = OpTypePointer Input %uint", "%index = OpVariable %input Input",
        *(f"%{name} = OpVariable %{'results' if name == 'seen' else memory} {spaces[memory]}"
          for name, memory in used.items()),
        "%main = OpFunction %void None %function", "%entry = OpLabel", *body, "OpReturn", "OpFunctionEnd", ""])


def msl_step(step: Event, memories: Memories) -> str:
    if step.storage is None:
        flags = " | ".join(f"mem_flags::{MSL_FLAGS[memories[it]]}" for it in step.semantics) or "mem_flags::mem_none"
        return f"{MSL_SCOPES[step.scope]}_barrier({flags})" if step.has("cbar") else \
            f"atomic_thread_fence({flags}, memory_order_seq_cst, thread_scope_{MSL_SCOPES[step.scope]})"
    memory, name, value = memories[step.storage], step.variable, f"{step.writes}u"
    action = "exchange" if step.has("ld", "st") else "load" if step.has("ld") else "store"
    if memory == "image":
        arguments = {"exchange": f"(uint2(0), uint4({value})).x", "load": "(uint2(0)).x",
                     "store": f"(uint4({value}), uint2(0))"}[action]
        member = f"atomic_{action}" if step.has("atom") else "read" if step.has("ld") else "write"
        return f"{name}.{member}{arguments}"
    cell, space = (f"{name}.word", "device") if memory == "buffer" else (name, "threadgroup")
    if not step.has("atom"):
        return cell if step.has("ld") else f"{cell} = {value}"
    operand = f"{value}, " * step.has("st")
    return f"atomic_{action}_explicit(({space} atomic_uint*)&{cell}, {operand}memory_order_relaxed)"


def print_msl(steps: Events, memories: Memories) -> str:
    used = variables(steps, memories)
    parameters, body = ["uint id [[thread_index_in_threadgroup]]"], []
    parameters += ["device Seen& seen [[buffer(0)]]"] * any(step.has("ld") for step in steps)
    for binding, (name, memory) in enumerate(used.items(), 1):
        is_coherent = all(step.reach == DEVICE for step in steps if step.variable == name)
        if memory == "workgroup":
            body.append(f"threadgroup uint {name};")
        elif memory == "buffer":
            parameters.append(f"{'coherent ' * is_coherent}device Cell& {name} [[buffer({binding})]]")
        else:
            parameters.append(f"texture2d<uint, access::read_write{', memory_coherence_device' * is_coherent}> {name} "
                              f"[[texture({binding})]]")
    for invocation, run in branches(steps):
        lines, results = [], []
        for number, step in run:
            slot = sum(it.has("ld") for it in steps[:number])
            lines += [f"{step.variable}.fence();"] * (used.get(step.variable) == "image")
            lines.append(f"uint r{slot} = " * step.has("ld") + msl_step(step, memories) + ";")
            results += [f"seen.words[{slot}] = r{slot};"] * step.has("ld")
        body += lines + results if invocation is None else [f"if (id == {invocation}u) {{", *lines, *results, "}"]
    return "\n".join(["#include <metal_stdlib>", "using namespace metal;", "struct Cell { uint word; };",
                      "struct Seen { uint words[16]; };", f"kernel void main0({', '.join(parameters)}) {{",
                      *body, "}\n"])


# ---- Judging

def mixes_accesses(program: Program) -> bool:
    """Whether one location has both atomic and plain accesses."""
    kinds = {(program.locations.get(event.variable, event.variable), event.has("atom"))
             for thread in program.threads for event in thread.events if event.variable}
    return any((location, not is_atomic) in kinds for location, is_atomic in kinds)


def find_translations(program: Program) -> Iterator[tuple[Translation, bool]]:
    """Each, and whether it allows the test more than the SPIR-V does."""
    choices = [("buffer", "image")]
    if len({thread.groups[WORKGROUP] for thread in program.threads}) == 1:
        choices.append(("workgroup", "buffer"))
    for memories, (invocations, shader) in itertools.product(choices, find_shaders(program)):
        if not shader:
            continue
        faithful = translate(shader, memories)
        for steps in [faithful, *weaken(faithful)]:
            threads = [Thread(thread.groups, made_by(invocations[number], steps)) if number in invocations else thread
                       for number, thread in enumerate(program.threads)]
            yield (Translation(memories, normalize(shader), normalize(steps)),
                   allows_more(program, replace(program, threads=threads)))


def kind_of(it: Translation, is_harmful: bool) -> str:
    return "faithful" if it.msl == translate(it.spirv, it.memories) else "harmful" if is_harmful else "other"


def has_observer(it: Translation) -> bool:
    """Whether some thread that touches two of its variables in the other order tells the two programs apart."""
    def touches(event: Event) -> list[Event]:
        both = {"nonpriv"} | (event.words & {"atom"})
        return [Event(frozenset(both | words), DEVICE, event.storage, variable=event.variable, writes=99)
                for words, meets in [({"ld", "vis"}, "st"), ({"st", "av"}, "ld")] if event.has(meets)]

    def beside(events: Events, pair: tuple[Event, Event], first: Event, last: Event, apart: int) -> Program:
        # A third plain access could race in both programs, and so hide the difference.
        own = tuple(event for event in made_by(pair[0].invocation, events) if event.has("atom") or not event.variable or
                    any((event.variable, event.writes) == (kept.variable, kept.writes) for kept in pair))
        fence = Event(FENCE, DEVICE, semantics=frozenset({0, 1}))
        observer = (first, fence, *(event for event in own if event.has("cbar")), fence, last)
        return Program([Thread((0, 0, 0, 0), own), Thread((apart > SUBGROUP, apart > WORKGROUP, 0, 0), observer)])

    return any(allows_more(beside(it.spirv, pair, first, last, apart), beside(it.msl, pair, first, last, apart))
               for pair in itertools.combinations((event for event in it.spirv if event.variable), 2)
               if pair[0].invocation == pair[1].invocation
               for first, last in itertools.product(touches(pair[1]), touches(pair[0]))
               for apart in (SUBGROUP, WORKGROUP, DEVICE)
               if apart < DEVICE or all(it.memories[event.storage or 0] != "workgroup" for event in pair))


def check(build: Path, folder: Path, translations: list[Translation]) -> list[dict[str, Any]]:
    folder.mkdir(parents=True, exist_ok=True)
    for number, it in enumerate(translations):
        (folder / f"{number}.spvasm").write_text(print_spirv(it.spirv, it.memories))
        (folder / f"{number}.metal").write_text(print_msl(it.msl, it.memories))
    done = subprocess.run([build / "mslfuzz", "check", folder, "--metal", folder, "--msl-version", "3.2",
                           "--msl-decoration-binding", "--json"], capture_output=True, text=True, check=False)
    results = {Path(result["file"]).stem: result for result in map(json.loads, done.stdout.splitlines())}
    if len(results) < len(translations):
        sys.exit(f"check judged {len(results)} of {len(translations)} translations: {done.stderr}")
    return [results[str(number)] for number in range(len(translations))]


def shows_outcome(result: dict[str, Any]) -> bool:
    return str(result.get("interleaving", {}).get("caption")).startswith(WEAK_OUTCOMES)


def find_fault(it: Translation, is_harmful: bool, result: dict[str, Any]) -> str | None:
    verdict = result["verdict"]
    if verdict not in ("equivalent", "bounded", "divergent", "unknown"):
        return "not judged"
    if kind_of(it, is_harmful) == "faithful":
        return "not faithful" if is_harmful else "false alarm" if verdict == "divergent" else None
    if is_harmful:
        return "false proof" if verdict == "equivalent" else None
    return "false outcome" if shows_outcome(result) and not has_observer(it) else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tests", type=Path, help="searched for *.test at any depth")
    parser.add_argument("--keep", type=Path, help="a folder for the shaders and their translations")
    add_build_flag(parser)
    options = parser.parse_args()
    read = {path.stem: read_test(path) for path in sorted(options.tests.rglob("*.test"))}
    if not read:
        parser.error(f"{options.tests} holds no litmus test")
    claims = [(name, claim, claim_holds(program, claim))
              for name, (program, stated) in read.items() for claim in stated]
    faults = [f"the model denies {name}: {claim}" for name, claim, holds in claims if not holds]
    print(f"{len(read)} tests: the model agrees with {len(claims) - len(faults)} of their {len(claims)} claims")
    shaders = [shader for program, _ in read.values() for _, shader in find_shaders(program)]
    print(f"{sum(map(bool, shaders))} of their {len(shaders)} workgroups can be shaders")

    harmed: dict[Translation, list[str]] = collections.defaultdict(list)  # the tests in which each allows more
    for name, (program, _) in read.items():
        found = list(find_translations(program))
        if mixes_accesses(program) and any(is_harmful and kind_of(it, True) == "faithful" for it, is_harmful in found):
            print(f"no MSL keeps {name} by the letter")
            found = [(it, False) for it, _ in found]
        for it, is_harmful in found:
            harmed[it] += [name] * is_harmful
    with tempfile.TemporaryDirectory() as folder:
        results = check(options.build, options.keep or Path(folder), list(harmed))
    tally: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for number, (it, result) in enumerate(zip(harmed, results)):
        tally[kind_of(it, bool(harmed[it]))][result["verdict"]] += 1
        fault = find_fault(it, bool(harmed[it]), result)
        if fault:
            faults.append(f"{fault}: translation {number} {' '.join(harmed[it])}: {result['message']}")
    for kind, counts in sorted(tally.items()):
        print(f"{kind:10}", ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items())))
    print(f"{sum(map(shows_outcome, results))} findings show a weak-memory outcome", *faults, sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
