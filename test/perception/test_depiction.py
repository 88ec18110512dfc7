"""What a picture or a mirror shows is left out, and what stands near one is not."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from camcue_ros.geometry.poses import camera_at
from camcue_ros.object_map.objects import MapObject, Sighting
from camcue_ros.perception.objects.depiction import is_depicted, pictures_among

FRAME = ("camera", 1)
# It hangs on the wall x = 3, and is 2 m wide and 1 m high.
MIRROR = MapObject("mirror", 0.9, np.array([3.0, 0, 1.5]), np.array([2.0, 0.03, 1.0]), np.pi / 2, np.zeros(2))


def proposal(centre, size, eye=(0, 0, 1.5), box=None):
    points = np.array(centre) + np.random.default_rng(0).uniform(-0.5, 0.5, (200, 3)) * size
    view = SimpleNamespace(camera_pose=camera_at(np.array(eye, float), 0.0, 0.0), frame_key=FRAME)
    return SimpleNamespace(claimed=points, detections=[SimpleNamespace(view=view, box=np.array(box))])


@pytest.mark.parametrize(
    "thing, is_shown",
    [
        pytest.param(proposal((3, 0.3, 1.5), (0.02, 0.3, 0.3)), True, id="printed on it"),
        pytest.param(proposal((6, 1.2, 1.5), (0.5, 0.5, 0.5)), True, id="reflected in it"),
        pytest.param(proposal((2.7, 0.3, 1.5), (0.2, 0.3, 0.3)), False, id="in front of it"),
        pytest.param(proposal((3, 1.5, 1.5), (0.02, 0.3, 0.3)), False, id="beside it"),
        pytest.param(proposal((3, 0, 1.5), (0.02, 2, 1)), False, id="itself, under another name"),
        pytest.param(proposal((4, 0, 1.5), (0.5, 0.5, 0.5), eye=(7, 0, 1.5)), False, id="in the next room"),
    ],
)
def test_only_what_lies_in_its_face_or_was_seen_through_it_is_depicted(thing, is_shown):
    assert is_depicted(thing, [MIRROR]) is is_shown


@pytest.mark.parametrize(
    "x, box, is_shown",
    [
        pytest.param(6, (0.2, 0.3, 0.3, 0.5), True, id="within its box in the frame"),
        pytest.param(6, (0.0, 0.3, 0.1, 0.5), False, id="through a doorway beside it"),
        pytest.param(3, (0.2, 0.3, 0.3, 0.5), False, id="on the wall"),
    ],
)
def test_a_reflection_is_known_though_the_mirrors_box_is_too_short(x, box, is_shown):
    mirror = replace(MIRROR, sightings=(Sighting(FRAME, np.array([0.15, 0.2, 0.8, 0.6]), 0.5),))
    thing = proposal((x, 1.3 * x / 3, 1.5), (0.02, 0.3, 0.3), box=box)
    assert is_depicted(thing, [mirror]) is is_shown


def test_a_window_shows_things_that_are_there():
    window = replace(MIRROR, name="window")
    assert pictures_among([window, MIRROR]) == [MIRROR]
