from dataclasses import dataclass

from camcue_ros.geometry.poses import camera_at
from camcue_ros.perception.backlog import distinct, due, urgent


@dataclass(eq=False)
class Step:
    step: int
    camera_pose: object


DRIVE = [Step(step=step, camera_pose=camera_at([0.15 * step, 0, 1], 0)) for step in range(10)]


def steps(keyframes, done=()):
    return [keyframe.step for keyframe in urgent(keyframes, lambda keyframe: keyframe.step in done)]


def test_a_backlog_is_thinned_to_views_that_differ():
    assert steps(DRIVE) == [9, 6, 3, 0]


def test_work_already_done_stands_in_for_its_neighbours():
    assert steps(DRIVE, done={2, 7}) == []
    assert steps([]) == []


def test_another_heading_from_the_same_place_is_another_view():
    turned = Step(step=10, camera_pose=camera_at([0.3, 0, 1], 0.5))
    assert steps([*DRIVE, turned], done={2, 7}) == [10]


def test_a_query_waits_for_few_once_most_of_the_memory_is_covered():
    tour = [Step(step=step, camera_pose=camera_at([step, 0, 1], 0)) for step in range(30)]
    assert len(due(tour, lambda keyframe: keyframe.step < 10)) == 20
    assert [keyframe.step for keyframe in due(tour, lambda keyframe: keyframe.step < 25)] == [29, 28]


def test_more_laps_add_no_distinct_views():
    laps = [Step(step, camera_at([0.5 * (step % 10), 0.01 * (step // 10), 1], 0)) for step in range(50)]
    assert {keyframe.step for keyframe in distinct(laps)} == set(range(40, 50))
