"""Every set that `make score` knows, and the conditions under which each is run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.figures import Tally
from benchmarks.report import Conditions, Input
from benchmarks.scorers.boxes import score_boxes
from benchmarks.scorers.cases import score_cases
from benchmarks.scorers.objects import score_objects
from benchmarks.scorers.requests import score_requests
from benchmarks.scorers.search import score_search
from benchmarks.scorers.simulated import score_simulated
from benchmarks.scorers.sqa3d import score_at_true_pose, score_from_words
from benchmarks.scorers.views import score_far_views, score_near_views
from benchmarks.scorers.words import score_nr3d, score_vsi


@dataclass(frozen=True)
class Part:
    """One worker's job. `score` takes the product, and then the path of each of `needs`."""

    score: Callable[..., Tally]
    needs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Run:
    """A set under one choice of conditions. The cases of its parts are pooled."""

    conditions: Conditions
    parts: tuple[Part, ...]


def _runs(name: str, parts: Sequence[Part], *variants: tuple[Input, str]) -> list[Run]:
    return [Run(Conditions(name, given, precision), tuple(parts)) for given, precision in variants]


def _in_both_rooms(score: Callable[..., Tally]) -> list[Part]:
    return [Part(score, (room,)) for room in ("hololens_room", "icl_livingroom")]


_DEPTH = (Input.DEPTH, "float32"), (Input.DEPTH, "bfloat16")
_RGB = (Input.RGB, "float32"), (Input.RGB, "bfloat16")
_DEPTH_VIEWS, _RGB_VIEWS, _BOXES = (Input.DEPTH, ""), (Input.RGB, ""), (Input.BOXES, "")  # with no detector
_SIMULATED = [
    Part(partial(score_simulated, seed=101, kind="living room")),
    Part(partial(score_simulated, seed=102, kind="kitchen")),
]
_HOLOLENS_REQUESTS = Part(score_requests, ("hololens_room", "hololens_room/requests.jsonl"))

RUNS = (
    *_runs("cases", _in_both_rooms(score_cases), *_DEPTH, (Input.RGB, "float32")),
    *_runs("objects", _in_both_rooms(score_objects), *_DEPTH),
    *_runs("simulated", _SIMULATED, *_DEPTH),
    *_runs("requests/hololens", [_HOLOLENS_REQUESTS], *_DEPTH),
    *_runs("requests/kitchen", [Part(score_requests, ("kitchen", "kitchen.requests.jsonl"))], *_DEPTH),
    *_runs("map/arkit_kitchen", [Part(score_boxes, ("arkit_kitchen",))], *_DEPTH),
    *_runs("map/arkit_living", [Part(score_boxes, ("arkit_living",))], *_RGB),
    *_runs("views/cases", _in_both_rooms(score_near_views), _DEPTH_VIEWS),
    *_runs("views/hololens", [Part(score_far_views, ("hololens_room",))], _DEPTH_VIEWS, _RGB_VIEWS),
    *_runs("views/kitchen", [Part(score_far_views, ("kitchen",))], _DEPTH_VIEWS),
    *_runs("sqa3d/words", [Part(score_from_words, ("sqa3d",))], _BOXES),
    *_runs("sqa3d/true_pose", [Part(score_at_true_pose, ("sqa3d",))], _BOXES),
    *_runs("nr3d", [Part(score_nr3d, ("words",))], _BOXES),
    *_runs("vsi", [Part(score_vsi, ("words",))], _BOXES),
    *_runs("search", [Part(score_search, ("sqa3d",))], _BOXES),
)


def locate(name: str, folders: Sequence[Path]) -> Path | None:
    """The file or folder of that name in the first of `folders` that has one."""
    return next((folder / name for folder in folders if (folder / name).exists()), None)


def why_skipped(run: Run, folders: Sequence[Path], quick: bool) -> str:
    """Empty for a run that is to be scored."""
    needs = dict.fromkeys(name for part in run.parts for name in part.needs)
    if absent := [name for name in needs if locate(name, folders) is None]:
        return f"no data folder holds {' or '.join(absent)}"
    if quick and run.conditions.precision == "bfloat16":
        return "a quick run leaves out bfloat16, which most CPUs emulate slowly"
    if quick and run.conditions.input is Input.RGB:
        return "a quick run leaves out RGB only, since estimating depth takes minutes"
    return ""
