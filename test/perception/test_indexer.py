from dataclasses import replace

import numpy as np
import pytest
from support.true_scene import TrueBoxes, furnished

from camcue_ros.config import Settings
from camcue_ros.geometry.poses import make_pose
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.memory.memory import Memory
from camcue_ros.perception import indexer
from camcue_ros.perception.objects import level_objects
from camcue_ros.perception.objects.claims import claims_of
from camcue_ros.sim.drive import camera_mount, tour
from camcue_ros.views.scene import Wanted


@pytest.mark.slow
def test_a_map_that_a_query_finished_is_saved_as_complete_once_depth_has_settled(monkeypatch):
    boxes = TrueBoxes()
    monkeypatch.setattr(indexer, "Recogniser", lambda *_: boxes)
    frames = [
        boxes.look(furnished()[0], base @ camera_mount(1.0)).keyframe for base in tour(furnished()[0], 16)
    ]
    holed = frames[0].depth.copy()
    holed[40:60, 50:75] = 0

    def opened(keyframes, attachments=None):
        memory = Memory(Settings().memory)
        memory.restore(keyframes, attachments)
        return memory, indexer.Indexer(Settings(), memory, AttachmentCache(None))

    def idle_steps(each):
        return sum(iter(each.step, False))

    memory, live = opened([replace(frames[0], depth=holed), *frames[1:8], *frames[9:]])
    idle_steps(live)
    assert memory.add(frames[8])
    live.scene(Wanted())
    idle_steps(live)
    saved = memory.snapshot()
    assert idle_steps(opened(saved.keyframes, saved.attachments)[1]) <= 1


@pytest.mark.slow
def test_a_new_keyframe_leaves_the_claims_of_another_room_as_they_are(monkeypatch):
    boxes, room, made = TrueBoxes(), furnished()[0], []
    monkeypatch.setattr(indexer, "Recogniser", lambda *_: boxes)
    monkeypatch.setattr(level_objects, "claims_of", lambda *args: made.append(claims_of(*args)) or made[-1])
    here = [boxes.look(room, base @ camera_mount(1.0)).keyframe for base in tour(room, 12)]
    away = make_pose(np.eye(3), (18, 0, 0))
    there = [replace(each, camera="other", camera_pose=away @ each.camera_pose) for each in here]
    memory = Memory(Settings().memory)
    memory.restore([*there, *here[:5], *here[6:]])
    live = indexer.Indexer(Settings(), memory, AttachmentCache(None))
    live.finish()
    made.clear()
    assert memory.add(here[5])
    live.finish()
    (level,) = live.scene().object_map.levels
    assert made and all(each.view.keyframe.camera != "other" for each in made)

    last, plan = made[-1], level.floor_plan
    assert last.hold_for(last.detections, last.tiles, plan)
    assert not last.hold_for(last.detections[1:], last.tiles, plan)
    assert not last.hold_for(last.detections, last.tiles, replace(plan, floor_z=plan.floor_z + 0.2))
    assert not last.hold_for(last.detections, last.tiles, replace(plan, wall=~plan.wall))
