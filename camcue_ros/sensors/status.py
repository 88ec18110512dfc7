"""What is arriving, what is dropped, and why."""

from collections import Counter
from dataclasses import dataclass

_LINGER = 60  # images for which a passing fault is still reported, so that a poll every second sees it


@dataclass(frozen=True)
class IntakeStatus:
    counts: dict[str, int]  # "received", "kept", "skipped: <reason>", "dropped: <reason>" and so on
    problems: list[str]  # the present ones, each with its cause and remedy


class Ledger:
    """Counts, and the latest problem of each subject."""

    def __init__(self) -> None:
        self.counts = Counter({"received": 0, "kept": 0})
        self._problems: dict[object, tuple[str, int]] = {}

    def report(self, subject: object, problem: str) -> None:
        self._problems[subject] = (problem, self.counts["received"])

    def resolve(self, subject: object) -> None:
        self._problems.pop(subject, None)

    def problems(self) -> list[str]:
        now = self.counts["received"]
        return [problem for problem, then in self._problems.values() if now - then <= _LINGER]
