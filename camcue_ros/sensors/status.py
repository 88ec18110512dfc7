"""What is arriving, what is dropped, and why."""

import math
from collections import Counter
from dataclasses import dataclass, field

_LINGER = 60  # images for which a passing fault is still reported, so that a poll every second sees it


@dataclass(frozen=True)
class IntakeStatus:
    counts: dict[str, int]  # "received", "kept", "skipped: <reason>", "dropped: <reason>" and so on
    problems: list[str]  # the present ones, each with its cause and remedy
    earlier: list[str] = field(default_factory=list)  # the last of each kind that has since passed


class Ledger:
    """Counts, and the latest problem of each subject."""

    def __init__(self) -> None:
        self.counts = Counter({"received": 0, "kept": 0})
        self._problems: dict[object, tuple[str, float]] = {}

    def report(self, subject: object, problem: str) -> None:
        self._problems[subject] = (problem, self.counts["received"])

    def resolve(self, subject: object) -> None:
        if subject in self._problems:
            self._problems[subject] = (self._problems[subject][0], -math.inf)

    def status(self, standing: list[str]) -> IntakeStatus:
        since = self.counts["received"] - _LINGER
        present = standing + [problem for problem, then in self._problems.values() if then >= since]
        earlier = [problem for problem, _ in self._problems.values() if problem not in present]
        return IntakeStatus(dict(self.counts), list(dict.fromkeys(present)), earlier)
