"""What each row is given for each example, and where its outcomes are kept."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from camcue_ros.errors import SettingError
from camcue_ros.offline.datasets.examples import Example, Shot
from camcue_ros.offline.evaluation.data import Data
from camcue_ros.offline.evaluation.outcomes import Ledger, Outcome
from camcue_ros.offline.evaluation.rows import CONTEXTS, METHODS, PIPELINE, Row
from camcue_ros.offline.evaluation.setups import Setups, digest
from camcue_ros.query import ImaginedView

_ONLY_ANSWER = ("base", "qa-only", "true-view")
_NEED_POSES = ("full", "true-view", "shuffled", "pipeline")


@dataclass(frozen=True, eq=False)
class Trial:
    example: Example  # with the words and the context views that the method is given
    digest: str
    ledger: Ledger

    @property
    def outcome(self) -> Outcome | None:
        return self.ledger.get(self.digest)

    def record(self, outcome: Outcome, view: ImaginedView | None = None) -> None:
        self.ledger.add(self.digest, self.example.id, outcome, view)


class Trials:
    def __init__(self, data: Data, setups: Setups, out: Path) -> None:
        self.data, self.setups, self._folder = data, setups, out / "outcomes"
        self._ledgers: dict[Row, Ledger] = {}
        self._digests: dict[Shot, str] = {}

    def rows(self, methods: Sequence[str] = (), contexts: Sequence[str] = ()) -> list[Row]:
        """Those asked for; by default, all that the data and the checkpoints allow. Raises SettingError."""
        for method in methods:
            if obstacle := self._obstacle(method):
                raise SettingError(f"The method {method} needs {obstacle}. Give that, or drop the method.")
        if "robot" in contexts and not self.data.posed:
            raise SettingError("The robot's context needs a curated folder, with tours. Drop --context.")
        contexts = contexts or (list(CONTEXTS) if self.data.posed else ["oracle"])
        chosen = [name for name in METHODS if (name in methods if methods else not self._obstacle(name))]
        rows = [Row(method, context) for context in CONTEXTS if context in contexts for method in chosen]
        rows = [row for row in rows if row.method != PIPELINE.method]
        return [*rows, PIPELINE] if "robot" in contexts or PIPELINE.method in methods else rows

    def finished_rows(self) -> list[Row]:
        """Those with an outcome for every example, from this run or an earlier one with the same setup."""
        begun = [row for row in self.rows() if any(self._folder.glob(f"{row.method}.{row.context}.*"))]
        return [row for row in begun if all(self._is_done(row, each) for each in self.data.examples)]

    def of(self, row: Row, example: Example) -> Trial | None:
        """None where the row has nothing to say of the example. The robot must have chosen its views."""
        if row == PIPELINE:
            return self.on_tour(example)
        if row.method in _ONLY_ANSWER and not example.question.strip():
            return None
        example = self.in_context(example, row.context)
        if row.method == "shuffled":
            example = replace(example, viewpoint=self.data.other_viewpoint(example))
            if not example.viewpoint:
                return None
        return self._trial(row, example, example.context)

    def on_tour(self, example: Example) -> Trial:
        """The pipeline's."""
        return self._trial(PIPELINE, example, self.data.tour(example.scene))

    def in_context(self, example: Example, context: str) -> Example:
        if context == "oracle":
            return example
        chosen, tour = self.on_tour(example).outcome, self.data.tour(example.scene)
        assert chosen and chosen.views
        return replace(example, context=tuple(tour[place] for place in chosen.views))

    def _trial(self, row: Row, example: Example, shots: Sequence[Shot]) -> Trial:
        words = example.viewpoint, example.question, example.options
        target = example.target and self._shot_digest(example.target)
        return Trial(example, digest(*map(self._shot_digest, shots), words, target), self._ledger(row))

    def _is_done(self, row: Row, example: Example) -> bool:
        if row.context == "robot" and not self.on_tour(example).outcome:
            return False
        trial = self.of(row, example)
        return trial is None or trial.outcome is not None

    def _obstacle(self, method: str) -> str:
        if method in _NEED_POSES and not self.data.posed:
            return "a curated folder, with poses"
        if method == "qa-only":
            return "" if self.setups.qa_only else "--qa-checkpoint"
        return "" if method in ("base", "pipeline") or self.setups.camcue else "--checkpoint"

    def _ledger(self, row: Row) -> Ledger:
        if row not in self._ledgers:
            key = self.setups.of(row.method).key
            self._ledgers[row] = Ledger(self._folder / f"{row.method}.{row.context}.{key}")
        return self._ledgers[row]

    def _shot_digest(self, shot: Shot) -> str:
        if shot not in self._digests:
            files = [shot, Shot(shot.depth)] if shot.depth else [shot]
            contents = [hashlib.sha256(file.content()).hexdigest() for file in files]
            camera = shot.camera and (shot.camera.intrinsics, shot.camera.camera_pose.round(6).tolist())
            self._digests[shot] = digest(contents, camera)
        return self._digests[shot]
