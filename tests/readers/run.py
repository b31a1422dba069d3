"""Run a reader's fuzz target on fresh seeds: run.py MSLFUZZ TARGET [--cpu=SECONDS] [LIBFUZZER FLAGS AND CORPUS FOLDERS]

An input that breaks the reader is left in the current folder. So is modules/, the richer seeds that a run with
--cpu generates once; the MSL reader needs it to replay an input.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
MODULES = sorted((SOURCE / "corpus" / "seeds").glob("*.spvasm"))
GENERATED = Path("modules")
GENERATED_COUNT = 150
INTERRUPTED = 72  # libFuzzer's exit status


def generate_modules(mslfuzz: str, out: Path) -> None:
    subprocess.run([mslfuzz, "fuzz", "--translator", "reference", "--seed", "1", "--jobs", "1", "--time", "10",
                    "--out", out], capture_output=True)
    GENERATED.mkdir()
    for module in sorted(out.glob("corpus/*.spv"))[:GENERATED_COUNT]:
        shutil.copy(module, GENERATED)


def seed_module(mslfuzz: str, seeds: Path) -> None:
    for module in MODULES:
        shutil.copy(module, seeds)
        subprocess.run(["spirv-as", "--target-env", "vulkan1.1", module, "-o", seeds / module.stem], check=True)
    for module in GENERATED.glob("*.spv"):
        shutil.copy(module, seeds)
        # The system's disassembler does not know the newest extensions.
        subprocess.run(["spirv-dis", "--no-indent", module, "-o", seeds / f"{module.stem}.spvasm"], capture_output=True)


def seed_msl(mslfuzz: str, seeds: Path) -> None:
    # A generated module carries its own options.
    jobs = [(module, options) for module in MODULES for options in ("--msl-version 2.3", "--preset moltenvk")]
    for index, (module, options) in enumerate(jobs + [(module, "") for module in GENERATED.glob("*.spv")]):
        for translator in ("reference", "spirv-cross"):
            done = subprocess.run([mslfuzz, "translate", module, "--translator", translator, *options.split()],
                                  capture_output=True)
            if done.returncode == 0:
                (seeds / f"{translator}-{index}").write_bytes(f"// {module.name}\n".encode() + done.stdout)


def seed_stored(mslfuzz: str, seeds: Path) -> None:
    out = seeds.with_name("campaign")
    subprocess.run([mslfuzz, "fuzz", "--translator", "reference:texture-sign", "--stop-on-first", "--seed", "1",
                    "--jobs", "1", "--time", "120", "--out", out], capture_output=True)
    subprocess.run([mslfuzz, "report", out, "--format", "known", "-o", seeds / "known"], check=True,
                   capture_output=True)
    shutil.copy(out / "statistics.json", seeds)
    shutil.copy(next(out.glob("findings/*/finding.json")), seeds)


def language_words(target: str) -> set[str]:
    """The words that the reader's front end knows, as its source spells them."""
    folder, pattern = {"read-msl": ("msl", r'"([^"%\\\s]{1,40})"'),
                       "read-module": ("spirv", r"\bSpv(?:StorageClass|Decoration|BuiltIn|Dim|(?=Op))(\w+)"),
                       "read-stored": ("", "")}[target]
    sources = (SOURCE / "oracles" / folder).glob("*.c") if folder else ()
    return {word for source in sources for word in re.findall(pattern, source.read_text())}


def cpu_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def fuzz(command: list[str], seconds: float, scratch: str) -> int:
    """libFuzzer's own limit goes by the clock, which says little on a busy machine."""
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": scratch, "READER_WORDS": f"{scratch}/words"}) as target:
        while seconds and target.poll() is None:
            if cpu_seconds(target.pid) >= seconds:
                target.send_signal(signal.SIGINT)
                return 0 if target.wait() == INTERRUPTED else 1
            time.sleep(1)
        return target.wait()


def main() -> int:
    mslfuzz, target, *flags = sys.argv[1:]
    seconds = float(flags.pop(0).partition("=")[2]) if flags and flags[0].startswith("--cpu=") else 0
    seeders = {"read-module": seed_module, "read-msl": seed_msl, "read-stored": seed_stored}
    with tempfile.TemporaryDirectory(prefix="mslfuzz-readers-") as scratch:
        seeds = Path(scratch) / "seeds"
        seeds.mkdir()
        if seconds and Path(target).name != "read-stored" and not GENERATED.exists():
            generate_modules(mslfuzz, Path(scratch) / "generating")
        seeders[Path(target).name](mslfuzz, seeds)
        assert any(seeds.iterdir())
        (Path(scratch) / "words").write_text("\n".join(sorted(language_words(Path(target).name))))
        return fuzz([target, "-timeout=30", "-rss_limit_mb=2048", "-max_len=16384", *flags, str(seeds)], seconds,
                    scratch)


if __name__ == "__main__":
    sys.exit(main())
