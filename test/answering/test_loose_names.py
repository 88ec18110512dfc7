"""Looser names, several things of one name, and long counts, through the pipeline on maps of boxes."""

import json

import pytest

from camcue_ros.config import Settings
from camcue_ros.errors import CannotTellError, NotFoundError
from camcue_ros.object_map.file import parse_map
from camcue_ros.pipeline import Pipeline
from camcue_ros.query import Query

ROOM = [
    ("floor", (3, 2.5, -0.02), (6, 5, 0.04)),
    ("sofa", (2, 4.5, 0.25), (2, 0.9, 0.5)),
    ("table", (4.5, 1, 0.37), (1.4, 0.8, 0.74)),
]
ON_TABLE, ON_SOFA = ((4.5, 1, 0.9), (0.3, 0.3, 0.3)), ((2, 4.5, 0.65), (0.3, 0.3, 0.3))


def ask(question, *more):
    objects = [{"name": name, "centre": centre, "size": size} for name, centre, size in (*ROOM, *more)]
    return Pipeline(Settings(), parse_map(json.dumps({"floor_z": 0, "objects": objects}))).ask(
        Query("", question)
    )


def test_a_bag_may_be_the_backpack_and_the_answer_says_so_and_sends_no_robot():
    result = ask("Where is my backpack?", ("bag", *ON_TABLE))
    assert result.answer == "I saw no backpack, but a bag is on the table"
    assert max(result.confidence, result.evidence.pose_confidence) < Settings().navigation.min_confidence


def test_nor_is_the_backpack_surely_absent():
    result = ask("Is there a backpack?", ("bag", *ON_TABLE))
    assert result.answer == "No, unless the bag is one" and result.confidence < 0.5


def test_a_plastic_bag_is_no_backpack():
    with pytest.raises(NotFoundError, match="only a plastic bag"):
        ask("Where is my backpack?", ("plastic bag", *ON_TABLE))
    result = ask("Where is my backpack?", ("plastic bag", *ON_TABLE), ("backpack", *ON_SOFA))
    assert result.answer == "On the sofa" and result.confidence > 0.8


def test_of_two_in_two_places_neither_is_surely_the_one():
    assert ask("Where is my backpack?", ("backpack", *ON_TABLE), ("backpack", *ON_SOFA)).confidence < 0.5


def test_a_colour_that_the_map_omits_is_not_asserted():
    with pytest.raises(CannotTellError):
        ask("Is there a blue cushion?", ("cushion", *ON_SOFA))


def test_a_count_has_no_limit():
    books = [("book", (1 + n % 25 / 5, 1.5 + n // 25 / 5, 0.02), (0.15, 0.15, 0.04)) for n in range(250)]
    assert ask("How many books are there?", *books).answer == "250"
