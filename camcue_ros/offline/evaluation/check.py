"""Whether the configured models work on this machine, tried in a simulated room whose truth is known."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from camcue_ros.config import Settings, override
from camcue_ros.errors import CamCueError
from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import angle_between, camera_at, distance_between
from camcue_ros.memory.memory import Memory
from camcue_ros.models.runtime import choose_device
from camcue_ros.offline.evaluation.metrics import psnr
from camcue_ros.pipeline import Pipeline
from camcue_ros.progress import Progress, silent
from camcue_ros.query import ImaginedView, Query, Result
from camcue_ros.sim.drive import drive
from camcue_ros.sim.render import render
from camcue_ros.sim.room import Room, furnish
from camcue_ros.sim.solids import Item
from camcue_ros.synthesis.imaginer import Imaginer

_CAMERA = Intrinsics.from_field_of_view(480, 360, math.radians(70))
_CAMERA_HEIGHT, _FRAMES = 1.2, 32
_COLOURS = ("red", "green", "blue", "yellow", "purple", "black")
_MIN_GAIN, _MIN_SEEN = 4.0, 0.5  # dB over one flat colour; the share of the view
_MAX_METRES, _MAX_DEGREES = 1.0, 30.0


@dataclass(frozen=True)
class Finding:
    name: str
    passed: bool
    figures: str  # or the error


def run_checks(settings: Settings, progress: Progress = silent) -> Iterator[Finding]:
    """One finding for each stage. A stage that fails does not stop the others."""
    synthesisers = _synthesisers(settings)
    room, memory = furnish(0), Memory(settings.memory)
    frames = list(progress(drive(room, _CAMERA, _CAMERA_HEIGHT, _FRAMES), "Simulating a room", _FRAMES))
    sofa, armchair, television = (room.named(name)[0] for name in ("sofa", "armchair", "television"))
    eyes = room.floor_z + settings.camera.standing_height
    viewpoint = "Standing in front of the television, facing the sofa."
    true_pose = _looking_at(sofa, television.centre[:2] + 0.7 * television.front, eyes)
    withheld = max(frames, key=lambda frame: _share(room, sofa, frame.camera_pose))
    memory.restore([frame for frame in frames if frame is not withheld])
    pipeline = Pipeline(_without_geometry(settings), memory)

    @cache
    def ask_in_words() -> Result:
        pipeline.index(progress)
        return pipeline.ask(Query(viewpoint, *_colour_question(sofa)))

    def ask_at_a_pose() -> Result:
        camera_pose = _looking_at(armchair, armchair.centre[:2] + 1.6 * armchair.front, eyes)
        return pipeline.ask(Query("", *_colour_question(armchair), camera_pose))

    def imagine(method: str) -> tuple[bool, str]:
        imaginer = Imaginer(override(settings, {"synthesis.method": method}))
        camera_pose = withheld.camera_pose
        scene = replace(pipeline.scene(), camera=_CAMERA)
        view = imaginer.imagine(scene, camera_pose, imaginer.select(scene, camera_pose)).view
        return judge_view(view, render(room, camera_pose, view.intrinsics).image)

    try:
        for method in synthesisers:
            yield _attempt(f"view by {method}", partial(imagine, method))
        yield _attempt("answer at a given pose", lambda: _judge_answer(ask_at_a_pose(), armchair))
        yield _attempt("pose from words", lambda: _judge_pose(ask_in_words(), true_pose))
        yield _attempt("answer from words", lambda: _judge_answer(ask_in_words(), sofa))
    finally:
        pipeline.close()


def judge_view(view: ImaginedView, truth: Array) -> tuple[bool, str]:
    """Plain walls give any picture a fair PSNR, so the view must beat the best flat colour."""
    seen = view.seen.mean()
    if seen < _MIN_SEEN:
        return False, f"only {seen:.0%} of it was seen (needs {_MIN_SEEN:.0%})"
    real = truth[view.seen]
    found, needed = psnr(view.image[view.seen], real), psnr(real.mean(0), real) + _MIN_GAIN
    return found >= needed, f"{found:.1f} dB (needs {needed:.1f}) on the {seen:.0%} that was seen"


def _judge_pose(result: Result, truth: Pose) -> tuple[bool, str]:
    metres = distance_between(result.camera_pose, truth)
    degrees = math.degrees(angle_between(result.camera_pose, truth))
    return metres < _MAX_METRES and degrees < _MAX_DEGREES, (
        f"{metres:.2f} m and {degrees:.0f} degrees off (needs under {_MAX_METRES:g} and {_MAX_DEGREES:g}), "
        f"by {_method(result, 'ground')}, confidence {result.evidence.pose_confidence:.2f}"
    )


def _judge_answer(result: Result, item: Item) -> tuple[bool, str]:
    return result.answer == item.colour, (
        f"the {item.name} is {result.answer} (truly {item.colour}), "
        f"by {_method(result, 'answer')}, confidence {result.confidence:.2f}"
    )


def _attempt(name: str, check: Callable[[], tuple[bool, str]]) -> Finding:
    try:
        return Finding(name, *check())
    except CamCueError as error:
        return Finding(name, False, str(error))


def _synthesisers(settings: Settings) -> list[str]:
    """Each by name, since `auto` would hide a broken LVSM behind reprojection."""
    on_gpu = choose_device(settings.device).type == "cuda"
    if settings.synthesis.method != "auto":
        return [settings.synthesis.method]
    return ["reprojection", "lvsm"] if on_gpu else ["reprojection"]


def _without_geometry(settings: Settings) -> Settings:
    """Geometry would answer in the model's place."""
    if settings.answering.method != "auto":
        return settings
    return override(settings, {"answering.method": "server" if settings.server.url else "vlm"})


def _colour_question(item: Item) -> tuple[str, tuple[str, ...]]:
    return f"What colour is the {item.name}?", tuple(sorted({*_COLOURS, str(item.colour)}))


def _looking_at(item: Item, place: Array, height: float) -> Pose:
    position = np.append(place, height)
    x, y, z = item.centre - position
    return camera_at(position, math.atan2(y, x), math.atan2(z, math.hypot(x, y)))


def _share(room: Room, item: Item, camera_pose: Pose) -> float:
    return float(
        (render(room, camera_pose, _CAMERA.with_width(48)).instances == room.items.index(item)).mean()
    )


def _method(result: Result, stage: str) -> str:
    return next(record.method for record in result.evidence.stages if record.name == stage)
