from dataclasses import replace

import numpy as np
import pytest
from support.true_scene import furnished, mapped, scene_of

from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.perception.surface import surface
from camcue_ros.perception.surface.surface import Surface
from camcue_ros.views.view import View

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def views():
    """Two tours, between which the armchair moves."""
    room, _ = furnished()
    (armchair,) = room.named("armchair")
    places = room.grid()[room.drivable()]
    return scene_of(room, room.moved(armchair, places[armchair.gap(places).argmax()], 0.0), frames=16).views


def fused(views, earlier=None):
    steps = (earlier or Surface()).following(views)
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value


@pytest.mark.parametrize("measured", [True, False])
def test_it_is_the_same_however_its_views_came_and_went(views, measured):
    views, grown = [replace(view, measured=measured) for view in views], None
    for some in (views[:5], views[3:20], views[::2], views):
        grown = fused(some, grown)
    assert np.array_equal(grown.cloud().points, fused(views).cloud().points)


def test_a_new_view_costs_only_the_tiles_that_it_shows(views, monkeypatch):
    earlier, made, make = fused(views[:-1]), [], surface.make_tile
    monkeypatch.setattr(surface, "make_tile", lambda key, seen: made.append(key) or make(key, seen))
    whole = fused(views, earlier)
    assert set(made) == whole.keys_of[views[-1]] < set().union(*whole.keys_of.values())


def test_false_depth_in_mid_air_is_no_obstacle():
    _, scene = furnished()
    random, haunted = np.random.default_rng(0), []
    for view in scene.views:
        depth, (row, column) = view.depth.copy(), random.integers(10, 80, 2)
        depth[row : row + 4, column : column + 4] *= 0.4
        haunted.append(replace(view, depth=depth))
    clean, plan = (mapped(each).object_map.floor_plan for each in (scene.views, haunted))
    assert (plan.height > 0).sum() <= 1.02 * (clean.height > 0).sum()


def test_a_passer_by_goes_whole_though_only_their_top_was_looked_through():
    camera = Intrinsics.from_field_of_view(128, 96, np.radians(75))

    def view(stamp, has_person, sees_legs, has_box=False):
        depth = np.full((96, 128), 4.0, np.float32)
        if has_person:
            depth[10:80, 55:73] = 2.0
        if has_box:
            depth[60:80, 73:110] = 2.0
        if not sees_legs:
            depth[50:] = 0
        pose = camera_at((0.3, 1.5, 1.0), 0.0)
        image = np.zeros((96, 128, 3), np.uint8)
        return View(
            Keyframe(id=stamp, stamp_ns=stamp, image=image, intrinsics=camera, camera_pose=pose), depth
        )

    def person(*views):
        return (fused(views).cloud().points[:, 0] < 3).sum()

    assert person(view(0, True, True), view(1, False, False)) == 0
    assert person(view(0, False, False), view(1, True, True)) > 100  # it may have just been put there
    assert person(view(0, True, True, has_box=True), view(1, False, False)) > 50
