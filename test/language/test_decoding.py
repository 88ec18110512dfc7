"""From right tags to the right Description, whichever parser does the tagging."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from camcue_ros.language.schema import Anchor, Constraint, Part, Relation, Thing
from camcue_ros.language.viewpoint.decoding import decode
from camcue_ros.language.viewpoint.tags import Tag
from camcue_ros.language.wording import describe
from camcue_ros.offline.training.corpus import parse_sentence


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
    # Names that look like something else
    "by the [robot arm|near]": "near the robot arm",
    "at the [3D printer|at]": "at the printer",
    "at the [full-length mirror|at]": "at the tall mirror",
    "unrolling a sleeping mat by the [sofa|near]": "near the sofa",
    "by the [desk|near], leaving a [bench|view] in the foreground": "near the desk; the bench in view",
    "putting down a sleeping mat by the [sofa|near]": "near the sofa",
    "doing the ironing": "at the ironing board (implied)",
    "on the [step stool|on]": "on the step stool",
    "[flat on my back|lie] on the [mat|on]": "lying; on the mat",
    # Parts, sides and anchors
    "the [end|near] of the [bed|of] farthest from the [door|away]": (
        "near the end (away from the door) of the bed"
    ),
    "the [foot|near] of the [bed|of]": "near the end (away from the wall) of the bed",
    "the [door side|near] of the [desk|of]": "beside the desk, on its side toward the door",
    "the [other side|near] of the [desk|of] from the [door|away]": (
        "beside the desk, on its side away from the door"
    ),
    "go to the [sink|at] [on the right|dir<]": "at the sink (number 1 from the right)",
    "go to the [third door|at] [on the right|dir<]": "at the door; the door on the right",
    "at the [sink|at] [on my right|dir<]": "at the sink; the sink on the right",
    "the [left side|near] of the [desk|of]": "left of the desk",
    "the [corner|near] by the [lamp|by] and the [bin|by]": (
        "near the corner (by the lamp) of the room by the bin"
    ),
    "the [window corner|near]": "near the corner (by the window) of the room",
    "the [table corner|near]": "near the corner of the table",
    "the [middle|near] of the [floor|of]": "near the middle of the room",
    "facing the [clock wall|face]": "facing the wall by the clock",
    "facing a [row|face] of [lockers|of]": "facing the locker",
    "on the [floor|on] by the [bed|by]": "near the bed",
    "by the [bench|near], at the [end|near] with the [bag|with]": (
        "near the bench; near the end (by the bag) of the bench"
    ),
    "on the [bench seat|on]": "seated; on the bench",
    "facing the [corner|face], between the [bed|between] and the [desk|between]": (
        "facing the corner of the room; between the bed and the desk"
    ),
    # Pieces of furniture
    "emptying the [bottom drawer|at] of the [red desk|of]": "at the red desk",
    "by the [armchair|near], facing the [backrest|face]": "near the armchair; facing the armchair",
    "at the [oven's door|at], back to [it|back]": "at the oven; the oven behind",
    "at the [fridge door|at]": "at the fridge",
    "at the [door|at] of the [bedroom|of]": "at the door by the bedroom",
    "by the [fridge|near], facing the [door|face]": "near the fridge; facing the door",
    "on the [left seat|on] of the [couch|of]": "seated; on the left end of the couch",
    "by the [desk|near], facing the [screen|face]": "near the desk; facing the screen",
    "by the [sofa|near], facing a [seat|face]": "near the sofa; facing the seat",
    # Wordings that settle a role
    "[2 m|d>] from the [recliner|near]": "near the recliner (2 m)",
    "a view from the [workbench|near]": "near the workbench",
    "opposite the [oven|far]": "in front of the oven",
    "across the room from the [oven|far]": "far from the oven",
    "a close-up of the [clock|face] from [30 cm|d<]": "facing the clock (0.3 m)",
    # Things that place nobody
    "waiting for the [kettle|at]": "at the kettle",
    "not far from the [desk|near]": "near the desk",
    # Distances
    "level with the [end|level] of the [bar|of], [2 m|d<] off it": (
        "level with the end of the bar; near the bar (2 m)"
    ),
    # Pronouns
    "off a [corner|near] of the [desk|of], facing [it|face]": "near the corner of the desk; facing the desk",
    "in the [corner|near], facing [it|face]": "near the corner of the room; facing the corner of the room",
    "you are by the [bed|near] and a box is behind [you|behind]": "near the bed",
    "by the [desk|near], [door|bear] [behind|dir<], facing [it|face]": (
        "near the desk; the door behind; facing the desk"
    ),
    "on the [rug|on] facing [its far end|face]": "on the rug; facing the far end of the rug",
    "a [crate|on], [another one|bear] [on my left|dir<]": "on the crate; the other crate on the left",
    "the [red sofa|near], facing the [sofa|face]": "near the red sofa; facing the red sofa",
    # Directions
    "the [kiln|bear] is [in the middle of the shot|dir<]": "the kiln in the centre of the view",
    "with the [kiln|bear] dead ahead, by the [bin|near]": "the kiln ahead; near the bin",
    "by the [kiln|near], so [it|view] is [directly on the left|dir<]": "near the kiln; the kiln on the left",
    "the [kiln|bear] [at my left shoulder|dir<]": "the kiln on the left",
    "the [kiln|bear] [over my left shoulder|dir<]": "the kiln 135 degrees to the left",
    "[on my left|dir>] a [bed|bear] [on my right|dir>] a [desk|bear]": (
        "the bed on the left; the desk on the right"
    ),
    "a [bed|bear] and a [desk|bear] [behind me|dir<]": "the bed behind; the desk behind",
    "by the [bin|near] [on my right|dir<]": "near the bin; the bin on the right",
    "between a [bed|between] [on my left|dir<] and nothing": "near the bed; the bed on the left",
    "between two [desks|between]": "between the desk and the desk",
    "turn [left|turn]": "on the robot; turned 90 degrees left",
    "the [kiln|bear] [just at my left shoulder|dir<]": "the kiln on the left",
    # Phrases that were cut short, or run on
    "a [room corner|near] by the [safe|by]": "near the corner (by the safe) of the room",
    # What is looked at, and what places the camera
    "on the [rug|on], facing the [oven|face], next to the [bin|near]": (
        "on the rug; facing the oven; near the bin"
    ),
    "by the [door|near], facing into the [room|face]": "near the door; facing the middle of the room",
    "facing the [wall|face] between the [safe|by] and the [oven|by]": (
        "facing the wall by the safe and by the oven; the safe in view (implied); the oven in view (implied)"
    ),
    # One phrase in the light of another
    "between the [bed|between] and the [desk|between], against the [latter|touch]": (
        "between the bed and the desk; against the desk"
    ),
    "by the [red stool|near], facing the [stools|face]": "near the red stool; facing the stool",
    "facing the [headboard|face]": "facing the bed",
    # Places in the picture
    "the [bin|bear] is [lower left|dir<]": "the bin in the left of the view",
    # Things far off
    "the [piano|near] is close by": "near the piano",
    "bent over the [crate|over]": "over the crate",
    # Turns
    "spin [to the left|turn] to face the [safe|face]": "facing the safe",
    "turned [30 degrees left|turn] of the [safe|face]": "facing the safe; turned 30 degrees left",
    "on the [bench|on], gazing [straight|turn] [ahead|dir<]": "seated; on the bench",
    # Counts, denials and rows
    "[two chairs|bear] [on my right|dir<]": "the chair on the right (2 of them)",
    "at the [desk|at] with no [window|bear] [behind me|dir<]": "at the desk; not the window behind",
    "at the [table|at], not the [round one|not]": "at the table that is not the round table",
    "on the second [chair|on] from the left in the third row": (
        "seated; on the chair (number 3 from the front) (number 2 from the left)"
    ),
    # Bodies
    "my [four year old|body] at the [sink|at]": "as a 4-year-old; at the sink",
    "a [baby crawling|body] under the [table|on]": "as a crawling baby; under the table",
    # Activities
    "heading out, by the [green door|near]": "near the green door; at the green door (implied)",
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
