"""What both parsers for a CPU must get right, from the text."""

import random

import pytest

from camcue_ros.config import Settings
from camcue_ros.language.schema import Relation
from camcue_ros.language.viewpoint.parsers import make_parser
from camcue_ros.language.viewpoint.rules import RuleParser
from camcue_ros.language.viewpoint.tagged import TaggerParser
from camcue_ros.language.wording import describe
from camcue_ros.language.words import split_words
from camcue_ros.query import MAX_TEXT_LENGTH


@pytest.fixture(scope="module", params=[RuleParser, pytest.param(TaggerParser, marks=pytest.mark.slow)])
def parser(request):
    return request.param()


@pytest.fixture(scope="module")
def tagger():
    return TaggerParser()


MEANINGS = {
    "Sitting on the sofa, facing the TV": "seated; on the sofa; facing the tv",
    "at the desk, facing the window": "at the desk; facing the window",
    "by the harpsichord": "near the harpsichord",
    "facing the door": "facing the door",
    "doing the dishes": "at the sink (implied)",
    "from where you are, turned left": "on the robot; turned 90 degrees left",
    "by the oven with my back to the table": "near the oven; the table behind",
    "between the bed and the desk with the door on my left": (
        "between the bed and the desk; the door on the left"
    ),
    "I just came in through the red door": "coming in through the red door",
    "two metres from the piano, looking at it": "near the piano (2 m); facing the piano",
    "facing the desk, with the lamp on the right of the picture": (
        "facing the desk; the lamp in the right of the view"
    ),
    "by the sink with the door dead ahead": "near the sink; the door ahead",
    "my back is facing the shelf": "the shelf behind",
    "two feet straight out from the oven": "in front of the oven (0.61 m)",
    "next to the piano, turned so that it is directly to the right": "near the piano; the piano on the right",
    "a close-up of the book case": "facing the bookcase (0.6 m)",
    "good morning": "",
    "": "",
    " ?! ": "",
}


@pytest.mark.parametrize(("text", "meaning"), MEANINGS.items())
def test_meanings(parser, text, meaning):
    assert describe(parser.parse(text)) == meaning


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("The camera is near the bed with the lamp right behind it.", "near the bed; the lamp behind"),
        ("heating my soup in the microwave", "at the microwave"),
        ("I am pushing a door and there is a stool on my left", "at the door; the stool on the left"),
        ("switching off the lamp before bed", "at the lamp"),
        ("by the grill, waiting for my burger", "near the grill"),
    ],
)
def test_meanings_that_need_the_tagger(tagger, text, meaning):
    assert describe(tagger.parse(text)) == meaning


@pytest.mark.slow
def test_nothing_is_lost_from_the_longest_viewpoint(parser):
    text = "I am next to the sofa. " * 80 + "I am facing the door."
    assert len(text) <= MAX_TEXT_LENGTH
    assert describe(parser.parse(text)) == "near the sofa; facing the door"


@pytest.mark.slow
def test_noise_never_gives_a_nameless_thing(parser):
    pieces = [*split_words("the by of it 's 2 . , m left end wall"), "[SEP]", *"\u95e8\u00b2\0\U0001f6aa\n"]
    generator = random.Random(0)
    texts = [" ".join(generator.choices(pieces, k=12)) for _ in range(40)]
    for text in [*texts, "a" * 2000, "1 " * 1000, "the bed by " * 180, "zqxjkvw\u00e9zq " * 180]:
        assert all(constraint.thing.noun for constraint in parser.parse(text).constraints)


@pytest.mark.slow
def test_auto_is_the_tagger_and_places_what_people_wrote(shared):
    parser = make_parser(Settings(), None)
    situations = (shared / "language/sqa3d_200.txt").read_text().splitlines()
    descriptions = [parser.parse(text) for text in situations]
    assert parser.name == "tagger"
    assert sum(bool(description.constraints) for description in descriptions) >= 195
    on_my_left = [
        any(item.relation is Relation.BEARING and item.degrees > 0 for item in description.constraints)
        for text, description in zip(situations, descriptions, strict=True)
        if "on my left" in text
    ]
    assert sum(on_my_left) >= 0.9 * len(on_my_left) > 0
