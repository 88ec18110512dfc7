"""Things that are taken away leave the map, however small or flat, and all others stay."""

from dataclasses import replace

import numpy as np
import pytest
from support.true_scene import TrueBoxes, furnished, mapped, scene_of

from camcue_ros.sim.drive import camera_mount, tour

pytestmark = pytest.mark.slow
SMALL_AND_FLAT = {"laptop", "clock", "picture"}


def names_in(scene):
    return {item.name for item in scene.object_map.things()}


@pytest.mark.parametrize("seed", [0, 2, 8])
def test_small_and_flat_things_leave_and_the_rest_stays(seed):
    room, before = furnished(seed)
    emptier = replace(room, items=tuple(item for item in room.items if item.name not in SMALL_AND_FLAT))
    assert names_in(before) >= SMALL_AND_FLAT
    assert names_in(scene_of(room, emptier, emptier)) == names_in(before) - SMALL_AND_FLAT


def dimmed(keyframe, is_picture):
    return replace(keyframe, image=keyframe.image // 2)


def hidden_by_something_without_depth(keyframe, is_picture):
    image = np.where(is_picture[..., None], 0, keyframe.image)
    return replace(keyframe, image=image, depth=np.where(is_picture, 0, keyframe.depth))


@pytest.mark.parametrize("changed", [dimmed, hidden_by_something_without_depth])
def test_things_stay_though_the_detector_misses_them_on_later_tours(changed, monkeypatch):
    (room, before), boxes = furnished(0), TrueBoxes()
    views = [boxes.look(room, base @ camera_mount(1.0)) for _ in range(3) for base in tour(room, 36)]
    picture, found = room.items.index(room.named("picture")[0]), TrueBoxes.found
    for number in range(36, len(views)):
        keyframe = changed(views[number].keyframe, boxes.shown[number][1] == picture)
        views[number] = replace(views[number], keyframe=keyframe)

    def at_first(self, keyframe):
        return found(self, keyframe) if keyframe.id < 36 else (np.empty((0, 4)), [])

    monkeypatch.setattr(TrueBoxes, "found", at_first)
    assert names_in(mapped(views, boxes)) == names_in(before)
