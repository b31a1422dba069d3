"""Run a reader's fuzz target on fresh seeds: run.py MSLFUZZ TARGET [LIBFUZZER FLAGS AND CORPUS FOLDERS]

An input that breaks the reader is left in the current folder.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
MODULES = sorted((SOURCE / "corpus" / "seeds").glob("*.spvasm"))


def seed_module(mslfuzz: str, seeds: Path) -> None:
    for module in MODULES:
        shutil.copy(module, seeds)
        subprocess.run(["spirv-as", "--target-env", "vulkan1.1", module, "-o", seeds / module.stem], check=True)


def seed_msl(mslfuzz: str, seeds: Path) -> None:
    for module in MODULES:
        for translator in ("reference", "spirv-cross"):
            for index, options in enumerate((["--msl-version", "2.3"], ["--preset", "moltenvk"])):
                done = subprocess.run([mslfuzz, "translate", module, "--translator", translator, *options],
                                      capture_output=True)
                if done.returncode == 0:
                    (seeds / f"{module.stem}-{translator}-{index}").write_bytes(
                        f"// {module.name}\n".encode() + done.stdout)


def seed_stored(mslfuzz: str, seeds: Path) -> None:
    out = seeds.with_name("campaign")
    subprocess.run([mslfuzz, "fuzz", "--translator", "reference:texture-sign", "--stop-on-first", "--seed", "1",
                    "--jobs", "1", "--time", "120", "--out", out], capture_output=True)
    subprocess.run([mslfuzz, "report", out, "--format", "known", "-o", seeds / "known"], check=True,
                   capture_output=True)
    shutil.copy(out / "statistics.json", seeds)
    shutil.copy(next(out.glob("findings/*/finding.json")), seeds)


def main() -> int:
    mslfuzz, target, *flags = sys.argv[1:]
    seeders = {"read-module": seed_module, "read-msl": seed_msl, "read-stored": seed_stored}
    with tempfile.TemporaryDirectory(prefix="mslfuzz-readers-") as scratch:
        seeds = Path(scratch) / "seeds"
        seeds.mkdir()
        seeders[Path(target).name](mslfuzz, seeds)
        assert any(seeds.iterdir())
        return subprocess.run([target, "-timeout=30", "-rss_limit_mb=2048", *flags, seeds]).returncode


if __name__ == "__main__":
    sys.exit(main())
