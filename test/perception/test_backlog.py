from types import SimpleNamespace

from camcue_ros.geometry.poses import camera_at
from camcue_ros.perception.backlog import Backlog, worth_detecting


def frame(number, x, yaw=0.0, seconds=0):
    return SimpleNamespace(id=number, camera_pose=camera_at([x, 0, 1], yaw), stamp_ns=seconds * 10**9)


DRIVE = [frame(step, 0.15 * step) for step in range(10)]


def ids(keyframes):
    return [keyframe.id for keyframe in keyframes]


def test_a_keyframe_stands_in_for_the_later_ones_near_it():
    assert ids(worth_detecting(DRIVE)) == [0, 3, 6, 9]
    assert worth_detecting([]) == []


def test_later_keyframes_change_no_choice():
    chosen = worth_detecting(DRIVE)
    for count in range(len(DRIVE)):
        assert worth_detecting(DRIVE[:count]) == [each for each in chosen if each.id < count]


def test_another_heading_or_a_later_visit_is_another_view():
    others = [frame(10, 0.3, seconds=30), frame(11, 0.3, yaw=0.5), frame(12, 0.3, seconds=3600)]
    assert ids(worth_detecting([*DRIVE, *others]))[4:] == [11, 12]


def test_the_newest_comes_first_and_then_whatever_is_least_like_those_done():
    assert ids(Backlog(worth_detecting(DRIVE), ()).take(100))[:2] == [9, 0]
    later = [DRIVE[0], frame(10, 5.0), frame(11, 0.0, seconds=3600)]
    assert ids(Backlog(later, done={0}).take(100)) == [10, 11]
