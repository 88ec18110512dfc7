"""Which detections the words of a recording may rest on."""

from types import SimpleNamespace

from support.staged_room import box

from camcue_ros.language.schema import ROOM
from camcue_ros.offline.curation.survey import survey

RED, BLUE = (200, 30, 30), (30, 60, 200)


def surveyed(*landmarks):
    everything = [*landmarks, box(ROOM, (0, 0, 0.05), (8, 6, 0.1))]
    scene = SimpleNamespace(
        things=lambda: landmarks,
        find=lambda noun: [each for each in everything if each.name == noun],
    )
    (room,) = survey(scene)
    return [(item.name, item.colour) for item in room.items]


def test_people_doubts_and_things_outside_are_left_out():
    kept = box("desk", (1, 1, 0.2))
    others = [box("vase", (2, 0, 1), confidence=0.5)]
    assert surveyed(kept, *others, box("person", (0, 0, 1)), box("bed", (7, 0, 1))) == [("desk", None)]


def test_a_colour_tells_things_apart_only_if_all_of_theirs_are_known():
    red, blue = box("chair", (1, 1, 0.2), colour=RED), box("chair", (-1, 1, 0.2), colour=BLUE)
    assert surveyed(red, blue) == [("chair", "red"), ("chair", "blue")]
    assert surveyed(red, box("chair", (0, -1, 0.2))) == [("chair", None)] * 2
