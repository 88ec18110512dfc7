"""Worded viewpoints and questions about a simulated room, with their truth."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np
from numpy.random import Generator

from camcue_ros.config import CameraSettings
from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at, pitch_of
from camcue_ros.sim.drive import camera_mount
from camcue_ros.sim.naming import Names, pick
from camcue_ros.sim.outlook import Outlook
from camcue_ros.sim.questions import Examiner, Question
from camcue_ros.sim.room import Room
from camcue_ros.sim.viewpoints import Viewpoint, viewpoints

_QUESTIONS_PER_CASE = 3
_NEVER_FURNISHED = (
    "piano",
    "bathtub",
    "fireplace",
    "bicycle",
    "washing machine",
    "toilet",
    "aquarium",
    "guitar",
)
_SOMETIMES_FURNISHED = ("bed", "refrigerator", "stove", "sink", "microwave")
_ABSENT_FORMS = (
    "Standing next to the {absent}, facing {present}.",
    "I'm a metre in front of the {absent}, looking at it.",
    "Right by the {absent}, with {present} behind me.",
    "Halfway between the {absent} and {present}, facing the {absent}.",
)


@dataclass(frozen=True, eq=False)
class Case:
    style: str  # situated (a person's eyes), camera (mounted as the robot's is) or absent
    viewpoint: str
    camera_pose: Pose | None  # None where the words rest on something that is not there
    questions: tuple[Question, ...] = ()


def posed_cases(room: Room, intrinsics: Intrinsics, height: float, seed: int = 0) -> Iterator[Case]:
    """Cases that have a true pose. Where no person is implied, half describe a camera at `height`."""
    rng = np.random.default_rng(seed)
    names = Names(room, rng)
    for number, view in enumerate(viewpoints(room, names, rng)):
        as_camera = not view.needs_a_person and rng.random() < 0.5
        words, pose = _camera(room, view, height, rng) if as_camera else _person(room, view, rng)
        examiner = Examiner(Outlook(room, pose, intrinsics), names, rng)
        asked = filter(None, map(examiner.ask, np.roll(Examiner.TYPES, -number).tolist()))
        yield Case(
            "camera" if as_camera else "situated", words, pose, tuple(islice(asked, _QUESTIONS_PER_CASE))
        )


def absent_cases(room: Room, seed: int = 0) -> Iterator[Case]:
    rng = np.random.default_rng(seed)
    names = Names(room, rng)
    missing = [name for name in _NEVER_FURNISHED + _SOMETIMES_FURNISHED if not room.named(name)]
    for absent, form in zip(rng.permutation(missing), cycle(_ABSENT_FORMS)):
        present = names(pick(rng, names.items))
        yield Case("absent", form.format(absent=absent, present=present), None)


def _person(room: Room, view: Viewpoint, rng: Generator) -> tuple[str, Pose]:
    eyes = CameraSettings().seated_height if view.seat else CameraSettings().standing_height
    openings = ["", "I'm ", "I am ", "You are ", "Imagine you're "]
    if not view.needs_a_person:
        openings += ["Standing ", "I'm standing ", "Someone stands "]
    sentence = f"{pick(rng, openings)}{view.words}."
    return sentence[0].upper() + sentence[1:], camera_at((*view.position, room.floor_z + eyes), view.yaw)


def _camera(room: Room, view: Viewpoint, height: float, rng: Generator) -> tuple[str, Pose]:
    forms = (
        "The camera is {words}. It is {height:g} m above the floor.",
        "Put the camera {words}, at a height of {height:g} m.",
        "The viewpoint is {words}. The lens is {centimetres:g} cm off the ground.",
    )
    words = pick(rng, forms).format(words=view.words, height=height, centimetres=100 * height)
    return words, camera_at((*view.position, room.floor_z + height), view.yaw, pitch_of(camera_mount(height)))
