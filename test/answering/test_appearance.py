import numpy as np
import pytest
from support.staged_room import ask, box, staged

from camcue_ros.object_map.colours import NAMES
from camcue_ros.stages import Deferral

RED, BLUE, GREY = (170, 30, 35), (40, 70, 170), (125, 125, 125)
CUSHIONS = staged(
    box("cushion", (3, 1, 1), colour=RED),
    box("cushion", (2, -0.5, 1), colour=BLUE),
    box("cushion", (-3, 0, 1), colour=(50, 130, 50)),
)


@pytest.mark.parametrize(
    ("name", "colour"),
    [
        ("red", RED),
        ("red", (90, 20, 30)),
        ("orange", (240, 130, 20)),
        ("yellow", (235, 210, 40)),
        ("green", (70, 90, 35)),
        ("blue", BLUE),
        ("blue", (150, 190, 235)),
        ("purple", (110, 50, 150)),
        ("pink", (240, 150, 185)),
        ("brown", (105, 65, 35)),
        ("black", (22, 22, 25)),
        ("grey", GREY),
        ("white", (235, 235, 232)),
        ("beige", (210, 190, 150)),
    ],
)
def test_colour_names(name, colour):
    assert NAMES[box("box", (2, 0, 1), colour=colour).colours.argmax()] == name


@pytest.mark.parametrize(
    ("question", "options", "expected"),
    [
        ("What colour is the leftmost cushion?", ("Navy", "Dark red", "Green"), "Dark red"),
        ("What colour is the nearest cushion?", (), "Blue"),
        ("What colour is the cushion behind me?", (), "Green"),
        ("What colour is the leftmost cushion?", ("Light blue", "Dark blue", "Red"), "Red"),
        ("What colour is the leftmost cushion?", ("Pine", "Blue", "Red"), "Red"),
        ("Which cushion is nearer?", ("Red", "Blue"), "Blue"),
        ("Is the red cushion left of the blue one?", (), "Yes"),
        ("Can I see the green cushion?", (), "No"),
        ("Is there a yellow cushion?", (), "No"),
        ("How many red cushions can I see?", (), "1"),
    ],
)
def test_colours_come_from_pixels(question, options, expected):
    assert ask(CUSHIONS, question, options).text == expected


@pytest.mark.parametrize(
    ("question", "options"),
    [
        ("What is the nearest cushion made of?", ("Wool", "Leather")),
        ("What colour is the nearest cushion?", ("Light blue", "Dark blue")),
        ("What colour is the nearest cushion?", ("Yellow", "Orange")),
        ("What shape is the button on the blue cushion?", ("Round", "Square")),
    ],
)
def test_what_pixels_leave_open_is_passed_on_with_a_crop_of_the_object(question, options):
    answer = ask(CUSHIONS, question, options)
    assert isinstance(answer, Deferral)
    [picture] = answer.focus
    assert tuple(picture[len(picture) // 2, picture.shape[1] // 2]) == BLUE
    assert 0.3 < np.all(picture == BLUE, -1).mean() < 0.8


def test_no_crop_is_offered_when_the_object_is_ambiguous():
    scene = staged(*(box("cushion", (3, y, 1), colour=GREY) for y in (-1.5, -0.5, 0.5, 1.5)))
    answer = ask(scene, "What is the cushion made of?")
    assert isinstance(answer, Deferral)
    assert answer.focus == ()
