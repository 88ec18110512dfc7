"""Scenes whose boxes come from the simulator, so that geometry is tested apart from the detector."""

from dataclasses import replace
from functools import cache
from itertools import count

import numpy as np

from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.perception.mapper import Mapper
from camcue_ros.sim.drive import camera_mount, tour
from camcue_ros.sim.render import render
from camcue_ros.sim.room import furnish
from camcue_ros.views.scene import Scene
from camcue_ros.views.view import View

CAMERA = Intrinsics.from_field_of_view(128, 96, np.radians(75))


class TrueBoxes:
    can_verify = False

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

    def has_encoded(self, keyframe):
        return True

    def phrase_vectors(self, phrases):
        return {}

    def common_nouns(self, keyframe, min_logit):
        return {item.name for item in self.shown[keyframe.stamp_ns][0].items}

    def detect(self, keyframe, noun):
        room, instances = self.shown[keyframe.stamp_ns]
        masks = [instances == index for index, item in enumerate(room.items) if item.name == noun]
        pixels = [np.argwhere(mask)[:, ::-1] for mask in masks if mask.sum() >= 20]
        boxes = np.reshape([[*where.min(0), *where.max(0) + 1] for where in pixels], (-1, 4))
        return boxes / np.tile([CAMERA.width, CAMERA.height], 2), np.full(len(boxes), 0.7)


def scene_of(*rooms, frames=36, height=1.0):
    """What a robot knows after touring each state of a room in turn."""
    boxes = TrueBoxes()
    views = [boxes.look(room, base @ camera_mount(height)) for room in rooms for base in tour(room, frames)]
    return mapped(views, boxes)


def mapped(views, boxes=None):
    """Without `boxes`, only the structure."""
    mapper = Mapper(boxes)
    mapper.follow(views)
    if boxes:
        mapper.begin_search()
        for noun in mapper.unsearched([]):
            mapper.look_for(noun)
    object_map = replace(mapper.object_map((), count(1)), robot_camera_pose=views[-1].camera_pose)
    return Scene(object_map.with_objects(object_map.objects), CAMERA, mapper.views_by_level)


@cache
def furnished(seed=5, rooms=1):
    room = furnish(seed, rooms)
    return room, scene_of(room, frames=36 * rooms)
