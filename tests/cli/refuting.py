"""Marks the tests that show wrong output refuted under an option, and holds them to that. See test_options.py."""

from collections.abc import Callable
from functools import wraps
from itertools import dropwhile
from typing import Any

from harness import CliTest, Word

Test = Callable[[Any], None]
OUTCOMES = {"equivalent": "proof", "bounded": "proof", "divergent": "finding", "ill-formed": "finding"}
CLAIMED: set[str] = set()  # the flags of all the tests that have been imported


def without(flag: str, words: tuple[Word, ...]) -> list[Word]:
    """Its values go with it."""
    kept = list(words)
    while flag in kept:
        at = kept.index(flag)
        kept[at:] = dropwhile(lambda word: not str(word).startswith("--"), kept[at + 1:])
    return kept


def refutes(*flags: str) -> Callable[[Test], Test]:
    """For each flag, the test must get a finding on some MSL with it, and a verdict that is another without it. So it
    fails if the flag is accepted and ignored."""
    CLAIMED.update(flags)

    def decorate(test: Test) -> Test:
        @wraps(test)
        def run(self: CliTest) -> None:
            unrefuted, unheeded, judge = set(flags), set(flags), self.json

            def watch(*words: Word, **settings: Any) -> dict[str, Any]:
                result = judge(*words, **settings)
                if words[0] != "check" or "--metal" not in words:
                    return result
                outcome = OUTCOMES.get(result["verdict"])
                if outcome == "finding":
                    unrefuted.difference_update(words)
                for flag in unheeded.intersection(words):
                    if OUTCOMES.get(judge(*without(flag, words), status=None)["verdict"]) != outcome:
                        unheeded.remove(flag)
                return result

            self.json = watch
            test(self)
            self.assertFalse(unrefuted, "no MSL was refuted under these flags")
            self.assertFalse(unheeded, "no verdict depended on these flags")

        return run

    return decorate
