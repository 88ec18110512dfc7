"""Things that are taken away leave the map, however small or flat, and all others stay."""

from dataclasses import replace

import numpy as np
import pytest
from support.true_scene import TrueBoxes, furnished, mapped, scene_of

from camcue_ros.sim.drive import camera_mount, tour

pytestmark = pytest.mark.slow
SMALL_AND_FLAT = ("laptop", "clock", "picture")


def names_in(scene):
    return sorted(item.name for item in scene.object_map.things())


@pytest.mark.parametrize("seed", [0, 2, 8])
def test_small_and_flat_things_leave_and_the_rest_stays(seed):
    room, before = furnished(seed)
    emptier = replace(room, items=tuple(item for item in room.items if item.name not in SMALL_AND_FLAT))
    assert set(names_in(before)) >= set(SMALL_AND_FLAT)
    after = names_in(scene_of(room, emptier, emptier))
    assert set(after) == set(names_in(before)) - set(SMALL_AND_FLAT)


@pytest.mark.parametrize("light", [1.0, 0.5])
def test_a_thing_that_the_detector_stops_finding_stays_in_any_light(light, monkeypatch):
    (room, before), boxes = furnished(), TrueBoxes()
    first, second = ([boxes.look(room, base @ camera_mount(1.0)) for base in tour(room, n)] for n in (36, 40))
    dimmed = [
        replace(view, keyframe=replace(view.keyframe, image=np.uint8(view.image * light))) for view in second
    ]
    found = TrueBoxes.found

    def at_first(self, keyframe):
        return found(self, keyframe) if keyframe.id < len(first) else (np.empty((0, 4)), [])

    monkeypatch.setattr(TrueBoxes, "found", at_first)
    assert set(names_in(mapped([*first, *dimmed], boxes))) == set(names_in(before))


def test_a_thing_stays_while_something_without_depth_hides_it(monkeypatch):
    (room, before), boxes = furnished(), TrueBoxes()
    first, second = ([boxes.look(room, base @ camera_mount(1.0)) for base in tour(room, n)] for n in (36, 40))
    picture, found = room.items.index(room.named("picture")[0]), TrueBoxes.found

    def hidden(view):
        is_covered = boxes.shown[view.keyframe.stamp_ns][1] == picture
        image, depth = np.where(is_covered[..., None], 0, view.image), np.where(is_covered, 0, view.depth)
        return replace(view, keyframe=replace(view.keyframe, image=image, depth=depth))

    def at_first(self, keyframe):
        return found(self, keyframe) if keyframe.id < len(first) else (np.empty((0, 4)), [])

    monkeypatch.setattr(TrueBoxes, "found", at_first)
    assert "picture" in set(names_in(before)) & set(names_in(mapped([*first, *map(hidden, second)], boxes)))
