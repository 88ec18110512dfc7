"""A query's stages as they are timed, and their outcomes as one Result."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from camcue_ros.language.request import Request
from camcue_ros.language.schema import Posture, Style
from camcue_ros.navigation import Goal
from camcue_ros.query import Evidence, Query, Result, StageRecord
from camcue_ros.stages import Answer, Grounding, Situation


class StageClock:
    """Announces and times each stage."""

    def __init__(self, on_stage: Callable[[str], None] | None) -> None:
        self._on_stage = on_stage
        self.seconds: dict[str, float] = {}

    @contextmanager
    def __call__(self, name: str) -> Iterator[None]:
        if self._on_stage:
            self._on_stage(name)
        start = time.perf_counter()
        yield
        self.seconds[name] = time.perf_counter() - start


def make_result(
    query: Query, situation: Situation, answer: Answer, goal: Goal | None, clock: StageClock
) -> Result:
    request, grounding, imagination = situation.request, situation.grounding, situation.imagination
    as_given = dict(zip(request.query.options, query.options, strict=False))
    match = goal.match if goal else 1.0
    return Result(
        request.spoken,
        as_given.get(answer.text) or request.own_names.unmasked(answer.text),
        _overall_confidence(query, grounding, answer) * (match if _is_errand(request) else 1.0),
        grounding.camera_pose,
        imagination.view if imagination else None,
        goal.pose if goal else None,
        _evidence(situation, answer, goal, clock.seconds),
        match,
    )


def _is_errand(request: Request) -> bool:
    """Return whether the words only ask for a place to stand, unlike a seat, a body's view or a photo."""
    said = request.description
    if said is None or request.question is not None:
        return False
    return said.style is Style.SITUATION and said.posture in (None, Posture.STANDING) and said.body is None


def _overall_confidence(query: Query, grounding: Grounding, answer: Answer) -> float:
    """From a wrong pose, an answer is no better than a guess."""
    wrong = grounding.astray if answer.allows_for_pose else 1 - grounding.confidence
    guess = min(answer.confidence, 1 / len(query.options)) if query.options else 0.0
    return (1 - wrong) * answer.confidence + wrong * guess


def _evidence(situation: Situation, answer: Answer, goal: Goal | None, seconds: dict[str, float]) -> Evidence:
    request, scene, grounding = situation.request, situation.scene, situation.grounding
    imagination, unmasked = situation.imagination, request.own_names.unmasked
    depth = "measured depth" if all(view.measured for view in scene.views) else "estimated depth"
    methods = {
        "scene": depth if scene.views else "map file",
        "ground": grounding.method,
        "select": "coverage" if imagination else "none",
        "imagine": imagination.method if imagination else "none",
        "answer": answer.method,
    }
    details = {**request.details, **grounding.details, **(imagination.details if imagination else {})}
    details |= {**answer.details, **({"not_indexed": scene.not_indexed} if scene.not_indexed else {})}
    if goal:
        details["goal_moved"] = f"{goal.moved:.2f} m"
        details["goal_confidence"] = f"{grounding.confidence * goal.match:.2f}"
    landmarks = dict.fromkeys(landmark.summary() for landmark in (*grounding.landmarks, *answer.landmarks))
    return Evidence(
        pose_confidence=grounding.confidence,
        alternatives=grounding.alternatives,
        view_trust=imagination.trust if imagination else 0.0,
        understood=unmasked(grounding.understood),
        unused_words=tuple(map(unmasked, grounding.unused_words)),
        landmarks=tuple(landmarks),
        context_stamps_ns=tuple(v.keyframe.stamp_ns for v in imagination.context_views)
        if imagination
        else (),
        stages=tuple(StageRecord(name, methods[name], spent) for name, spent in seconds.items()),
        details={name: unmasked(text) for name, text in details.items()},
    )
