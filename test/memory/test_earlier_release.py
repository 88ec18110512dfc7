"""A memory that the last release mapped, edited and saved, in format 3. Never write the file again.

It has two frames of the sofa in `furnish(5)`, without the detector's outputs, which are large.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

from camcue_ros.backend.local import open_pipeline
from camcue_ros.config import Settings
from camcue_ros.errors import NotFoundError
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at
from camcue_ros.memory.keyframe import PosedFrame
from camcue_ros.pipeline import Pipeline
from camcue_ros.recordings.sources import remember
from camcue_ros.sim.render import render
from camcue_ros.sim.room import furnish

SAVED = Path(__file__).with_name("version_3_mapped.camcue")
LISTED = {
    **{1: "potted plant", 2: "plant pot", 5: "sofa", 6: "lamp", 12: "footstool", 14: "vase", 15: "wall"},
    **dict.fromkeys((3, 8, 10, 11, 13), "cushion"),
    **dict.fromkeys((16, 17, 18, 19), "floor"),
    **{20: "kettle", 21: "place"},
}


def assert_edited(pipeline):
    """The sofa was named, the table renamed and the picture removed. A kettle and a place were added."""
    listed = {item.id: item for item in pipeline.scene().object_map.listed()}
    sofa, table, kettle, dock = (listed[identity] for identity in (5, 12, 20, 21))
    assert [(item.name, *item.own_names) for item in (sofa, table, kettle, dock)] == [
        ("sofa", "Nan's seat"),
        ("footstool",),
        ("kettle",),
        ("place", "the dock"),
    ]
    assert sofa.centre[:2] == pytest.approx([5.47, 3.26], abs=0.3)
    assert table.centre[:2] == pytest.approx([5.35, 4.45], abs=0.3)
    assert kettle.centre == pytest.approx([6.5, 4.0, -0.15])
    assert [*dock.centre[:2], dock.yaw] == pytest.approx([4.4, 4.2, 0.5])
    assert not {"picture", "table", "coffee table"} & {item.name for item in listed.values()}


def test_it_opens_whole_with_its_ids_names_and_edits(tmp_path, caplog):
    keyframes = remember(SAVED, Settings()).snapshot().keyframes
    assert [(each.image.shape, each.depth.shape) for each in keyframes] == [((150, 200, 3), (150, 200))] * 2
    pipeline = open_pipeline(Path(shutil.copy(SAVED, tmp_path)), Settings())
    listed = {item.id: item.name for item in pipeline.scene().object_map.listed()}
    # Its structure is worked out again, as in that release, and the floor may then come in more rectangles.
    assert {n: name for n, name in listed.items() if n in LISTED or name != "floor"} == LISTED
    assert_edited(pipeline)
    assert "damaged" not in caplog.text


@pytest.mark.slow
def test_its_ids_and_edits_outlast_a_new_keyframe_and_a_new_map():
    memory, room = remember(SAVED, Settings()), furnish(5)
    pipeline = Pipeline(Settings(), memory)
    assert_edited(pipeline)

    (television,) = room.named("television")
    place = television.centre[:2] + 2.4 * television.front
    pose = camera_at([*place, room.floor_z + 1.4], np.arctan2(*-television.front[::-1]), -0.3)
    camera = Intrinsics.from_field_of_view(320, 240, np.radians(70))
    seen = render(room, pose, camera)
    assert memory.add(
        PosedFrame(stamp_ns=10**11, image=seen.image, depth=seen.depth, intrinsics=camera, camera_pose=pose)
    )
    pipeline.index()

    objects = pipeline.objects
    assert_edited(pipeline)
    names = ("Nan's seat", "sofa", "the dock", "potted plant", "lamp")
    assert [objects.find(name)[0].id for name in names] == [5, 5, 21, 1, 6]
    with pytest.raises(NotFoundError):
        objects.find("picture")
    # Only the new frame shows that side of the room, so the map was made again.
    new = [item for item in objects.find() if item.centre[1] > television.centre[1] - 1]
    assert new and min(item.id for item in new) > max(LISTED)
