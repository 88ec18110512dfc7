"""Everyday requests, through the pipeline, in a flat of two rooms. They are model-written."""

import json
import random
from contextlib import suppress
from itertools import groupby

import pytest

from camcue_ros.config import Settings
from camcue_ros.errors import CamCueError
from camcue_ros.language.question.labels import Role
from camcue_ros.object_map.file import parse_map
from camcue_ros.offline.training.grammar import Grammar
from camcue_ros.pipeline import Pipeline
from camcue_ros.query import Query

pytestmark = pytest.mark.slow
WALLS = [
    (4, 0, 8, 0.1),
    (4, 4, 8, 0.1),
    (0, 2, 0.1, 4),
    (8, 2, 0.1, 4),
    (5, 0.75, 0.1, 1.5),
    (5, 3.25, 0.1, 1.5),
]
THINGS = [
    ("sofa", (2.5, 0.5, 0.4), (2, 0.9, 0.8), (128, 128, 128)),
    ("coffee table", (2.5, 1.7, 0.2), (1, 0.55, 0.4), (120, 75, 40)),
    ("mug", (2.8, 1.7, 0.45), (0.1, 0.1, 0.1), (30, 60, 200)),
    ("remote control", (2.3, 1.7, 0.42), (0.18, 0.05, 0.03), (15, 15, 15)),
    ("tv", (2.5, 3.8, 1), (1.1, 0.1, 0.7), (15, 15, 15)),
    ("vase", (0.3, 3.7, 2), (0.15, 0.15, 0.25), (200, 30, 30)),
    ("slipper", (1.2, 0.9, 0.04), (0.25, 0.25, 0.08), (30, 60, 200)),
    ("fridge", (5.5, 3.6, 0.9), (0.7, 0.7, 1.8), (245, 245, 245)),
    ("stove", (7.6, 3.6, 0.45), (0.6, 0.6, 0.9), (15, 15, 15)),
    ("dining table", (6.6, 0.6, 0.375), (1.2, 0.8, 0.75), (120, 75, 40)),
    ("mug", (6.9, 0.5, 0.8), (0.1, 0.1, 0.1), (245, 245, 245)),
]
SEATED = "sitting on the sofa, facing the TV"


@pytest.fixture(scope="module")
def flat():
    objects = [dict(zip(("name", "centre", "size", "rgb"), thing, strict=True)) for thing in THINGS]
    objects += [{"name": "wall", "centre": (x, y, 1.25), "size": (*size, 2.5)} for x, y, *size in WALLS]
    return Pipeline(Settings(), parse_map(json.dumps({"floor_z": 0, "objects": objects})))


@pytest.mark.parametrize(
    ("viewpoint", "question", "expected"),
    [
        ("", "Where are my slippers?", "On the floor, by the sofa"),
        ("", "Where's the remote?", "On the coffee table"),
        ("", "Where is the mug that isn't blue?", "On the dining table"),
        ("", "How many mugs are there in the kitchen?", "1"),
        ("", "Could my 2-year-old get at the vase?", "No"),
        (SEATED, "Can I see the fridge?", "No"),
        (SEATED, "Is the TV hidden?", "No"),
        (
            "standing at the dining table, facing the stove",
            "What tall appliance is in front of me?",
            "A fridge",
        ),
        (SEATED, "Can my 4-year-old see the TV?", "Yes"),
    ],
)
def test_a_request_is_answered(flat, viewpoint, question, expected):
    assert flat.ask(Query(viewpoint, question)).answer == expected


def test_going_back_to_a_thing_faces_it(flat):
    assert flat.ask(Query("go back to the dining table")).evidence.understood == "at the dining table"
    assert "behind" in flat.ask(Query("standing with my back to the dining table")).evidence.understood


def test_any_question_about_what_is_there_is_answered_or_refused(flat):
    grammar, rng, answered = Grammar(seed=2), random.Random(0), 0
    for _ in range(300):
        runs = groupby(grammar.draw().words[1:], lambda word: word[2] is Role.NOUN)
        parts = (
            rng.choice(THINGS)[0] if is_noun else " ".join(w for w, _, _ in run) for is_noun, run in runs
        )
        question = " ".join(parts)
        with suppress(CamCueError):
            assert 0 <= flat.ask(Query(rng.choice(("", SEATED)), question)).confidence <= 1, question
            answered += 1
    assert answered > 100
