"""A room of plain boxes, with no detector, and a way to ask the geometric answerer about it."""

from dataclasses import replace

import numpy as np

from camcue_ros.answering import answerability
from camcue_ros.answering.geometric import GeometricAnswerer
from camcue_ros.config import Settings, override
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at, invert, transform
from camcue_ros.language.question.reader import QuestionReader
from camcue_ros.language.request import read_request
from camcue_ros.language.viewpoint.rules import RuleParser
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.object_map.floor_plan import FloorPlan
from camcue_ros.object_map.map import Level, ObjectMap
from camcue_ros.object_map.objects import Kind, MapObject, Sighting
from camcue_ros.object_map.support import with_supports
from camcue_ros.perception.objects.colour import colours_of, pixels_at, pixels_in
from camcue_ros.query import ImaginedView, Query
from camcue_ros.stages import Grounding, Imagination, Situation
from camcue_ros.views.scene import Scene
from camcue_ros.views.view import View

CAMERA = Intrinsics.from_field_of_view(160, 120, np.radians(70))
_VIEWS = {}  # that show the coloured boxes, by frame


def box_surface(centre, size, spacing=0.05):
    axes = [np.linspace(-side / 2, side / 2, max(2, round(side / spacing) + 1)) for side in size]
    points = np.stack(np.meshgrid(*axes), -1).reshape(-1, 3)
    return points[np.isclose(np.abs(points), np.divide(size, 2)).any(1)] + centre


def box(name, centre, size=(0.4, 0.4, 0.4), confidence=0.97, colour=None):
    """`size` is along x, y and z. With a `colour`, it has a sighting that shows it so against white."""
    points = box_surface(centre, size)
    extent = np.array([max(size[:2]), min(size[:2]), size[2]])
    yaw = 0.0 if size[0] >= size[1] else np.pi / 2
    kind = Kind.WALL if name == "wall" else Kind.THING
    item = MapObject(
        name, confidence, np.array(centre, float), extent, yaw, np.zeros(2), kind, seen_points=points
    )
    if colour is None:
        return item
    view, fractions, where = _sighting(points, colour)
    _VIEWS[view.frame_key] = view
    rgb, colours = colours_of([pixels_at(pixels_in(view, fractions), fractions, where)], [0.5])
    return replace(item, rgb=rgb, colours=colours, sightings=(Sighting(view.frame_key, fractions, 0.5),))


def _sighting(points, colour):
    pose = camera_at(points.mean(0) - (2, 0, 0), yaw=0)
    pixels = CAMERA.project(transform(invert(pose), points))
    (left, top), (right, bottom) = np.floor(pixels.min(0)).astype(int), np.ceil(pixels.max(0)).astype(int)
    image = np.full((CAMERA.height, CAMERA.width, 3), 220, np.uint8)
    image[0, :8] = (200, 60, 60)  # a picture with no colour in it is taken for a greyscale camera's
    image[top : bottom + 1, left : right + 1] = colour
    keyframe = Keyframe(id=0, stamp_ns=len(_VIEWS), image=image, intrinsics=CAMERA, camera_pose=pose)
    fractions = np.array([left, top, right, bottom]) / np.tile([CAMERA.width, CAMERA.height], 2)
    return View(keyframe, np.ones(image.shape[:2], np.float32)), fractions, (pixels / image.shape[1::-1]).T


def staged(*objects):
    numbered = tuple(replace(item, id=number) for number, item in enumerate(objects, start=1))
    numbered = with_supports(numbered)
    views = [_VIEWS[seen.frame] for item in objects for seen in item.sightings if seen.frame in _VIEWS]
    plan = FloorPlan.blank(np.array([[-8, -8], [8, 8]]), 0.0)
    return Scene(ObjectMap(numbered, (Level(plan),), frozenset()), CAMERA, (tuple(views),))


def ask(scene, question, options=(), *, pose=None, grounding=None, depth=None, seen=True):
    """The answer or the deferral. By default the camera is over the origin, facing +x."""
    if grounding is None:
        pose = camera_at((0, 0, 1.2), yaw=0) if pose is None else pose
        grounding = Grounding(pose, 1.0, "given")
    request = read_request(
        Query("" if pose is not None else "somewhere", question, tuple(options), pose),
        RuleParser(),
        QuestionReader(),
    )
    shape = (CAMERA.height, CAMERA.width)
    image = np.zeros((*shape, 3), np.uint8)
    view = ImaginedView(image, CAMERA, grounding.camera_pose, np.full(shape, seen), depth)
    situation = Situation(request, scene, scene.object_map, grounding, Imagination(view, 1.0, "staged", ()))
    return GeometricAnswerer(Settings()).answer(situation)


def outcome(scene, question, *options, pose=None, model=None):
    """The answer, or the refusal, once every rule is applied. By default the camera is the first view's."""
    pose = scene.views[0].camera_pose if pose is None else pose
    request = read_request(Query("", question, options, pose), RuleParser(), QuestionReader())
    with answerability.premises_checked(request, scene):
        situation = Situation(request, scene, scene.object_map, Grounding(pose, 1.0, "given"), None)
    geometry = GeometricAnswerer(override(Settings(), {"answering.method": "geometry"}))
    return answerability.answer(situation, [geometry, model] if model else [geometry])
