import json
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from support.staged_room import CAMERA, ask, box, staged

from camcue_ros.geometry.poses import camera_at, make_pose, transform
from camcue_ros.language.question.labels import Ask
from camcue_ros.language.question.program import Filter, Mention, Program, Relation
from camcue_ros.language.question.reader import QuestionReader, Reading
from camcue_ros.language.schema import Thing
from camcue_ros.query import Alternative
from camcue_ros.stages import Grounding

# The camera is at the origin facing +x, so +y is on its left.
FURNITURE = (
    box("table", (3, 0, 0.35), (0.8, 1.4, 0.7)),
    box("vase", (3, 0.3, 0.85), (0.2, 0.2, 0.3)),
    box("lamp", (4, 1.6, 0.8), (0.3, 0.3, 1.6)),
    box("clock", (3.2, -0.2, 2.0), (0.05, 0.3, 0.3)),
    box("chair", (3, -1.2, 0.45), (0.45, 0.45, 0.9)),
    box("chair", (4.4, -0.5, 0.6), (0.45, 0.45, 1.2)),
    box("chair", (-0.2, 0.6, 0.45), (0.45, 0.45, 0.9)),
    box("sofa", (0, 2.5, 0.4), (2, 0.9, 0.8)),
    box("door", (-2, 0, 1), (0.05, 0.9, 2)),
    box("window", (0.5, -4, 1.5), (1.2, 0.05, 1)),
    box("cabinet", (5, -2.2, 1), (0.1, 1.6, 2)),
    box("bin", (6.5, -2.9, 0.5)),
)
ROOM = staged(*FURNITURE)

CASES = [
    ("Can I see the lamp?", "", "Yes"),
    ("Can I see the sofa?", "", "No"),
    ("Can I see the bin?", "", "No"),
    ("Is the bin hidden?", "", "Yes"),
    ("Is the bin behind the cabinet?", "", "Yes"),
    ("Is a piano visible?", "", "No"),
    ("Is there a window?", "", "Yes"),
    ("Can I see both the lamp and the door?", "", "No"),
    ("Can I see the lamp or the door?", "", "Yes"),
    ("If I turn around, can I see the door?", "", "Yes"),
    ("What is in front of me if I turn right?", "The sofa; The window", "The window"),
    ("Which of these is visible?", "Door; Piano; Vase", "Vase"),
    ("Which of these is not visible?", "Lamp; Door; Vase", "Door"),
    ("Which can I see, the door or the sofa?", "The door; The sofa; Both; Neither", "Neither"),
    ("Which can I see, the vase or the lamp?", "The vase; The lamp; Both; Neither", "Both"),
    ("Is the lamp visible?", "Yes, on the right; Yes, on the left; No", "Yes, on the left"),
    ("How many chairs can I see?", "", "2"),
    ("How many chairs are there?", "A. none; B. two; C. 3 or more", "C. 3 or more"),
    ("How many chairs are on my left?", "", "1"),
    ("How many chairs are at the table?", "0; 1; 3", "1"),
    ("How many vases are on the table?", "", "1"),
    ("How many clocks are on the table?", "", "0"),
    ("How many pianos can I see?", "One; None", "None"),
    ("Not counting the one beside me, how many chairs are there?", "", "2"),
    ("Are there two chairs in view?", "", "Yes"),
    ("Which is closer, the lamp or the door?", "", "The door"),
    ("Which is farthest?", "The vase; The bin; The sofa", "The bin"),
    ("Which is closer to the lamp, the door or the vase?", "", "The vase"),
    ("Is the window nearer than the door?", "", "No"),
    ("Order from nearest to farthest", "Vase, door, bin; Door, vase, bin", "Door, vase, bin"),
    ("How far is the door?", "", "About 2.0 m"),
    ("How far is the window?", "Under 2 m; 2-3 m; Over 3 m", "Over 3 m"),
    ("Is the door within 3 metres?", "", "Yes"),
    ("Which is taller, the lamp or the table?", "", "The lamp"),
    ("Is the sofa on my left?", "", "Yes"),
    ("Is the sofa not on my left?", "", "No"),
    ("Is the door behind me?", "", "Yes"),
    ("Where is the window?", "", "On your right"),
    ("Where is the door?", "Ahead; Left; Right; Behind me", "Behind me"),
    ("Is the sofa at my nine o'clock?", "", "Yes"),
    ("Which way do I turn to face the window?", "", "Turn right"),
    ("Is the lamp left or right of the table?", "", "Left"),
    ("Is the vase to the right of the lamp?", "", "Yes"),
    ("Where is the clock relative to the table?", "Left; Right; Above; Below", "Above"),
    ("Where is the lamp in the image?", "Left; Centre; Right", "Left"),
    ("Is the vase on the table?", "", "Yes"),
    ("Is the table between me and the cabinet?", "", "No"),
    ("Is the table between the lamp and the window?", "", "Yes"),
    ("What is behind me?", "", "A door"),
    ("What is the nearest object?", "", "A chair"),
    ("What is the nearest thing to the vase?", "", "A table"),
    ("What is on my left?", "The window; The piano; The sofa", "The sofa"),
    ("What is on the table?", "", "A vase"),
    ("What is above the table?", "The clock; The door", "The clock"),
    ("What is the vase standing on?", "", "On the table"),
    ("Is the vase on the table or on the floor?", "", "On the table"),
    ("Is the sofa to my left or to my right?", "", "Left"),
    ("Is the number of chairs odd or even?", "", "Odd"),
    ("Are there more chairs in front of me or behind me?", "", "In front of you"),
    ("Which way should I go to leave the room?", "", "Turn around"),
    ("What on my right lets in daylight?", "", "A window"),
    ("Can I reach the nearest chair?", "", "Yes"),
    ("Can I reach the lamp?", "", "No"),
    ("How high up is the clock?", "", "About 2.0 m"),
    ("What size is the sofa?", "Large; Small", "Large"),
    ("How tall is the lamp?", "", "About 1.6 m"),
    ("How far is the window from the sofa?", "Under 3 m; Over 3 m", "Over 3 m"),
]


def split(options):
    return tuple(filter(None, options.split("; ")))


@pytest.mark.slow
@pytest.mark.parametrize(("question", "options", "expected"), CASES)
def test_answers(question, options, expected):
    answer = ask(ROOM, question, split(options))
    assert answer.text == expected
    assert 0.25 < answer.confidence < 1


@pytest.mark.slow
def test_answers_follow_neither_the_maps_origin_nor_the_order_of_options():
    move = make_pose(camera_at((0, 0, 0), 2.0)[:3, :3] @ camera_at((0, 0, 0), 0)[:3, :3].T, (4e5, -6e6, 0))
    moved = [
        replace(
            item,
            centre=transform(move, item.centre),
            seen_points=transform(move, item.points),
            yaw=item.yaw + 2,
        )
        for item in FURNITURE
    ]
    pose = move @ camera_at((0, 0, 1.2), yaw=0)
    for question, options, expected in CASES:
        assert ask(staged(*moved), question, split(options)[::-1], pose=pose).text == expected, question


def test_the_instance_in_view_is_the_one_meant():
    scene = staged(box("lamp", (-2, 2, 1)), box("lamp", (3, -1, 1)), box("sofa", (3, 0.5, 0.5)))
    assert ask(scene, "Is the lamp left or right of the sofa?").text == "Right"


def test_the_views_depth_hides_objects_only_where_it_was_seen():
    wall = np.full((CAMERA.height, CAMERA.width), 1.5, np.float32)
    assert ask(ROOM, "Can I see the lamp?", depth=wall).text == "No"
    assert ask(ROOM, "Can I see the lamp?", depth=wall, seen=False).text == "Yes"


@pytest.mark.parametrize(
    ("question", "expected"),
    [("Is the lamp left or right of the vase?", "Left"), ("How many lamps can I see?", "1")],
)
def test_a_question_favours_the_reading_that_shows_its_objects(question, expected):
    scene = staged(box("lamp", (3, 0.8, 1)), box("vase", (3, -0.8, 1)))
    facing = Alternative(camera_at((0, 0, 1.2), yaw=0), 0.4)
    grounding = Grounding(camera_at((6, 0, 1.2), yaw=0), 0.6, "landmarks", (facing,))
    answer = ask(scene, question, grounding=grounding)
    assert answer.text == expected
    assert answer.confidence > 0.4


def test_a_pose_from_words_is_less_sure_where_the_answer_is_close():
    scene = staged(box("lamp", (3, 0.3, 1)), box("sofa", (0, 3, 1)))
    grounding = Grounding(camera_at((0, 0, 1.2), yaw=0), 0.9, "landmarks")
    assert ask(scene, "Is the lamp on my left or right?").confidence > 0.8
    assert 0.5 < ask(scene, "Is the lamp on my left or right?", grounding=grounding).confidence < 0.8
    assert ask(scene, "Is the sofa on my left or right?", grounding=grounding).confidence > 0.8


def test_other_readings_of_the_viewpoint_vote_by_their_confidence():
    turned = Alternative(camera_at((0, 0, 1.2), yaw=np.pi), 0.25)
    grounding = Grounding(camera_at((0, 0, 1.2), yaw=0), 0.75, "landmarks", (turned,))
    answer = ask(ROOM, "Where is the sofa?", ("Left", "Right", "Cannot tell"), grounding=grounding)
    chances = json.loads(answer.details["option_probabilities"])
    assert chances == pytest.approx({"Left": 0.75, "Right": 0.25, "Cannot tell": 0}, abs=0.01)


def test_what_the_question_takes_for_granted_picks_the_reading():
    turned = Alternative(camera_at((0, 0, 1.2), yaw=0), 0.3)
    grounding = Grounding(camera_at((0, 0, 1.2), yaw=np.pi), 0.6, "landmarks", (turned,))
    assert ask(ROOM, "Is the lamp on my left or right?", grounding=grounding).text == "Right"
    assert ask(ROOM, "Is the lamp that I see on my left or right?", grounding=grounding).text == "Left"


def test_what_hangs_on_the_wall_behind_a_seat_is_not_on_it():
    scene = staged(
        box("sofa", (3, 0, 0.4), (0.9, 2, 0.8)),
        box("banner", (3.4, 0, 1.6), (0.1, 1.2, 1.6)),
        box("cushion", (3, 0.6, 0.6), (0.2, 0.4, 0.3)),
    )
    assert ask(scene, "What is on the sofa?").text == "A cushion"
    assert ask(scene, "Is the banner on the sofa?").text == "No"


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Are all the chairs in front of me?", "No"),
        ("Are the chairs all in view?", "No"),
        ("Are all of the chairs taller than the vase?", "Yes"),
        ("Can I see any chairs at all?", "Yes"),
    ],
)
def test_what_is_said_of_all_must_hold_of_each(question, expected):
    assert ask(ROOM, question).text == expected


def test_a_phrase_that_was_only_partly_read_still_picks_pictures_for_a_model():
    lamp = Mention(Thing("lamp"), (Filter(Relation.NEAR),), definite=True)
    scene = staged(box("lamp", (3, 0, 1), colour=(200, 30, 30)))
    reading = Reading(Program(Ask.LOOK, (lamp,), unread=("near",)), 1.0)
    with patch.object(QuestionReader, "read", return_value=reading):
        assert ask(scene, "What is the lamp by made of?").focus
