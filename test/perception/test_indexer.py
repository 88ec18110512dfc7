from dataclasses import replace

import pytest
from support.true_scene import TrueBoxes, furnished

from camcue_ros.config import Settings
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.memory.memory import Memory
from camcue_ros.perception import indexer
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
