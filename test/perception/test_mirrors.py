from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from support.true_scene import TrueBoxes, furnished, mapped

from camcue_ros.config import Settings
from camcue_ros.geometry.poses import camera_at
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.memory.memory import Memory
from camcue_ros.perception import indexer
from camcue_ros.perception.structure.mirrors import Mirror
from camcue_ros.pipeline import Pipeline
from camcue_ros.sim.drive import camera_mount, tour

pytestmark = pytest.mark.slow


def deep_picture(name):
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
    return picture, boxes, views


def points_behind(picture, object_map):
    return ((picture.centre[:2] - object_map.levels[0].points[:, :2]) @ picture.front > 1).sum()


def indexer_of(frames, boxes, monkeypatch, attachments=None):
    monkeypatch.setattr(indexer, "Recogniser", lambda *_: boxes)
    memory = Memory(Settings().memory)
    memory.restore(frames, attachments)
    return memory, indexer.Indexer(Settings(), memory, AttachmentCache(None))


def test_a_mirror_hangs_on_its_wall_with_no_room_behind_it():
    picture, boxes, views = deep_picture("mirror")
    object_map = mapped(views, boxes).object_map
    assert object_map.find("mirror")[0].centre == pytest.approx(picture.centre, abs=0.2)
    assert points_behind(picture, object_map) == 0


def test_what_a_window_shows_stays():
    picture, boxes, views = deep_picture("window")
    assert points_behind(picture, mapped(views, boxes).object_map) > 100


def test_a_saved_mirror_counts_before_it_is_found_again(monkeypatch):
    picture, boxes, views = deep_picture("mirror")
    frames = [replace(view.keyframe, depth=view.depth) for view in views]
    memory, first = indexer_of(frames[:-1], boxes, monkeypatch)
    first.finish()
    saved = memory.snapshot()
    memory, second = indexer_of(saved.keyframes, boxes, monkeypatch, saved.attachments)
    assert memory.add(frames[-1])
    assert points_behind(picture, second.scene().object_map) == 0


def test_removing_a_mirror_brings_back_what_was_behind_it(monkeypatch):
    picture, boxes, views = deep_picture("mirror")
    monkeypatch.setattr(indexer, "Recogniser", lambda *_: boxes)
    memory = Memory(Settings().memory)
    memory.restore([replace(view.keyframe, depth=view.depth) for view in views])
    pipeline = Pipeline(Settings(), memory)
    pipeline.objects.remove(pipeline.objects.find("mirror")[0].id)
    assert points_behind(picture, pipeline.objects.map()) > 100
    pipeline.objects.undo()
    assert points_behind(picture, pipeline.objects.map()) == 0


def test_what_the_camera_went_through_is_no_mirror():
    def path(*places):
        return [SimpleNamespace(camera_pose=camera_at((*place, 1), 0.0)) for place in places]

    mirror = Mirror((0, 0, 1), (1, 0.05, 2), 0.0)
    assert mirror.was_crossed(path((0, -0.3), (0.1, 0.3)))
    assert not mirror.was_crossed(path((0, -0.5), (2, -0.3), (2, 0.3), (0, 0.5)))
