from dataclasses import replace

import numpy as np
import pytest
from support.true_scene import furnished, mapped, scene_of

from camcue_ros.geometry.poses import make_pose
from camcue_ros.sim.room import furnish
from camcue_ros.views.view import View

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("height", [0.25, 1.5])
def test_the_floor_is_found_wherever_it_is(height):
    room = furnish(6)
    assert abs(room.floor_z) > 0.1
    assert scene_of(room, frames=12, height=height).object_map.floor_plan.floor_z == pytest.approx(
        room.floor_z, abs=0.03
    )


def test_free_floor_is_free_and_covers_most_of_the_open_floor():
    room, scene = furnished()
    plan = scene.object_map.floor_plan
    clearance = room.clearance(plan.centres())
    assert (clearance[plan.free] > 0).mean() > 0.9  # the rest is under table tops
    assert plan.free[clearance > 0.3].mean() > 0.8


def test_the_four_walls_face_into_the_room():
    room, scene = furnished()
    (area,) = room.areas
    centre = room.pose[:2, :2] @ area.centre + room.pose[:2, 3]
    walls = scene.object_map.floor_plan.walls[:4]
    gaps = sorted((centre - wall.centre) @ wall.normal for wall in walls)
    assert gaps == pytest.approx(sorted(np.repeat(area.size / 2, 2)), abs=0.12)
    (found,) = scene.object_map.find("room")
    assert found.centre[:2] == pytest.approx(centre, abs=0.3)
    assert found.size[:2] == pytest.approx(area.size, abs=0.6)


def test_a_flats_doorways_are_open_and_found():
    flat, scene = furnished(seed=7, rooms=3)
    plan, found = (
        scene.object_map.floor_plan,
        [gap for gap in scene.object_map.find("doorway") if not gap.sightings],
    )
    for doorway in flat.named("doorway"):
        assert not plan.wall[plan.cells(doorway.centre[:2])]
        assert min(gap.distance(doorway.centre[:2]) for gap in found) < 0.25


def test_a_flat_divides_into_its_rooms():
    flat, scene = furnished(seed=7, rooms=3)
    assert {flat.area_at(found.centre).kind for found in scene.object_map.find("room")} == {
        a.kind for a in flat.areas
    }


def shifted(views, offset):
    motion = make_pose(np.eye(3), offset)
    return [View(replace(view.keyframe, camera_pose=motion @ view.camera_pose), view.depth) for view in views]


def test_a_room_far_from_the_origin_has_the_same_plan():
    _, scene = furnished()
    plan = mapped(shifted(scene.views, (4e5, 5e6, 0))).object_map.floor_plan
    assert plan.free.sum() == pytest.approx(scene.object_map.floor_plan.free.sum(), rel=0.02)


def test_one_views_wrong_estimate_puts_no_obstacle_on_open_floor():
    room, scene = furnished()
    views = [View(replace(view.keyframe, depth=None), view.depth, measured=False) for view in scene.views]
    views[-1] = replace(views[-1], depth=views[-1].depth / 2)
    plan = mapped(views).object_map.floor_plan
    assert (plan.height[room.clearance(plan.centres()) > 0.2] > 0).mean() < 0.01


def test_one_wild_pose_leaves_the_plan_alone():
    _, scene = furnished()
    views = [*scene.views, *shifted(scene.views[:1], (3000, 0, 0))]
    assert np.array_equal(mapped(views).object_map.floor_plan.free, scene.object_map.floor_plan.free)
