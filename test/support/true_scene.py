"""Scenes whose boxes come from the simulator, so that geometry is tested apart from the detector."""

from collections import defaultdict
from dataclasses import replace
from functools import cache
from itertools import count
from types import SimpleNamespace

import numpy as np

from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.object_map.kinds import classes_of
from camcue_ros.object_map.names import name_fit
from camcue_ros.perception.mapper import Mapper
from camcue_ros.perception.scheduler import run
from camcue_ros.perception.structure.levels import split_into_levels
from camcue_ros.sim.drive import camera_mount, tour
from camcue_ros.sim.render import render
from camcue_ros.sim.room import furnish
from camcue_ros.views.scene import Scene
from camcue_ros.views.view import View

CAMERA = Intrinsics.from_field_of_view(128, 96, np.radians(75))


class TrueBoxes:
    """In the recogniser's place."""

    verifier_texts, batch_size, is_loaded = None, 1, True
    detector_texts = defaultdict(lambda: np.zeros(1))  # noqa: RUF012

    def __init__(self):
        self.shown = {}

    def look(self, room, camera_pose):
        rendering = render(room, camera_pose, CAMERA)
        number = len(self.shown)
        keyframe = Keyframe(
            id=number,
            stamp_ns=number,
            image=rendering.image,
            depth=rendering.depth,
            intrinsics=CAMERA,
            camera_pose=camera_pose,
        )
        self.shown[keyframe.stamp_ns] = room, rendering.instances
        return View(keyframe, rendering.depth)

    def candidates(self, keyframe):
        boxes = self.found(keyframe)[0]
        return SimpleNamespace(boxes=boxes, logits=lambda texts: np.full((len(boxes), len(texts)), -9.0))

    def detect(self, keyframes):
        pass

    def load_some(self):
        return False

    def nearest_name(self, noun):
        return None

    def phrase_vectors(self, phrases):
        return {}

    def logits(self, keyframe, vocabulary, rows=slice(None)):
        names = self.found(keyframe)[1]
        is_right = [
            [name_fit(name, ours) == 1 and name_fit(ours, name) == 1 for ours in vocabulary.names]
            for name in names
        ]
        return np.where(np.reshape(is_right, (len(names), len(vocabulary.names))), 1.0, -9.0)[rows]

    def appearance(self, seen):
        return None

    @cache  # noqa: B019
    def found(self, keyframe):
        room, instances = self.shown[keyframe.stamp_ns]
        masks = {item: instances == index for index, item in enumerate(room.items) if classes_of(item.name)}
        pixels = {item: np.argwhere(mask)[:, ::-1] for item, mask in masks.items() if mask.sum() >= 20}
        boxes = np.reshape([[*where.min(0), *where.max(0) + 1] for where in pixels.values()], (-1, 4))
        return boxes / np.tile([CAMERA.width, CAMERA.height], 2), [item.name for item in pixels]


def scene_of(*rooms, frames=36, height=1.0):
    """What a robot knows after touring each state of a room in turn."""
    boxes = TrueBoxes()
    views = [boxes.look(room, base @ camera_mount(height)) for room in rooms for base in tour(room, frames)]
    return mapped(views, boxes)


def mapped(views, boxes=None):
    """Without `boxes`, only the structure."""
    mapper = Mapper(boxes or TrueBoxes())
    mapper.follow(views)
    list(run(mapper.stages(with_objects=boxes is not None)))
    object_map = replace(mapper.object_map((), count(1), {}), robot_camera_pose=views[-1].camera_pose)
    return Scene(object_map.with_objects(object_map.objects), CAMERA, tuple(split_into_levels(views)))


@cache
def furnished(seed=5, rooms=1):
    room = furnish(seed, rooms)
    return room, scene_of(room, frames=36 * rooms)
