"""Names of the user's own, through the pipeline on a map of boxes."""

import json

import numpy as np
import pytest

from camcue_ros.config import Settings
from camcue_ros.geometry.poses import camera_at
from camcue_ros.language.own_names import OwnNames
from camcue_ros.object_map.file import parse_map
from camcue_ros.pipeline import Pipeline
from camcue_ros.query import Query

ROOM = [
    ("floor", (3, 2.5, -0.02), (6, 5, 0.04)),
    ("door", (6, 4, 1), (0.06, 0.9, 2)),
    ("sofa", (2, 4.5, 0.4), (2, 0.9, 0.8)),
    ("desk", (5, 0.4, 0.37), (1.1, 0.7, 0.74)),
    ("desk", (1, 0.4, 0.37), (1.1, 0.7, 0.74)),
    ("laptop", (1, 0.4, 0.8), (0.3, 0.2, 0.1)),
    ("mug", (5, 0.4, 0.8), (0.1, 0.1, 0.1)),
]
PLACE, POSE = (1.0, 2.0, 0.0), camera_at((3, 2.5, 1.5), 0)
WORDS = ["A", "I", "left", "my left", "it", "2", "yes", "door", "the door", "on", "many", "red"]
OTHERS = [
    Query("facing the door with a sofa on my left", "Is it open?", ("Yes", "No")),
    Query("2 metres from the door, facing left", "How many desks are there?", ("1", "2", "3")),
    Query("go to the left of the sofa", "Can I see a red door?", ("A. yes", "B. no")),
    Query("at the glass door", "Is the door to the left, or on my right?", ("left", "right")),
]


def pipeline():
    objects = [{"name": name, "centre": centre, "size": size} for name, centre, size in ROOM]
    return Pipeline(Settings(), parse_map(json.dumps({"floor_z": 0, "objects": objects})))


@pytest.mark.parametrize("name", WORDS)
def test_a_name_that_is_an_ordinary_word_leaves_other_queries_as_they_are(name):
    assert [query for query in OTHERS if OwnNames.within(query, [name]).aliases] == []


@pytest.mark.parametrize("name", WORDS)
def test_and_is_still_a_place_to_go_to(name):
    named = pipeline()
    named.objects.name_place(name, PLACE)
    assert np.linalg.norm(named.ask(Query(f"go to {name}")).nav_goal[:3, 3] - PLACE) < 1
    assert (
        named.ask(Query("", "Is the door on my left?", ("Yes", "No"), POSE)).evidence.landmarks[0].name
        == "door"
    )
    assert named.ask(Query("", "How many doors are there?", ("1", "2"), POSE)).answer == "1"


def test_letters_are_names_wherever_a_thing_could_stand():
    named = pipeline()
    named.objects.name_place("A", (4, 2.5, 0))
    named.objects.name_place("B", (0.5, 2.5, 0))
    assert named.ask(Query("", "Which is nearer, A or B?", ("B", "A"), POSE)).answer == "A"
    assert named.ask(Query("", "Is B behind me?", (), POSE)).answer == "Yes"


def test_an_object_that_is_named_after_its_kind_is_the_one_meant_and_the_others_still_count():
    named = pipeline()
    far = min(named.objects.find("desk"), key=lambda item: item.centre[0])
    named.objects.name(far.id, "the desk")
    assert named.ask(Query("", "What is on the desk?", (), POSE)).answer == "A laptop"
    assert named.ask(Query("", "How many desks are there?", (), POSE)).answer == "2"


@pytest.mark.parametrize(
    "meant", ["station", "stations", "station 1", "station 2", "station 12", "station 1.2"]
)
def test_names_may_differ_by_a_number_or_a_plural(meant):
    names = ["station", "stations", "station 1", "station 2", "station 12", "station 1.2"]
    assert list(OwnNames.within(Query(f"go to {meant}."), names).aliases.values()) == [meant]
    assert not OwnNames.within(Query("go to station 3"), names).aliases


def test_names_that_differ_only_in_whose_they_are_stay_apart():
    home = pipeline()
    places = {"my corner": (1.0, 2.0), "your corner": (4.0, 3.0), "her corner": (3.0, 1.5)}
    for name, place in places.items():
        home.objects.name_place(name, (*place, 0.0))
    for name, place in places.items():
        assert np.allclose(home.ask(Query(f"go to {name}")).nav_goal[:2, 3], place, atol=0.01)


def test_a_name_given_again_with_a_hyphen_moves():
    home = pipeline()
    home.objects.name_place("bay 3", (1.0, 2.0, 0.0))
    home.objects.name_place("Bay-3", (4.0, 3.0, 0.0))
    assert [item.own_names for item in home.objects.find() if item.own_names] == [("Bay-3",)]
