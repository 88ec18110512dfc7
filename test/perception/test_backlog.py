from types import SimpleNamespace

from camcue_ros.geometry.poses import camera_at
from camcue_ros.perception.backlog import Backlog


def frame(number, x, yaw=0.0, seconds=0):
    return SimpleNamespace(id=number, camera_pose=camera_at([x, 0, 1], yaw), stamp_ns=seconds * 10**9)


DRIVE = [frame(step, 0.15 * step) for step in range(10)]


def taken(keyframes, done=()):
    return [keyframe.id for keyframe in Backlog(keyframes, done).take(100)]


def test_the_newest_comes_first_and_then_whatever_is_least_like_those_done():
    order = taken(DRIVE)
    assert order[:2] == [9, 0] and order[2] in (4, 5) and len(order) == 3


def test_work_already_done_stands_in_for_its_neighbours():
    assert taken(DRIVE, done={2, 7}) == []
    assert taken([]) == []


def test_another_heading_from_the_same_place_is_another_view():
    assert taken([*DRIVE, frame(10, 0.3, yaw=0.5)], done={2, 7}) == [10]


def test_a_place_is_looked_at_again_on_a_later_visit_but_after_new_ones():
    assert taken([*DRIVE, frame(10, 0.3, seconds=30)], done={2, 7}) == []
    assert taken([*DRIVE, frame(10, 5.0), frame(11, 0.3, seconds=3600)], done={2, 7}) == [10, 11]
