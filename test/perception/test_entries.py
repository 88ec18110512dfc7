import numpy as np
import pytest

from camcue_ros.object_map.objects import MapObject, Sighting
from camcue_ros.perception.objects.entries import duplicates, is_neighbour

LEFT, RIGHT = np.array([0.1, 0.2, 0.4, 0.5]), np.array([0.4, 0.2, 0.7, 0.5])


def screen(confidence, x, width, frame, box, score):
    place, size = np.array([x, 0, 1.5]), np.array([width, 0.1, 0.5])
    sightings = (Sighting(("camera", frame), box, score),)
    return MapObject("television", confidence, place, size, 0.0, np.zeros(2), sightings=sightings)


@pytest.mark.parametrize(
    "frame, box, score, is_duplicate",
    [
        pytest.param(1, RIGHT, 0.4, False, id="beside it in one frame"),
        pytest.param(2, RIGHT, 0.4, True, id="in another frame"),
        pytest.param(1, LEFT + 0.05, 0.4, True, id="over it"),
        pytest.param(1, RIGHT, 0.1, True, id="faint"),
    ],
)
def test_a_thing_within_a_namesake_is_part_of_it_unless_they_were_seen_apart(frame, box, score, is_duplicate):
    both, second = screen(0.9, 0, 1.6, 1, LEFT, 0.4), screen(0.6, 0.4, 0.7, frame, box, score)
    assert (second in duplicates([both, second])) is is_duplicate


@pytest.mark.parametrize(
    "name, confidence, x, is_apart",
    [
        pytest.param("cushion", 0.7, 0.25, True, id="beside another thing"),
        pytest.param("cushion", 0.7, 0.05, False, id="in its very place"),
        pytest.param("cushion", 0.2, 0.25, False, id="beside a doubtful one"),
        pytest.param("lamp", 0.7, 0.25, False, id="beside a namesake"),
    ],
)
def test_a_find_is_not_laid_over_a_listed_thing_that_it_only_overlaps(name, confidence, x, is_apart):
    size = np.array([0.4, 0.4, 0.8])
    find = MapObject("floor lamp", 0.6, np.array([0, 0, 0.4]), size, 0.0, np.zeros(2))
    entry = MapObject(name, confidence, np.array([x, 0, 0.4]), size, 0.0, np.zeros(2))
    assert is_neighbour(find, entry) is is_apart
