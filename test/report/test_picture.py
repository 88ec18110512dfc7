from dataclasses import replace

import numpy as np
import pytest
from support.true_scene import mapped

from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.query import Alternative, Evidence, ImaginedView, LandmarkUsed, Query, Result
from camcue_ros.report import style
from camcue_ros.report.picture import draw_result
from camcue_ros.report.plan import draw_plan
from camcue_ros.sim.drive import drive
from camcue_ros.sim.room import furnish
from camcue_ros.views.view import View

CAMERA = Intrinsics.from_field_of_view(96, 72, np.radians(70))
MAGENTA = (255, 0, 255)
pytestmark = pytest.mark.slow  # building the scene takes over a second


@pytest.fixture(scope="module")
def scene():
    frames = drive(furnish(5), CAMERA, 1.0, 10)
    views = [View(Keyframe(id=number, **vars(frame)), frame.depth) for number, frame in enumerate(frames)]
    return mapped(views)


@pytest.fixture
def result(scene):
    plan = scene.object_map.floor_plan
    pose = camera_at((*plan.centres()[plan.inside].mean(0), 1), 0.7)
    view = ImaginedView(np.full((72, 96, 3), MAGENTA, np.uint8), CAMERA, pose, np.ones((72, 96), bool))
    evidence = Evidence(0.4, (), 0.9, "on the sofa", ("um",), (), (scene.views[0].keyframe.stamp_ns,), ())
    return Result(Query("on the sofa", "Which?", ("A", "B")), "A", 0.4, pose, view, None, evidence)


def where(image, colour):
    """(n, 2) pixels, with y up as on a map."""
    return np.argwhere((image == colour).all(-1))[:, ::-1] * (1, -1)


def test_the_plan_is_not_mirrored(scene, result):
    """A goal ahead and a landmark on the left, equally far, are drawn so."""
    place, (right, _, forward) = result.camera_pose[:3, 3], result.camera_pose[:3, :3].T
    goal = np.eye(4)
    goal[:3, 3] = place + 1.5 * forward
    landmark = LandmarkUsed("", 1.0, tuple(place - 1.5 * right), (0.5, 0.5, 0.5), 0.0)
    result = replace(result, nav_goal=goal, evidence=replace(result.evidence, landmarks=(landmark,)))
    plan = draw_plan(result, scene, [], (900, 900))
    origin = np.median(where(plan, style.POSE), axis=0)
    ahead, left = (complex(*where(plan, colour).mean(0) - origin) for colour in (style.GOAL, style.LANDMARK))
    assert left / ahead == pytest.approx(1j, abs=0.2)


def test_only_pixels_that_were_never_seen_are_marked(scene, result):
    whole = where(draw_result(result, scene), MAGENTA)
    result.view.seen[:, 48:] = False
    half = where(draw_result(result, scene), MAGENTA)
    assert len(half) == pytest.approx(len(whole) / 2, rel=0.02)
    assert half[:, 0].max() == pytest.approx(whole[:, 0].mean(), abs=2)


@pytest.mark.parametrize("text", ["W" * 2000, "long words " * 180, "Küche 厨房 مطبخ 🛋 \x00\n\t\ud800 {x} %s"])
def test_any_text_stays_inside_the_margins(scene, result, text):
    landmark = LandmarkUsed(text, 1.0, tuple(result.camera_pose[:3, 3]), (0, 0, 0), 0.0)
    evidence = replace(result.evidence, understood=text, unused_words=(text,), landmarks=(landmark,))
    picture = draw_result(replace(result, query=Query(text, text), answer=text, evidence=evidence), scene)
    assert picture.shape[0] < 1100
    assert (picture[:, :24] == 255).all() and (picture[:, -24:] == 255).all()


def test_a_pose_far_outside_the_room_is_still_drawn(scene, result):
    others = (Alternative(result.camera_pose, 0.1),)
    far = camera_at((9e7, -9e7, 0), 0)
    result = replace(result, camera_pose=far, evidence=replace(result.evidence, alternatives=others))
    assert len(where(draw_plan(result, scene, scene.views[:2], (400, 400)), style.POSE)) > 100


def test_wrapping_keeps_words_whole_and_says_when_it_cuts():
    face = style.font(16)
    width = face.getlength("one two three")
    assert style.wrap("one two three\nfour", face, width, 2) == ["one two three", "four"]
    (line,) = style.wrap("one two three four", face, width)
    assert line.startswith("one two") and line.endswith("...") and face.getlength(line) <= width + 1
