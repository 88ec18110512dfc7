"""Choosing questions so that no type crowds out the others, and no answer can be guessed."""

from collections import Counter

from camcue_ros.sim.questions import Question

_MOST_LEAD = 2  # by which an answer may have been right more often than every other option


class Balance:
    def __init__(self) -> None:
        self._types: Counter[str] = Counter()
        self._answers: Counter[tuple[str, str]] = Counter()

    def count(self, kind: str, answer: str) -> None:
        self._types[kind] += 1
        self._answers[kind, answer] += 1

    def choose(self, drafts: list[Question]) -> Question | None:
        """Of the rarest type, and with the rarest answer. It is counted."""
        fair = [draft for draft in drafts if self._lead(draft) < _MOST_LEAD]
        if not fair:
            return None
        best = min(fair, key=lambda draft: (self._types[draft.type], self._answers[draft.type, draft.answer]))
        self.count(best.type, best.answer)
        return best

    def _lead(self, question: Question) -> int:
        tallies = {option: self._answers[question.type, option] for option in question.options}
        return tallies.pop(question.answer) - max(tallies.values())
