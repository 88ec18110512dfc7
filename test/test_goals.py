"""Goals that had to be moved, and goals at places that the user named."""

from dataclasses import replace

import numpy as np
import pytest
from support.random_rooms import FURNITURE, RandomRoom, degrees_off, heading_of

from camcue_ros.config import Settings
from camcue_ros.errors import NotFoundError, NotUnderstoodError
from camcue_ros.geometry.poses import camera_at, make_pose, to_target_pose, wrap_angle, yaw_of
from camcue_ros.grounding.aims import Aim, Direction
from camcue_ros.methods import Methods
from camcue_ros.navigation import PlannerGrid, find_goal
from camcue_ros.object_map.file import parse_map, to_json
from camcue_ros.pipeline import Pipeline
from camcue_ros.query import Query
from camcue_ros.stages import Grounding

RADIUS = 0.25
ARRIVALS = [
    "go to {}",
    "at {}",
    "from {}",
    "wait at {}",
    "{}",
    "head for {}",
    "dock at {}",
    "the view from {}",
]


def unseen_around(room, place, metres):
    plan = room.map.floor_plan
    return replace(plan, free=plan.free & (np.linalg.norm(plan.centres() - place, axis=-1) > metres))


def grid_with(room, place, metres, value):
    """Return a planner's grid that is free but for a disc, with the robot in a far corner."""
    corner = room.origin - 8
    centres = corner + (np.indices((320, 320))[::-1].transpose(1, 2, 0) + 0.5) * 0.05
    values = np.where(np.linalg.norm(centres - place, axis=-1) < metres, value, 0).astype(np.int8)
    return PlannerGrid(values, 0.05, make_pose(np.eye(3), [*corner, 0]), np.append(corner + 1, 0))


def toward(thing, place):
    x, y = thing.centre[:2] - place
    return np.arctan2(y, x)


def assert_at(goal, place, yaw):
    assert goal[:2, 3] == pytest.approx(place, abs=0.002)
    assert wrap_angle(heading_of(goal) - yaw) == pytest.approx(0, abs=0.002)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("degrees", [0, 180])
def test_a_moved_goal_keeps_its_thing_in_the_stated_direction_from_where_it_stops(seed, degrees):
    room, bearing = RandomRoom(seed), np.radians(degrees)
    for thing in (room[name] for name in FURNITURE):
        place = room.open_place()
        pose = camera_at([*place, 1.6], toward(thing, place) - bearing)
        wanted = Grounding(pose, 1.0, "words", aims=(Aim(thing, Direction(bearing)),))
        mount = camera_at([0.1, 0, 1], room.rng.uniform(-3, 3))
        goal = find_goal(wanted, mount, unseen_around(room, place, 1.0), RADIUS)
        assert goal.moved > 0.9
        assert degrees_off(thing, goal.pose[:2, 3], yaw_of(goal.pose @ mount) + bearing) < 3


@pytest.mark.parametrize("seed", range(8))
def test_a_moved_goal_with_no_thing_to_face_looks_at_what_the_view_does(seed):
    room = RandomRoom(seed)
    fridge, place = room["fridge"], room.open_place()
    wanted = Grounding(camera_at([*place, 1.2], toward(fridge, place)), 1.0, "given")
    goal = find_goal(wanted, None, unseen_around(room, place, 1.0), RADIUS).pose
    assert degrees_off(fridge, goal[:2, 3], heading_of(goal)) < 4


def test_confidence_falls_with_the_distance_moved_but_not_for_stopping_before_a_sofa():
    room = RandomRoom(0)
    plan, sofa = room.map.floor_plan, room["sofa"]
    assert find_goal(Grounding(camera_at(sofa.centre, 0), 1.0, "given"), None, plan, RADIUS).match > 0.97
    wanted = Grounding(camera_at([*room.origin, 1.6], 0), 1.0, "given")
    plans = [unseen_around(room, room.origin, metres) for metres in (0.3, 0.8, 1.2, 1.8)]
    near, *others = (find_goal(wanted, None, each, RADIUS).match for each in plans)
    assert near == 1 > others[0] > others[1] > 0.2 > others[2]


@pytest.mark.parametrize("seed", range(8))
def test_the_base_goes_on_a_named_place_though_unseen_or_by_a_wall_unless_a_grid_forbids_it(seed):
    room = RandomRoom(seed)
    place, yaw, mount = room.open_place(), room.rng.uniform(-3, 3), camera_at([0.3, 0.1, 1], 0.5)
    wanted = Grounding(camera_at([*place, 1.6], yaw), 1.0, "words", is_named_place=True)
    plan = unseen_around(room, place, 1.0)
    wall = np.abs((plan.centres() - place)[..., 0] - 0.2) < 0.06
    plan = replace(plan, wall=wall, height=np.where(wall, 1.7, plan.height))
    for grids in ([], [grid_with(room, place, 0, 0)]):
        goal = find_goal(wanted, mount, plan, RADIUS, grids)
        assert_at(goal.pose, place, yaw)
        assert goal.match == 1
    goal = find_goal(wanted, mount, room.map.floor_plan, RADIUS, [grid_with(room, place, 1.0, -1)])
    assert goal.moved > 1.2 and goal.match < 0.5


def test_a_place_that_furniture_now_covers_is_no_goal():
    room = RandomRoom(0)
    wanted = Grounding(camera_at(room["sofa"].centre, 0), 1.0, "words", is_named_place=True)
    goal = find_goal(wanted, None, room.map.floor_plan, RADIUS)
    assert room["sofa"].distance(goal.pose[:2, 3]) > 0.2 and goal.match < 0.9


@pytest.fixture(scope="module")
def opened():
    """Return a maker of pipelines, which all share one parser and one reader."""
    first = Methods(Settings(), None, None)
    with pytest.MonkeyPatch.context() as patch:
        for name, model in {"parser": first.parser, "reader": first.reader}.items():
            patch.setattr(Methods, name, model)
        yield lambda object_map: Pipeline(Settings(), object_map)


def with_place(opened, seed):
    room = RandomRoom(seed)
    pipeline, place, yaw = opened(room.map), room.open_place(), room.rng.uniform(-3, 3)
    pipeline.objects.name_place("the charging corner", (*place, 0), yaw)
    return room, pipeline, place, yaw


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_named_place_and_its_heading_are_exact_also_from_a_saved_map(opened, seed):
    _, pipeline, place, yaw = with_place(opened, seed)
    queries = [Query(words.format("the charging corner")) for words in ARRIVALS]
    for each in (pipeline, opened(parse_map(to_json(pipeline.objects.map())))):
        for query in [*queries, Query(question="Where is the charging corner?")]:
            result = each.ask(query)
            assert_at(result.nav_goal, place, yaw)
            assert_at(to_target_pose(result.camera_pose), place, yaw)
            assert result.goal_confidence > 0.95
    assert_at(pipeline.ask(Query("go to the charging corner and turn left")).nav_goal, place, yaw + np.pi / 2)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_heading_in_words_turns_a_named_place_and_does_not_move_it(opened, seed):
    room, pipeline, place, _ = with_place(opened, seed)
    ways = {"facing the {}": 0, "back to the {}": 180, "the {} on my left": 90, "the {} at two o'clock": -60}
    for heading, degrees in ways.items():
        for name in room.rng.choice(list(FURNITURE), 3, replace=False):
            result = pipeline.ask(Query(f"at the charging corner, {heading.format(name)}"))
            assert result.nav_goal[:2, 3] == pytest.approx(place)
            assert degrees_off(room[name], place, heading_of(result.nav_goal) + np.radians(degrees)) < 5
            assert result.confidence > 0.8
    with pytest.raises(NotFoundError, match="piano"):
        pipeline.ask(Query("at the charging corner, facing the piano"))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_relations_to_a_named_place_follow_its_heading(opened, seed):
    room, pipeline = RandomRoom(seed), opened(RandomRoom(seed).map)
    place, yaw, door = room.origin, room.rng.uniform(-3, 3), room["door"].centre[:2]
    named = pipeline.objects.name_place("station 1", (*place, 0), yaw)

    def pose(words):
        return pipeline.ask(Query(words)).camera_pose

    assert pose("a metre in front of station 1")[:2, 3] == pytest.approx(place + named.axes[0], abs=0.3)
    assert (pose("behind station 1")[:2, 3] - place) @ named.axes[0] < -0.4
    assert pose("between station 1 and the door")[:2, 3] == pytest.approx((place + door) / 2, abs=0.6)
    for words in ("facing station 1", "by the fridge, looking at station 1"):
        found = pose(words)
        assert named.distance(found[:2, 3]) > 0 and degrees_off(named, found[:2, 3], yaw_of(found)) < 3
    assert room["sofa"].distance(pose("sitting on the sofa, near station 1")[:2, 3]) == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "words",
    [
        "I am at {}, go to the sofa",
        "from {}, walk to the fridge",
        "go to the door, I'm at {}",
        "leave {}",
        "don't go to {}",
        "at {}, facing north",
        "at {}, facing the bathroom",
        "at {}, heading 90 degrees",
        "at {}, move 1 m forward",
    ],
)
def test_words_that_a_named_place_does_not_fulfil_are_refused(opened, words):
    with pytest.raises((NotUnderstoodError, NotFoundError)):
        with_place(opened, 0)[1].ask(Query(words.format("the charging corner")))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["the kitchen", "the entrance", "the corner", "A", "home"])
def test_a_place_with_an_everyday_name_is_exact_in_a_longer_sentence(opened, name):
    room, pipeline, start, _ = with_place(opened, 1)
    pipeline.objects.name_place(name, (*room.origin, 0), 1.0)
    assert np.linalg.norm(start - room.origin) > 0.1
    for words in ("go to {} now", "please wait at {}", "head for {}", "go to {} from the charging corner"):
        assert_at(pipeline.ask(Query(words.format(name))).nav_goal, room.origin, 1.0)


@pytest.mark.slow
def test_no_robot_is_sent_to_a_thing_of_a_merely_related_name(opened):
    room = RandomRoom(1)
    objects = [replace(o, name="washing machine") if o.name == "fridge" else o for o in room.map.objects]
    pipeline = opened(replace(room.map, objects=tuple(objects)))
    assert pipeline.ask(Query("go to the washing machine")).confidence > 0.5
    loose = pipeline.ask(Query("go to the coffee machine"))
    assert loose.confidence < 0.5 and "washing machine for coffee machine" in str(loose.evidence.details)


@pytest.mark.slow
def test_an_errand_is_as_sure_as_its_goal_and_a_view_as_its_pose(opened):
    room = RandomRoom(1)
    pipeline, fridge = opened(room.map), room["fridge"]
    usual = pipeline.ask(Query("go to the fridge"))
    assert usual.goal_match == 1 and usual.confidence > 0.5
    grids = [grid_with(room, usual.nav_goal[:2, 3], 1.7, -1)]
    far = pipeline.ask(Query("go to the fridge"), grids=grids)
    assert far.confidence == pytest.approx(far.goal_confidence) and far.confidence < 0.3
    assert degrees_off(fridge, far.nav_goal[:2, 3], heading_of(far.nav_goal)) < 3
    view = pipeline.ask(Query("a child in front of the fridge"), grids=grids)
    assert view.confidence == pytest.approx(view.evidence.pose_confidence) and view.goal_match < 0.5
