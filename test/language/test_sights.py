"""What is seen must not place the camera, however the tagger marked it."""

import pytest

from camcue_ros.language.viewpoint.decoding import decode
from camcue_ros.language.wording import describe
from camcue_ros.offline.training.corpus import parse_sentence

MEANINGS = {
    # Places in the picture
    "[easel front|near] and centre": "the easel in the centre of the view",
    "the [lockers|near] are centred": "the locker in the centre of the view",
    "a [ladder|view] leans into the [right third|near] of the [shot|of]": (
        "the ladder in the right of the view"
    ),
    "the [bin|bear] is [lower left|dir<]": "the bin in the left of the view",
    # Things far off
    "facing the [desk|face]. a [piano|near] looms beyond it": "facing the desk; the piano in view",
    "facing the [desk|face]. behind it stands a [piano|behind]": "facing the desk; the piano in view",
    "the [piano|near] is close by": "near the piano",
    "facing the [clock|face] at the [far end|near]": "facing the clock",
    "my gaze passes over the [crate|over]": "the crate in view",
    "bent over the [crate|over]": "over the crate",
    "she sketches the [statue|near] from the [stairs|near]": "facing the statue; near the stairs",
    "facing two [bins|face] set [side|near] by [side|near]": "facing the bin",
    # Turns
    "spin [to the left|turn] to face the [safe|face]": "facing the safe",
    "turned [30 degrees left|turn] of the [safe|face]": "facing the safe; turned 30 degrees left",
    "on the [bench|on], gazing [straight|turn] [ahead|dir<]": "seated; on the bench",
    # Whose distance it is
    "the [safe|face], seen from [3 m|d>] by a clerk at the [desk|at]": "facing the safe (3 m); at the desk",
    "facing the [safe|face] from behind the [desk|behind], [4 m|d<] away": (
        "facing the safe (4 m); behind the desk"
    ),
    "admiring the [piano|at], [two metres|d>] from the [piano|near]": (
        "facing the piano; near the piano (2 m)"
    ),
    # The body
    "forehead on the [mirror|on]": "at the mirror",
    "her back rests on the [fridge|on]": "against the fridge",
    "treating the [crate|at] as a stool": "on the crate",
    "looking out of the [bedroom|face]": "the bedroom behind",
    "at the [desk|at], waving to a friend beside the [lift|near]": "at the desk; facing the lift",
    "on a [stool|on] that keeps the [door|by] [on my left|dir<]": (
        "seated; on the stool; the door on the left"
    ),
    "at the [bin|at] wedged between the [desk|by] and the [safe|between]": (
        "at the bin by the desk and by the safe"
    ),
}


@pytest.mark.parametrize("marked", MEANINGS)
def test_meaning(marked):
    sentence = parse_sentence(marked)
    assert describe(decode(sentence.words, sentence.tags)) == MEANINGS[marked]
