"""Worlds whose z is not up, cameras on their sides, the robot's own body, and depth that was misread."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from camcue_ros.config import Settings
from camcue_ros.errors import NoFramesError
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import invert, make_pose, transform
from camcue_ros.memory.memory import Memory
from camcue_ros.memory.rolling import rolled
from camcue_ros.perception.depth.own_body import find_body
from camcue_ros.perception.diagnosis import diagnose
from camcue_ros.perception.upright import find_up
from camcue_ros.pipeline import Pipeline
from camcue_ros.query import Query
from camcue_ros.sensors.axes import OPTICAL_IN
from camcue_ros.sensors.depth import densified
from camcue_ros.sim.drive import drive
from camcue_ros.sim.room import furnish

CAMERA = Intrinsics.from_field_of_view(128, 96, math.radians(75))
TURNS = {"tilted": (0, 12, 0), "z down": (180, 0, 0), "y up": (-90, 0, 0), "askew": (70, -40, 25)}


@cache
def tour(seed=3):
    return tuple(drive(furnish(seed), CAMERA, 1.0, 24))


def remembered(frames):
    memory = Memory(Settings().memory)
    memory.restore(frames)
    return memory


def keyframes(change=lambda frame: frame, seed=3):
    return remembered(list(map(change, tour(seed)))).snapshot().keyframes


def world(name):
    return make_pose(Rotation.from_euler("xyz", TURNS[name], degrees=True).as_matrix(), (4, -2, 1))


@pytest.mark.parametrize("has_base", [True, False])
@pytest.mark.parametrize("name", TURNS)
def test_up_is_found_in_any_world(name, has_base):
    turn = world(name)
    up = find_up(
        keyframes(lambda f: replace(f, camera_pose=turn @ f.camera_pose, mount=f.mount if has_base else None))
    )
    assert up @ turn[:3, 2] > math.cos(math.radians(1.5))


@pytest.mark.parametrize("seed", [3, 4])
def test_clean_frames_draw_no_complaint_and_no_correction(seed):
    clean = keyframes(seed=seed)
    assert (diagnose(clean), find_body(clean), find_up(clean).tolist()) == ("", None, [0, 0, 1])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tilted", "y up"])
def test_a_turned_world_gives_the_same_goal_and_view_in_its_own_frame(name):
    def ask(turn):
        frames = [replace(frame, camera_pose=turn @ frame.camera_pose) for frame in tour()]
        return Pipeline(Settings(), remembered(frames)).ask(Query(camera_pose=frames[5].camera_pose))

    clean, turned = ask(np.eye(4)), ask(world(name))
    np.testing.assert_allclose(invert(world(name)) @ turned.camera_pose, clean.camera_pose, atol=1e-6)
    np.testing.assert_allclose(invert(world(name)) @ turned.nav_goal, clean.nav_goal, atol=0.12)
    assert np.abs(turned.view.image.astype(float) - clean.view.image).mean() < 1


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_turning_a_frame_leaves_every_point_where_it_was(turns):
    frame = replace(tour()[0], intrinsics=replace(CAMERA, cx=60.0, fy=90.0))
    turned = rolled(frame, turns)
    before, after = (transform(f.camera_pose, f.intrinsics.unproject(f.depth)) for f in (frame, turned))
    np.testing.assert_allclose(np.rot90(before, turns), after, atol=1e-4)


@pytest.mark.parametrize(
    ("change", "remedy"),
    [
        (lambda f: replace(f, depth=f.depth * 5), "about 0.2 times.*input.depth_scale"),
        (lambda f: replace(f, depth=f.depth / 2), "about 2 times.*input.depth_scale"),
        (
            lambda f: replace(f, depth=f.depth * np.linalg.norm(CAMERA.directions(), axis=-1)),
            "depth_is_range",
        ),
        (lambda f: replace(f, camera_pose=f.camera_pose @ invert(OPTICAL_IN["opengl"])), "to opengl"),
        (lambda f: replace(f, camera_pose=f.camera_pose @ invert(OPTICAL_IN["body"])), "to body"),
        (lambda f: replace(f, camera_pose=invert(f.camera_pose)), "world-to-camera"),
    ],
)
def test_misread_frames_get_their_remedy_and_no_answer(change, remedy):
    pipeline = Pipeline(Settings(), remembered(list(map(change, tour()))))
    with pytest.raises(NoFramesError, match=remedy):
        pipeline.ask(Query(camera_pose=tour()[0].camera_pose))


@pytest.mark.slow
def test_the_robots_own_body_leaves_nothing_in_the_room():
    body = np.zeros((96, 128), bool)
    body[-25:, 20:70] = True
    frames = [replace(frame, depth=np.where(body, np.float32(0.35), frame.depth)) for frame in tour()]
    clean, seen = (Pipeline(Settings(), remembered(each)).scene().object_map for each in (tour(), frames))
    for frame in frames:
        place = transform(frame.camera_pose, CAMERA.unproject(frame.depth)[-10, 45][None])[:, :2]
        heights = [known.floor_plan.height[known.floor_plan.cells(place)] for known in (clean, seen)]
        assert heights[1] <= heights[0] + 0.1


@pytest.mark.parametrize("rows", [3, 4])
def test_a_lidars_rings_are_joined_and_a_cameras_depth_is_left_alone(rows):
    depth = tour()[2].depth
    rings = np.zeros_like(depth)
    rings[20:80:rows] = depth[20:80:rows]
    filled = densified(rings, CAMERA)
    assert np.isclose(filled[20:76], depth[20:76], rtol=0.02).mean() > 0.9
    assert not filled[:20].any() and densified(depth, CAMERA) is depth


def test_a_refusal_ends_as_soon_as_the_poses_are_corrected():
    memory = remembered([replace(frame, camera_pose=invert(frame.camera_pose)) for frame in tour()])
    pipeline = Pipeline(Settings(), memory)
    with pytest.raises(NoFramesError, match="do not fit together"):
        pipeline.scene()
    memory.move({each.id: invert(each.camera_pose) for each in memory.snapshot().keyframes})
    assert len(pipeline.scene().views) == len(tour())
