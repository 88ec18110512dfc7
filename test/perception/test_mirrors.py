from dataclasses import replace

import numpy as np
import pytest
from support.true_scene import TrueBoxes, furnished, mapped

from camcue_ros.sim.drive import camera_mount, tour

pytestmark = pytest.mark.slow


def with_deep_picture(name):
    """The room's largest picture has that name, and the depth of a wall two metres behind it."""
    room, _ = furnished()
    picture = max(room.named("picture"), key=lambda item: item.size.max())
    index, boxes, views = room.items.index(picture), TrueBoxes(), []
    room = replace(
        room, items=tuple(replace(each, name=name) if each is picture else each for each in room.items)
    )
    for base in tour(room, 36):
        view = boxes.look(room, base @ camera_mount(1.0))
        distance = (view.camera_pose[:2, 3] - picture.centre[:2]) @ picture.front
        is_glass = boxes.shown[view.keyframe.stamp_ns][1] == index
        depth = np.where(is_glass, view.depth * (1 + 2 / distance), view.depth).astype(np.float32)
        views.append(replace(view, depth=depth))
    object_map = mapped(views, boxes).object_map
    behind = (picture.centre[:2] - object_map.levels[0].points[:, :2]) @ picture.front
    return picture, object_map, (behind > 1).sum()


def test_a_mirror_hangs_on_its_wall_with_no_room_behind_it():
    picture, object_map, points_behind = with_deep_picture("mirror")
    assert object_map.find("mirror")[0].centre == pytest.approx(picture.centre, abs=0.2)
    assert points_behind == 0


def test_what_a_window_shows_stays():
    assert with_deep_picture("window")[2] > 100
