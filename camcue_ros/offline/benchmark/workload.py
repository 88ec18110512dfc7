"""The one query that is timed: four 640 x 480 views of a simulated room, and fixed words."""

import math
from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Image
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at
from camcue_ros.memory.keyframe import PosedFrame
from camcue_ros.models.camcue.sample import Camera, Sample
from camcue_ros.sim.render import render
from camcue_ros.sim.room import furnish

CAMERA = Intrinsics.from_field_of_view(640, 480, math.radians(70))
_VIEWPOINT = (
    "The camera stands in the middle of the living room, about two metres in front of the sofa and with its "
    "back to the television. It is at the height of a seated person's eyes, and points straight at the "
    "middle of the sofa, tilted a little towards the floor, so that the wall behind the sofa fills the top "
    "of the picture and the coffee table is just in view at the bottom."
)
_QUESTION = "What is the largest piece of furniture that can be seen from there?"
_OPTIONS = ("A sofa", "A double bed", "A refrigerator", "A writing desk")


@dataclass(frozen=True, eq=False)
class Workload:
    frames: list[PosedFrame]
    sample: Sample
    target: Image  # from the viewpoint

    @property
    def images(self) -> list[Image]:
        return [frame.image for frame in self.frames]


def make_workload() -> Workload:
    room = furnish(0)
    sofa = room.named("sofa")[0]
    place = np.append(sofa.centre[:2] + 2 * sofa.front, room.floor_z + 1.2)
    yaw = math.atan2(-sofa.front[1], -sofa.front[0])
    target, *poses = (camera_at(place, yaw + turn, -0.3) for turn in (0, -0.6, -0.2, 0.2, 0.6))
    frames = [
        PosedFrame(stamp_ns=0, image=render(room, pose, CAMERA).image, intrinsics=CAMERA, camera_pose=pose)
        for pose in poses
    ]
    images, cameras = tuple(frame.image for frame in frames), tuple(Camera(CAMERA, pose) for pose in poses)
    sample = Sample(images, cameras, _VIEWPOINT, _QUESTION, _OPTIONS)
    return Workload(frames, sample, render(room, target, CAMERA).image)


def never_seen(image: Image, run: int) -> Image:
    """An imagined view is new in every query, so no cache may know it from an earlier run."""
    marked = image.copy()
    marked[0, 0] = tuple(run.to_bytes(3, "big"))
    return marked
