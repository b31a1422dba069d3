#!/usr/bin/env python3
"""Measures the fuzzing loop, each figure beside its baseline from the same run. docs/performance.md has the method."""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from campaigns import Campaign, Word, add_build_flag, fuzz

BACK_END = "spirv_msl.cpp"
REGRESSIONS = Path(__file__).resolve().parents[1] / "corpus" / "regressions"
SEED_COUNT, SEED_SIZE = 32, 120
FAILING = ("divergent", "ill-formed", "crash")


def show(*cells: object) -> None:
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)


def start_table(title: str, *headings: str) -> None:
    print(f"\n{title}\n")
    show(*headings)
    print("|---" * len(headings) + "|")


def run(*words: Word, environment: dict[str, str] | None = None) -> str:
    return subprocess.run([str(word) for word in words], check=True, stdout=subprocess.PIPE, text=True,
                          env=os.environ | (environment or {})).stdout


def is_valid(module: Path) -> bool:
    """By the spirv-val program, for the oldest Vulkan that takes the module's version."""
    minor = module.read_bytes()[5]
    environment = {0: "1.0", 4: "1.1spv1.4", 5: "1.2", 6: "1.3"}.get(minor, "1.1")
    command = ["spirv-val", "--scalar-block-layout", "--target-env", f"vulkan{environment}", str(module)]
    return subprocess.run(command, capture_output=True).returncode == 0


def measure_speed(settings: argparse.Namespace, work: Path) -> None:
    campaign = fuzz(settings.build, work / "speed", "--translator", settings.translator, "--jobs", 1, "--seed", 1,
                    "--sample", work / "speed-sample", cpu_seconds=settings.speed_time)
    sample = work / "speed-sample" / "periodic"
    alone = json.loads(run(settings.build / "translate-modules", settings.translator, settings.speed_time / 20, sample,
                           environment={"GLIBC_TUNABLES": "glibc.malloc.tcache_count=1024"}))  # as workers have it
    baseline = alone["translations"] / alone["cpu_seconds"]
    summary, verdicts = campaign.summary, campaign.summary["verdicts"]
    translated = summary["executions"] - verdicts["declined"] - verdicts["invalid"] - verdicts["crash"]
    checked = sorted(sample.iterdir())[:settings.validate]  # names are hashes, so this is a random choice
    quarter = max(len(campaign.memory) // 4, 1)

    start_table(f"Speed: {summary['translator']}, {settings.speed_time:g} CPU seconds, one worker",
                "Figure", "Measured", "Target")
    show("mutate, translate and judge", f"{campaign.rate:.0f} modules a CPU second", "")
    show("translate alone", f"{baseline:.0f} modules a CPU second", "")
    show("ratio", f"{campaign.rate / baseline:.2f}", "at least 0.5")
    show("median instructions", f"{statistics.median(alone['instructions']):.0f}", "at least 80")
    show("fail, in all and after the first minute",
         f"{campaign.share_after(0, *FAILING):.1%}, {campaign.share_after(60, *FAILING):.1%}", "then under 15%")
    show("declined, in all and after the first minute",
         f"{campaign.share_after(0, 'declined'):.1%}, {campaign.share_after(60, 'declined'):.1%}", "under 20%")
    show("reach Z3", f"{summary['solver_runs'] / summary['executions']:.2%}", "under 2%")
    show("translated and decided", f"{1 - (verdicts['unsupported'] + verdicts['unknown']) / translated:.2%}",
         "at least 95%")
    show("valid, in the campaign", f"{1 - verdicts['invalid'] / summary['validated']:.2%} of {summary['validated']}",
         "at least 99%")
    show("valid, by spirv-val", f"{sum(map(is_valid, checked)) / len(checked):.2%} of {len(checked)}", "at least 99%")
    peaks = (f"{max(campaign.memory[i * quarter:][:quarter], default=0):.0f}" for i in range(4))
    show("worker's memory by quarter", f"{', '.join(peaks)} MB; {summary['restarts']} restarts", "flat, under 500 MB")


def trace(settings: argparse.Namespace, library: Path, source: Path, sample: Path) -> list[str]:
    """The back end's coverage, in lcov's format, over the modules that reached a new edge in a campaign."""
    raw, merged = sample / "raw.profile", sample / "merged.profile"
    run(settings.build / "translate-modules", f"lib:{library}", 0, sample / "new-edges",
        environment={"LLVM_PROFILE_FILE": str(raw)})
    run("llvm-profdata", "merge", raw, "-o", merged)
    lcov = run("llvm-cov", "export", "-format=lcov", f"-instr-profile={merged}", library, source / BACK_END)
    return lcov.splitlines()


def branches_taken(lcov: list[str]) -> int:
    return sum(line.startswith("BRDA:") and line.rsplit(",", 1)[1] not in ("0", "-") for line in lcov)


def make_seeds(settings: argparse.Namespace, folder: Path) -> None:
    """The built-in seeds are small, and byte mutations leave them so. These are as large as typed mutants."""
    run(settings.build / "generate-modules", folder, SEED_COUNT, "--instructions", SEED_SIZE)
    command = [settings.build / "mslfuzz", "check", "--json", "--translator", settings.libfuzzer_translator, folder]
    for result in map(json.loads, subprocess.run(command, stdout=subprocess.PIPE).stdout.splitlines()):
        if result["verdict"] not in ("equivalent", "bounded"):
            Path(result["file"]).unlink()


def measure_mutators(settings: argparse.Namespace, work: Path) -> None:
    seeds = work / "seeds"
    make_seeds(settings, seeds)
    start_table(f"Mutators: {settings.mutator_time:g} s each, one worker, {len(list(seeds.iterdir()))} seeds",
                "Engine", "Mutator", "Valid",
                "Valid modules a CPU second", "Edges", "Branches of the MSL back end")
    for engine, translator in (("libfuzzer", settings.libfuzzer_translator), ("afl", settings.afl_translator)):
        rates = []
        for mutator in ("bytes", "typed"):
            sample = work / f"{engine}-{mutator}-sample"
            campaign = fuzz(settings.build, work / f"{engine}-{mutator}", "--translator", translator,
                            "--engine", engine, "--mutator", mutator, "--jobs", 1, "--seed", 1,
                            "--time", settings.mutator_time, "--sample", sample, "--corpus", seeds)
            summary = campaign.summary
            valid = 1 - summary["verdicts"]["invalid"] / summary["validated"]
            rates.append(valid * campaign.rate)
            branches: object = "not measured"
            if settings.coverage_library:
                branches = branches_taken(trace(settings, settings.coverage_library, settings.coverage_source, sample))
            ratio = f" ({rates[1] / rates[0]:.1f} times)" if mutator == "typed" else ""
            show(engine, mutator, f"{valid:.1%}", f"{rates[-1]:.0f}{ratio}", summary["edges"], branches)


def atomic_lowering(source: list[str]) -> set[int]:
    """Line numbers: functions named for atomics, the cases of atomic opcodes, and other lines that mention atomics."""
    chosen = set()
    closing: re.Pattern[str] | None = None
    for number, line in enumerate(source, 1):
        if closing and closing.match(line):
            closing = None
        if re.match(r"\S.*::\w*atomic\w*\(", line):
            closing = re.compile("}")
        elif not closing and (label := re.match(r"(\s*)case (spv::)?Op(Atomic|ImageTexelPointer)", line)):
            closing = re.compile(rf"{label[1]}(case |default:|}}$)")
        if closing or "atomic" in line.split("//")[0].lower():
            chosen.add(number)
    return chosen


def measure_lowering(settings: argparse.Namespace, work: Path) -> None:
    sample = work / "lowering-sample"
    translator = settings.coverage_translator or settings.libfuzzer_translator
    fuzz(settings.build, work / "lowering", "--translator", translator,
         "--jobs", settings.jobs, "--seed", 1, "--time", settings.coverage_time, "--sample", sample)
    source = (settings.coverage_source / BACK_END).read_text().splitlines()
    lcov = trace(settings, settings.coverage_library, settings.coverage_source, sample)
    counts = {int(row[0]): int(row[1]) for row in (line[3:].split(",") for line in lcov if line.startswith("DA:"))}
    lines = sorted(number for number in atomic_lowering(source) & counts.keys() if source[number - 1].strip("\t {}"))
    missed = [number for number in lines if not counts[number]]
    print(f"\nAtomic lowering: {len(lines) - len(missed)} of {len(lines)} lines of {BACK_END} "
          f"after {settings.coverage_time:g} s with --jobs {settings.jobs}. Not reached:\n")
    for number in missed:
        print(f"    {number}: {source[number - 1].strip()}")


def faults_wanted(settings: argparse.Namespace, work: Path) -> set[str]:
    """The signatures of the given repros that fail with this translator."""
    command = [settings.build / "mslfuzz", "triage", "--translator", settings.translator, "--no-confirm", "--no-glsl",
               "--out", work / "wanted"]
    subprocess.run(command + settings.faults, stdout=subprocess.DEVNULL)
    return {path.parent.name for path in (work / "wanted").glob("findings/*/finding.json")}


def measure_feedback(settings: argparse.Namespace, work: Path) -> None:
    arms: dict[str, list[str]]
    arms = {"Default": [], "--no-steering": ["--no-steering"], "--no-feedback": ["--no-feedback"]}
    whole = settings.feedback_time

    def campaign(seed: int, arm: str) -> Campaign:
        return fuzz(settings.build, work / f"feedback-{seed}{arm}", "--translator", settings.translator,
                    "--jobs", 1, "--seed", seed, *arms[arm], cpu_seconds=whole)

    with ThreadPoolExecutor() as pool:  # the arms side by side, so that all get the same share of the machine
        trials = [[run.result() for run in [pool.submit(campaign, seed, arm) for arm in arms]]
                  for seed in range(1, settings.trials + 1)]
    wanted = faults_wanted(settings, work) if settings.faults else set()

    def row(label: str, figure: Callable[[Campaign], Any]) -> None:
        show(label, *(", ".join(f"{figure(each):.0f}" for each in arm) for arm in zip(*trials)))

    def found_within(share: float) -> Callable[[Campaign], Any]:
        return lambda each: sum(found["signature"] in wanted and found["seconds"] <= share * each.summary["seconds"]
                                for found in each.summary["finding_list"])

    start_table(f"Feedback: {trials[0][0].summary['translator']}, {whole:g} CPU seconds, one worker, a figure for each "
                "seed", "Figure", *arms)
    row("modules", lambda each: each.summary["executions"])
    row("percent that fail, in the last quarter", lambda each: 100 * each.share_after(whole * 3 / 4, *FAILING))
    row("percent declined, likewise", lambda each: 100 * each.share_after(whole * 3 / 4, "declined"))
    row("fault keys", lambda each: each.summary["keys"])
    row("findings", lambda each: each.summary["findings"])
    for share in (0.1, 1) if wanted else ():
        row(f"of {len(wanted)} known faults, found in {share:.0%} of the run", found_within(share))


def main() -> None:
    parts = {"speed": measure_speed, "mutators": measure_mutators, "lowering": measure_lowering,
             "feedback": measure_feedback}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--only", choices=parts, nargs="+", help="the parts to run")
    add_build_flag(parser)
    parser.add_argument("--translator", default="spirv-cross", help="optimized and not instrumented")
    parser.add_argument("--libfuzzer-translator", default="spirv-cross:instrumented", help="for the mutators")
    parser.add_argument("--afl-translator", default="spirv-cross:instrumented-afl", help="for the mutators")
    parser.add_argument("--coverage-library", type=Path, help="a build for llvm-cov, with -DNDEBUG")
    parser.add_argument("--coverage-source", type=Path, help="the checkout that it was built from")
    parser.add_argument("--coverage-translator", help="that checkout built for libFuzzer, to guide the lowering part")
    parser.add_argument("--faults", type=Path, nargs="*", default=[REGRESSIONS],
                        help="repros of known faults, for the feedback part")
    for part, seconds in (("speed", 1200), ("mutator", 120), ("coverage", 300), ("feedback", 600)):
        parser.add_argument(f"--{part}-time", type=float, default=seconds,
                            help="seconds for each campaign; for speed and feedback, of its worker's CPU")
    parser.add_argument("--jobs", type=int, default=2, help="for the lowering part")
    parser.add_argument("--trials", type=int, default=1, help="seeds for the feedback part")
    parser.add_argument("--validate", type=int, default=1000, help="modules to give to spirv-val")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the campaigns")
    settings = parser.parse_args()
    chosen = settings.only or [part for part in parts if part != "lowering" or settings.coverage_library]
    covers = settings.coverage_library or "lowering" in chosen
    if covers and not (settings.coverage_library and settings.coverage_source):
        parser.error("coverage needs both --coverage-library and --coverage-source")
    if settings.keep and settings.keep.exists():
        parser.error(f"{settings.keep} exists; campaigns that resume would not be comparable")
    with tempfile.TemporaryDirectory(prefix="mslfuzz-bench-") as scratch:
        for part in chosen:
            parts[part](settings, (settings.keep or Path(scratch)).resolve())


if __name__ == "__main__":
    main()
