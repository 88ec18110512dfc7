"""Absence in a simulated flat, with true boxes in place of the detector, early and late in its tour."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from support.staged_room import outcome
from support.true_scene import TrueBoxes, mapped

from camcue_ros.errors import CannotTellError, NotFoundError
from camcue_ros.object_map.packed import pack_map, unpack_map
from camcue_ros.sim.drive import camera_mount, tour
from camcue_ros.sim.room import furnish
from camcue_ros.stages import Answer

FLAT, FRAMES = furnish(1, 3), 72
FIRST_LOOK, FIRST_ROOM = 3, FRAMES // 6


@cache
def toured():
    boxes = TrueBoxes()
    return [boxes.look(FLAT, base @ camera_mount(1.0)) for base in tour(FLAT, FRAMES)], boxes


@cache
def after(frames):
    views, boxes = toured()
    return mapped(views[:frames], boxes)


class Denier:
    """A model that is sure that nothing is there."""

    def answer(self, situation):
        return Answer("No", 0.99, "vlm")


@pytest.mark.parametrize(
    ("question", "options"),
    [
        ("Is there a fridge?", ()),
        ("Is there a fridge in the kitchen?", ()),
        ("How many fridges are there?", ()),
        ("Is there no fridge?", ()),
        ("Is it true that there is no fridge?", ()),
        ("How many fridges are there?", ("None", "One")),
        ("Where is the fridge?", ("On my left", "Never seen")),
    ],
)
def test_what_is_in_a_room_that_was_not_entered_is_not_denied(question, options):
    with pytest.raises(CannotTellError, match=r"unexplored part is around x = |has not been in the kitchen"):
        outcome(after(FIRST_ROOM), question, *options)


def test_the_whole_tour_finds_it_and_denies_what_is_not_there():
    assert outcome(after(FRAMES), "Is there a fridge in the kitchen?").text == "Yes"
    for question in ("Is there a piano?", "Is there a suitcase?", "Is there a suitcase in the kitchen?"):
        answer = outcome(after(FRAMES), question)
        assert answer.text == "No" and answer.confidence >= 0.5


def test_a_bound_on_a_count_is_no_surer_than_the_count():
    count = outcome(after(FIRST_ROOM), "How many chairs are there?")
    bound = outcome(after(FIRST_ROOM), f"Are there at most {count.text} chairs?")
    assert bound.text == "Yes" and bound.confidence < 0.5
    assert outcome(after(FIRST_ROOM), "Is there no sofa?").confidence > 0.5


def test_a_tour_indoors_denies_nothing_outside():
    with pytest.raises(CannotTellError, match="outside"):
        outcome(after(FRAMES), "Is there a car outside?")


def test_nothing_is_denied_of_a_room_that_was_never_found():
    with pytest.raises(CannotTellError, match="No bathroom has been found"):
        outcome(after(FRAMES), "Is there a towel in the bathroom?")


def test_what_is_taken_for_granted_is_not_found_and_the_refusal_says_what_is_unexplored():
    with pytest.raises(NotFoundError, match="unexplored"):
        outcome(after(FIRST_ROOM), "Where is the fridge?")


def test_only_the_space_that_is_asked_about_must_have_been_seen():
    scene = after(FIRST_LOOK)
    pose = scene.views[1].camera_pose
    assert outcome(scene, "Is there a suitcase in view?", pose=pose).text == "No"
    with pytest.raises(CannotTellError, match="has been seen"):
        outcome(scene, "Is there a suitcase behind me?", pose=pose)


def test_no_tour_shows_what_is_under_or_inside_furniture():
    assert outcome(after(FRAMES), "Is there a suitcase on the bed?").text == "No"
    with pytest.raises(CannotTellError, match="the bed has been seen"):
        outcome(after(FRAMES), "Is there a suitcase under the bed?")
    with pytest.raises(CannotTellError, match="the refrigerator has been seen"):
        outcome(after(FRAMES), "Is there a bottle in the fridge?", model=Denier())


def test_a_saved_map_is_as_explored_as_it_was():
    scene = after(FIRST_ROOM)
    with pytest.raises(CannotTellError, match="unexplored"):
        outcome(
            replace(scene, object_map=unpack_map(pack_map(scene.object_map, {}))[0]), "Is there a fridge?"
        )


@cache
def in_shades(tint):
    scene = after(FRAMES)
    (level,) = scene.object_map.levels
    shaded = replace(level, colours=np.rint(level.colours.mean(1, keepdims=True) * tint).astype(np.uint8))
    object_map = replace(scene.object_map, levels=(shaded,))
    return replace(scene, object_map=object_map.with_objects(object_map.objects))


@pytest.mark.parametrize("tint", [(1, 1, 1), (1, 0.7, 0.9)], ids=["grey", "infrared"])
@pytest.mark.parametrize(
    "question",
    [
        "Is there a blue chair?",
        "How many grey chairs are there?",
        "What colour is the bed?",
        "Is the bed white?",
        "Is there a reddish chair?",
        "Is there a teal chair?",
    ],
)
def test_a_camera_without_colours_neither_denies_nor_asserts_one(tint, question):
    assert outcome(after(FRAMES), question).text
    with pytest.raises(CannotTellError, match="no colours"):
        outcome(in_shades(tint), question)


def test_it_answers_the_rest_and_lets_no_model_name_a_colour():
    class Describer:
        def answer(self, situation):
            return Answer("It is big and grey", 0.9, "vlm")

    scene = in_shades((1, 1, 1))
    assert all(item.colours is None and item.rgb is None for item in scene.object_map.objects)
    assert outcome(scene, "Is there a bed?").text == "Yes"
    with pytest.raises(CannotTellError, match="no colours"):
        outcome(scene, "What does the bed look like?", model=Describer())
