"""From right tags to the right Description, whichever parser does the tagging."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from camcue_ros.language.decoding import decode
from camcue_ros.language.schema import Anchor, Constraint, Part, Relation, Thing
from camcue_ros.language.tags import Tag
from camcue_ros.language.wording import describe
from camcue_ros.training.corpus import parse_sentence


def decoded(marked):
    sentence = parse_sentence(marked)
    return decode(sentence.words, sentence.tags)


def test_the_schemas_own_example():
    desk = Thing("desk", ("white",), (Anchor(Thing("printer")),), Part.END, Anchor(Thing("window")))
    description = decoded(
        "[2 m|d>] from the [window end|near] of the [white desk|of] with the [printer|with]"
    )
    assert description.constraints == (Constraint(Relation.NEAR, desk, metres=2),)


MEANINGS = {
    # Parts, sides and anchors
    "the [end|near] of the [bed|of] farthest from the [door|away]": (
        "near the end (away from the door) of the bed"
    ),
    "the [foot|near] of the [bed|of]": "near the end (away from the wall) of the bed",
    "the [door side|near] of the [desk|of]": "beside the desk, on its side toward the door",
    "the [other side|near] of the [desk|of] from the [door|away]": (
        "beside the desk, on its side away from the door"
    ),
    "the [left side|near] of the [desk|of]": "left of the desk",
    "the [corner|near] by the [lamp|by] and the [bin|by]": (
        "near the corner (by the lamp) of the room by the bin"
    ),
    "the [window corner|near]": "near the corner (by the window) of the room",
    "the [table corner|near]": "near the corner of the table",
    "the [middle|near] of the [floor|of]": "near the middle of the room",
    "facing the [clock wall|face]": "facing the wall by the clock",
    "a [row|face] of [lockers|of]": "facing the locker",
    "on the [floor|on] by the [bed|by]": "near the bed",
    "by the [bench|near], at the [end|near] with the [bag|with]": (
        "near the bench; near the end (by the bag) of the bench"
    ),
    "the [end|on] of the [bed|of] that faces the [door|away]": (
        "seated; on the end of the bed away from the door"
    ),
    "on the [bench seat|on]": "seated; on the bench",
    # Pronouns
    "you are by the [bed|near] and a box is behind [you|behind]": "near the bed",
    "by the [desk|near], [door|bear] [behind|dir<], facing [it|face]": (
        "near the desk; the door behind; facing the desk"
    ),
    "on the [rug|on] facing [its far end|face]": "on the rug; facing the far end of the rug",
    "back to [it|back], at the [window|near]": "the window behind; at the window",
    "a [crate|on], [another one|bear] [on my left|dir<]": "on the crate; the other crate on the left",
    "the [red sofa|near], facing the [sofa|face]": "near the red sofa; facing the red sofa",
    # Directions
    "[on my left|dir>] a [bed|bear] [on my right|dir>] a [desk|bear]": (
        "the bed on the left; the desk on the right"
    ),
    "a [bed|bear] and a [desk|bear] [behind me|dir<]": "the bed behind; the desk behind",
    "by the [bin|near] [on my right|dir<]": "near the bin; the bin on the right",
    "between a [bed|between] [on my left|dir<] and nothing": "near the bed; the bed on the left",
    "between two [desks|between]": "between the desk and the desk",
    "turn [left|turn]": "on the robot; turned 90 degrees left",
    "[down|pitch] a little at the [bin|face]": "facing the bin; looking 12 degrees down",
    # Activities
    "washing up by the [window|near]": "near the window; at the sink (implied)",
    "cooking at the [island|at]": "at the island",
    "next to the [washing machine|near]": "near the washing machine",
    "drying a [plate|at] at the [sink|at]": "at the sink",
}


@pytest.mark.parametrize(("marked", "meaning"), MEANINGS.items())
def test_meanings(marked, meaning):
    assert describe(decoded(marked)) == meaning


def test_words_that_were_not_placed_are_reported():
    assert decoded("I am opening the [window|at] for some fresh air").unused_words == ("fresh", "air")


WORDS = "the it its other one 's of end side corner wall room bed floor left 2 . half m or and you red area"


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(st.lists(st.sampled_from(WORDS.split()), max_size=3), st.sampled_from(Tag)), max_size=6
    )
)
def test_any_tagging_gives_a_well_formed_description(runs):
    description = decode(
        [word for words, _ in runs for word in words], [tag for words, tag in runs for _ in words]
    )
    for constraint in description.constraints:
        assert constraint.thing.noun.strip()
        assert (constraint.degrees is not None) == (constraint.relation is Relation.BEARING)
        assert bool(constraint.other) == (
            constraint.relation.value in ("between", "side_toward", "side_away")
        )
