"""A room of plain boxes, with no detector, and a way to ask the geometric answerer about it."""

import numpy as np

from camcue_ros.answering.geometric import GeometricAnswerer
from camcue_ros.config import Settings
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at, invert, transform
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.query import ImaginedView, Query
from camcue_ros.scene.landmark import Landmark, Referent, Sighting
from camcue_ros.stages import Grounding, Imagination, QueryContext
from camcue_ros.views.view import View

CAMERA = Intrinsics.from_field_of_view(160, 120, np.radians(70))


def box_surface(centre, size, spacing=0.05):
    axes = [np.linspace(-side / 2, side / 2, max(2, round(side / spacing) + 1)) for side in size]
    points = np.stack(np.meshgrid(*axes), -1).reshape(-1, 3)
    return points[np.isclose(np.abs(points), np.divide(size, 2)).any(1)] + centre


def box(name, centre, size=(0.4, 0.4, 0.4), confidence=0.97, colour=None):
    """`size` is along x, y and z. With a `colour`, it has a sighting that shows it so against white."""
    points = box_surface(centre, size)
    sightings = () if colour is None else (_sighting(points, colour),)
    extent = np.array([max(size[:2]), min(size[:2]), size[2]])
    yaw = 0.0 if size[0] >= size[1] else np.pi / 2
    return Landmark(name, confidence, np.array(centre, float), extent, yaw, np.zeros(2), points, sightings)


def _sighting(points, colour):
    pose = camera_at(points.mean(0) - (2, 0, 0), yaw=0)
    pixels = CAMERA.project(transform(invert(pose), points))
    (left, top), (right, bottom) = np.floor(pixels.min(0)).astype(int), np.ceil(pixels.max(0)).astype(int)
    image = np.full((CAMERA.height, CAMERA.width, 3), 220, np.uint8)
    image[top : bottom + 1, left : right + 1] = colour
    keyframe = Keyframe(id=0, stamp_ns=0, image=image, intrinsics=CAMERA, camera_pose=pose)
    fractions = np.array([left, top, right, bottom]) / np.tile([CAMERA.width, CAMERA.height], 2)
    return Sighting(View(keyframe, np.ones(image.shape[:2], np.float32)), fractions, 0.5, points)


class StagedScene:
    """The part of Scene that answering reads."""

    def __init__(self, *landmarks):
        self._landmarks = landmarks

    def cloud(self):
        points = np.concatenate([landmark.points for landmark in self._landmarks])
        return points, np.zeros(points.shape, np.uint8)

    def resolve(self, thing):
        return [Referent(item, item.confidence) for item in self._landmarks if item.name == thing.noun]

    def inventory(self):
        return [item for item in self._landmarks if item.confidence > 0.7 and item.name != "wall"]


def ask(scene, question, options=(), *, pose=None, grounding=None, depth=None, seen=True):
    """The answer and the context. By default the camera is over the origin, facing +x."""
    if grounding is None:
        pose = camera_at((0, 0, 1.2), yaw=0) if pose is None else pose
        grounding = Grounding(pose, 1.0, "given")
    context = QueryContext(Query("somewhere", question, tuple(options), pose), scene, CAMERA)
    shape = (CAMERA.height, CAMERA.width)
    image = np.zeros((*shape, 3), np.uint8)
    view = ImaginedView(image, CAMERA, grounding.camera_pose, np.full(shape, seen), depth)
    answer = GeometricAnswerer(Settings()).answer(context, grounding, Imagination(view, 1.0, "staged", ()))
    return answer, context
