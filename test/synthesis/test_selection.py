from support.panels import BOARD, CAMERA, FLOOR, WALL, Panel, at, make_view, photograph, view_of

from camcue_ros.views.selection import select_views

ROOM = [WALL, FLOOR]


def test_the_view_from_the_pose_itself_comes_first():
    views = [view_of(ROOM, at(y=y)) for y in (-1, -0.4, 0, 0.5)]
    assert select_views(views, at(), CAMERA, 2)[0] is views[2]


def test_the_second_view_covers_what_the_first_missed():
    lefts = [view_of(ROOM, at(yaw=yaw)) for yaw in (28, 29, 30)]
    right = view_of(ROOM, at(yaw=-38))
    first, second = select_views([*lefts, right], at(), CAMERA, 2)
    assert first in lefts
    assert second is right


def test_a_near_view_beats_a_distant_one_along_the_same_line():
    far, near = view_of([WALL], at(x=-6)), view_of([WALL], at(x=-0.5))
    assert select_views([far, near], at(), CAMERA, 1) == [near]


def test_views_of_the_next_room_lose_to_one_of_the_wall_between():
    flat = [WALL, Panel(0, 7.0, (50, 200, 50))]
    beyond = [view_of(flat, at(x=3.1, y=y)) for y in (-0.2, 0, 0.2)]
    here = view_of(flat, at(x=0, y=1.5, yaw=-25))
    assert select_views([*beyond, here], at(x=2.3), CAMERA, 1) == [here]


def test_the_view_that_shows_an_object_has_gone_is_chosen():
    stale = [view_of([WALL, BOARD], at(y=y)) for y in (-0.1, 0, 0.1, -0.9, 0.9)]
    fresh = view_of([WALL], at(x=0.5, y=1.2, yaw=-50))
    assert fresh in select_views([*stale, fresh], at(), CAMERA, 3)


def test_with_nothing_in_view_the_nearest_poses_come_first():
    views = [view_of([WALL], at(yaw=yaw)) for yaw in (0, 40, 20)]
    assert select_views(views, at(yaw=170), CAMERA, 5) == [views[1], views[2], views[0]]


def test_views_without_depth_are_chosen_by_where_they_look():
    poses = [at(yaw=yaw) for yaw in (180, 10, 90)]
    views = [make_view(*photograph([], pose), pose) for pose in poses]
    assert select_views(views, at(), CAMERA, 1) == [views[1]]


def test_no_views_give_none():
    assert select_views([], at(), CAMERA, 4) == []
