"""Tests that prove right MSL, and then judge it with one change at a time."""

from harness import CliTest

REFUTED = ("divergent",)
UNPROVED = ("divergent", "unknown")


class Pairs(CliTest):
    def prove(self, source: str | bytes, *options: str, msl: str = "", name: str = "a.comp",
              verdict: str = "equivalent") -> None:
        """With no `msl`, that of SPIRV-Cross. It is what `change` starts from."""
        self.words = (self.write(name, source), "--msl-version", "3.0", *options)
        self.msl = msl or self.mslfuzz("translate", *self.words).stdout
        self.judge(self.msl, (verdict,))

    def judge(self, msl: str, verdicts: tuple[str, ...]) -> None:
        result = self.json("check", *self.words, "--metal", self.write("a.metal", msl), status=None)
        self.assertIn(result["verdict"], verdicts, f"{result}\n{msl}")

    def change(self, old: str, new: str, verdicts: tuple[str, ...] = REFUTED) -> None:
        self.assertIn(old, self.msl)
        self.judge(self.msl.replace(old, new), verdicts)

    def leave_out(self, verdicts: tuple[str, ...] = REFUTED) -> None:
        """Judges the MSL that SPIRV-Cross makes without the options."""
        self.judge(self.mslfuzz("translate", *self.words[:3]).stdout, verdicts)
