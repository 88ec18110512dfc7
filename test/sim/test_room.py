from itertools import combinations

import numpy as np
import pytest

from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at, invert, transform
from camcue_ros.sim.drive import camera_mount, drive, tour
from camcue_ros.sim.render import NO_ITEM, render
from camcue_ros.sim.room import ROBOT_RADIUS, Room, furnish
from camcue_ros.sim.solids import Item, ball, box, cone
from camcue_ros.sim.surfaces import COLOURS, finish

CAMERA = Intrinsics.from_field_of_view(96, 72, np.radians(70))
PROMISED = ("sofa", "television", "armchair", "coffee table", "dining table", "bookshelf", "door", "window")


@pytest.fixture(scope="module")
def room():
    return furnish(5)


def looking_at(item, distance=1.5):
    position = item.centre + np.array([*(item.front * distance), 0.4])
    return camera_at(position, item.yaw + np.pi, -np.arctan2(0.4, distance))


def world_points(rendering, pose):
    return transform(pose, CAMERA.unproject(rendering.depth))


@pytest.mark.slow
def test_a_seed_gives_the_same_pixels_and_another_seed_does_not(room):
    def sofa_picture(place):
        return render(place, looking_at(place.named("sofa")[0]), CAMERA).image

    assert np.array_equal(sofa_picture(room), sofa_picture(furnish(5)))
    assert not np.array_equal(sofa_picture(room), sofa_picture(furnish(6)))


def test_rooms_lie_askew_and_off_the_ground(room):
    assert abs(room.floor_z) > 0.05
    assert abs(np.sin(2 * room.named("sofa")[0].yaw)) > 0.1


@pytest.mark.parametrize(
    ("solid", "height", "reach"),
    [
        (box((1, 1, 1), (0, 0, 0), finish("red")), 0.5, 0.5),
        (box((1, 1, 1), (0, 0, 0), finish("red"), rounding=0.5), 0.8, 0.4),
        (ball((1, 1, 1), (0, 0, 0), finish("red")), 0.8, 0.4),
        (cone(0.5, 0.1, 1, (0, 0, 0), finish("red")), 0.75, 0.2),
    ],
)
def test_each_shape_begins_where_geometry_says(room, solid, height, reach):
    alone = Room(np.eye(4), room.areas, (Item("shape", "red", [solid]),), ())
    rendering = render(alone, camera_at((-3, 0, height), 0), Intrinsics(41, 41, 40, 40, 20, 20))
    assert rendering.depth[20, 20] == pytest.approx(3 - reach, abs=1e-3)
    assert (rendering.depth[0, 0], rendering.instances[0, 0]) == (0, NO_ITEM)


def test_every_pixel_has_depth_and_lies_in_its_items_box(room):
    for base_pose in tour(room, 5):
        pose = base_pose @ camera_mount(1.0)
        rendering = render(room, pose, CAMERA)
        points = world_points(rendering, pose)
        assert rendering.depth.min() > 0
        assert points[..., 2].min() > room.floor_z - 1e-3
        for index in set(rendering.instances.ravel()) - {NO_ITEM}:
            item = room.items[index]
            local = (points[rendering.instances == index] - item.centre) @ item.pose[:3, :3]
            assert (np.abs(local) < item.size / 2 + 2e-3).all(), item.name


def test_walls_and_floor_look_the_same_from_two_places(room):
    first = looking_at(room.named("bookshelf")[0], distance=1.2)
    second = first.copy()
    second[:3, 3] += 0.15 * first[:3, 0]
    one, two = render(room, first, CAMERA), render(room, second, CAMERA)
    moved = transform(invert(second), world_points(one, first))
    shared = CAMERA.contains(moved) & (one.instances == NO_ITEM)
    columns, rows = np.round(CAMERA.project(moved[shared])).astype(int).T
    matched = np.abs(one.image[shared].astype(int) - two.image[rows, columns])
    unmatched = np.abs(one.image[shared].astype(int) - two.image[shared])
    assert np.median(matched) <= 2 < np.median(unmatched)


def test_a_sofa_has_the_colour_that_it_is_said_to_have(room):
    (sofa,) = room.named("sofa")
    rendering = render(room, looking_at(sofa), CAMERA)
    seen = np.median(rendering.image[rendering.instances == room.items.index(sofa)], axis=0)
    assert min(COLOURS, key=lambda name: np.linalg.norm(COLOURS[name] - seen / 0.85)) == sofa.colour


def test_a_moved_item_is_drawn_where_it_now_is(room):
    (armchair,) = room.named("armchair")
    index, pose = room.items.index(armchair), looking_at(armchair)
    moved = room.moved(armchair, armchair.centre[:2] + 0.3 * armchair.front, armchair.yaw)
    before, after = render(room, pose, CAMERA), render(moved, pose, CAMERA)
    assert (after.instances == index).sum() > 1.2 * (before.instances == index).sum()
    assert moved.items[index].centre[2] == pytest.approx(armchair.centre[2])


def test_frames_carry_their_mount_and_may_lack_depth(room):
    first, second = drive(room, CAMERA, height=0.25, count=2, depth=False)
    base_pose = second.camera_pose @ invert(second.mount)
    assert first.depth is None and first.stamp_ns < second.stamp_ns
    assert base_pose[2] == pytest.approx([0, 0, 1, room.floor_z])
    assert second.camera_pose[2, 3] == pytest.approx(room.floor_z + 0.25)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10, 14))
def test_layouts_are_plausible_and_tours_hit_nothing(seed):
    room = furnish(seed)
    assert [len(room.named(name)) for name in PROMISED] == [1] * len(PROMISED)
    assert room.named("sofa")[0].front @ room.named("television")[0].front == pytest.approx(-1)
    on_floor = [item for item in room.items if abs(item.corners()[:, 2].min() - room.floor_z) < 0.02]
    for first, second in combinations([item for item in on_floor if item.name != "rug"], 2):
        assert first.gap(second.centre[:2]) > 0, (first.name, second.name)
    places = np.array([pose[:2, 3] for pose in tour(room, 300)])
    assert room.clearance(places).min() > ROBOT_RADIUS


@pytest.mark.slow
def test_a_tour_of_a_flat_sees_everything_in_it():
    flat = furnish(9, rooms=3)
    poses = [base_pose @ camera_mount(1.0) for base_pose in tour(flat, 90)]
    seen = set().union(*(render(flat, pose, CAMERA.with_width(48)).instances.ravel() for pose in poses))
    assert seen == {NO_ITEM, *range(len(flat.items))}
    assert {flat.area_at(pose[:2, 3]).kind for pose in poses} == {"living room", "bedroom", "kitchen"}
    assert len(flat.named("doorway")) == len(flat.named("dining table")) == 2
    assert flat.clearance(np.array([pose[:2, 3] for pose in tour(flat, 600)])).min() > ROBOT_RADIUS
