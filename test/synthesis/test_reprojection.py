from dataclasses import replace

import numpy as np
import pytest
from support.panels import BOARD, CAMERA, FLOOR, WALL, at, is_board, make_view, photograph, psnr, view_of

from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import make_pose
from camcue_ros.synthesis.reprojection import reproject
from camcue_ros.views.carving import carved

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

ROOM = [WALL, FLOOR, BOARD]


def around(panels, measured=True):
    return [view_of(panels, at(x=-0.3, y=y), measured=measured) for y in (-0.6, 0.1, 0.7)]


def test_a_view_from_its_own_pose_is_itself():
    view = view_of(ROOM, at())
    drawn = reproject([view], at(), CAMERA)
    assert drawn.seen.all()
    assert np.abs(drawn.image.astype(int) - view.image).max() <= 1


@pytest.mark.parametrize("width", [96, 400])
def test_a_new_view_has_the_true_colours_and_depth(width):
    camera, pose = CAMERA.with_width(width), at(y=-0.2, yaw=5)
    drawn = reproject(around(ROOM), pose, camera)
    image, depth = photograph(ROOM, pose, camera)
    assert drawn.seen.mean() > 0.98
    assert (np.abs(drawn.image.astype(int) - image).max(2) < 8).mean() > 0.96  # all but the outlines
    assert np.isclose(drawn.depth, depth, rtol=0.02).mean() > 0.96
    assert (drawn.image.dtype, drawn.depth.dtype, drawn.seen.dtype) == (np.uint8, np.float32, bool)


def test_a_magnified_surface_does_not_break_into_dots():
    pose = at(x=2.7, yaw=20)
    drawn = reproject([view_of([WALL], at())], pose, CAMERA)
    assert drawn.seen.all()
    assert psnr(drawn.image, photograph([WALL], pose)[0]) > 40


def test_a_low_robots_frames_serve_a_standing_person():
    views = [view_of([WALL, FLOOR], at(x=x, z=0.25)) for x in (-2, -1, 0, 1)]
    pose = at(z=1.6, pitch=-25)
    drawn = reproject(views, pose, CAMERA)
    assert drawn.seen.mean() > 0.95
    assert psnr(drawn.image, photograph([WALL, FLOOR], pose)[0]) > 28


def test_what_an_object_hid_is_unseen_and_not_a_copy_of_the_object():
    pose = at(y=0.9)
    drawn = reproject([view_of([WALL, BOARD], at())], pose, CAMERA)
    shadow = replace(BOARD, at=3.0, centre=(3, 0, 1), reach=0.5)
    hidden = (photograph([shadow], pose)[1] > 0) & (photograph([BOARD], pose)[1] == 0)
    assert hidden.sum() > 100
    assert not drawn.seen[hidden].any()
    assert not drawn.depth[hidden].any()
    assert is_board(drawn.image)[hidden].mean() < 0.4  # the blur borrows from both sides


def test_what_was_never_seen_is_a_smooth_blur():
    noise = np.random.default_rng(0).integers(0, 256, (72, 96, 3), np.uint8)
    drawn = reproject([make_view(noise, photograph([WALL], at())[1], at())], at(yaw=40), CAMERA)
    assert drawn.seen[20:50, -30:].all()
    assert not drawn.seen[:, :45].any()
    assert np.abs(np.diff(drawn.image[:, :45].astype(int), axis=1)).max() <= 3


def test_the_back_of_an_object_hides_the_room_but_was_not_seen():
    pose = at(x=2.6, yaw=180)
    back_wall = replace(WALL, at=-1.0)
    views = [view_of([WALL, BOARD], at()), view_of([back_wall], at(x=1.2, yaw=180))]
    seen = reproject(views, pose, CAMERA).seen
    assert not seen[26:46, 38:58].any()
    assert seen[30:42, 22:26].all()


def test_the_back_of_a_filled_hole_such_as_glass_hides_nothing():
    front = view_of([WALL, BOARD], at())
    unsensed = replace(
        front, keyframe=replace(front.keyframe, depth=np.where(front.depth < 2, 0, front.depth))
    )
    views = [unsensed, view_of([replace(WALL, at=-1.0)], at(x=1.2, yaw=180))]
    assert reproject(views, at(x=2.6, yaw=180), CAMERA).seen[26:46, 38:58].all()


def test_a_camera_just_inside_a_wall_sees_out():
    back_wall = replace(WALL, at=-1.0)
    views = [view_of([back_wall], at(x=1, yaw=180)), view_of([WALL], at(x=-1.5))]
    assert reproject(views, at(x=-1.2), CAMERA).seen.all()


@pytest.mark.parametrize("arrived", [False, True])
def test_the_newest_view_wins_where_something_moved(arrived):
    before, after = ([WALL], [WALL, BOARD]) if arrived else ([WALL, BOARD], [WALL])
    views = [*around(before), view_of(before, at()), view_of(after, at(x=-0.5, y=0.4))]
    expected = is_board(photograph(after, at())[0])
    assert (is_board(reproject(views, at(), CAMERA).image) != expected).mean() < 0.01


def test_a_false_surface_in_one_estimate_is_outvoted_though_newest():
    image, pose = photograph([WALL], at(y=0.4))[0], at(y=0.4)
    views = around([WALL], measured=False)
    views.append(make_view(image, photograph([WALL, BOARD], pose)[1], pose, measured=False))
    drawn = reproject(views, at(), CAMERA)
    assert np.allclose(drawn.depth, 3, rtol=0.05)


def test_frames_of_different_exposure_meet_without_a_seam():
    views = []
    for yaw, level in ((25, 80), (-25, 150)):
        image, depth = photograph([WALL], at(yaw=yaw))
        views.append(make_view(np.full_like(image, level), depth, at(yaw=yaw)))
    image = reproject(views, at(), CAMERA).image
    assert np.ptp(image) < 8
    assert 95 < image.mean() < 135


def test_cameras_of_different_sizes_are_blended():
    tall, large = Intrinsics.from_field_of_view(50, 90, 0.9), CAMERA.with_width(330)
    views = [view_of([WALL], at(y=0.3, yaw=15), tall), view_of([WALL], at(x=-0.4, yaw=-10), large)]
    drawn = reproject(views, at(), CAMERA)
    assert psnr(drawn.image, photograph([WALL], at())[0]) > 35


def test_a_distant_map_origin_changes_nothing():
    shift = make_pose(np.eye(3), (5e5, 4e6, 100))
    views = around(ROOM)
    moved = [make_view(view.image, view.depth, shift @ view.camera_pose) for view in views]
    assert psnr(reproject(moved, shift @ at(), CAMERA).image, reproject(views, at(), CAMERA).image) > 50


@pytest.mark.parametrize("pose", [at(yaw=180), at(x=9e7), at(x=-9e7), at(pitch=90)])
def test_nothing_in_view_is_plain_and_unseen(pose):
    drawn = reproject(around([WALL, BOARD]), pose, CAMERA)
    assert not drawn.seen.any()
    assert np.ptp(drawn.image) == 0


def with_scrap(pose):
    """The sensor has a hole, which was filled at the board's depth though only the wall is there."""
    (image, depth), guessed = photograph([WALL], pose), photograph([WALL, BOARD], pose)[1]
    view = make_view(image, guessed, pose)
    return replace(view, keyframe=replace(view.keyframe, depth=np.where(guessed < 2, 0, depth)))


def test_a_guess_does_not_float_before_a_measured_surface():
    views = [view_of([WALL], at(x=1.8, y=y)) for y in (-1, 0, 1)] + [with_scrap(at(x=-0.3, y=0.5))]
    drawn = reproject(views, at(x=0.3), CAMERA)
    assert np.allclose(drawn.depth[30:42, 36:60], 2.7, rtol=0.05)


def test_views_that_are_not_drawn_still_carve_a_false_guess_away():
    scrap = with_scrap(at(y=0.3))
    (kept,) = carved([scrap], [*around([WALL]), scrap])
    depth = kept.mesh(96).depth
    assert (scrap.depth < 2).sum() > 300 and ((depth > 0) & (depth < 2)).sum() < 10
    assert (depth > 0)[scrap.depth > 2].mean() > 0.99


@pytest.mark.parametrize("arrived", [False, True])
def test_a_passer_by_is_carved_away_and_a_new_thing_is_not(arrived):
    earlier, once, later = around([WALL]), view_of([WALL, BOARD], at()), [] if arrived else around([WALL])
    (kept,) = carved([once], [*earlier, once, *later])
    assert (kept.mesh(96).depth[once.depth < 2] > 0).mean() == pytest.approx(float(arrived), abs=0.03)


def test_an_error_of_pose_doubles_no_edge():
    camera, rng = CAMERA.with_width(320), np.random.default_rng(0)
    tiles = rng.integers(30, 220, (15, 20, 1), np.uint8).repeat(16, 0).repeat(16, 1).repeat(3, 2)
    views = [make_view(tiles, np.full((240, 320), 3, np.float32), at(yaw=yaw), camera) for yaw in (-0.5, 0.5)]
    drawn = reproject(views, at(), camera).image[20:-20, 20:-20, 0].astype(float)
    steepest = [np.percentile(np.abs(np.diff(each, axis=1)), 99) for each in (drawn, tiles[..., 0] * 1.0)]
    assert steepest[0] > 0.6 * steepest[1]
