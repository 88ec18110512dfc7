"""An acknowledged edit is on disk, and the node finds it again. No test here lets the node exit in peace."""

import shutil
from dataclasses import replace

import pytest
from support.messages import planar
from support.visits import first_visit, in_map, second_visit

from camcue_ros.backend.local import open_pipeline
from camcue_ros.config import Settings, override
from camcue_ros.geometry.poses import invert, transform
from camcue_ros.memory.memory import Memory
from camcue_ros.memory.store import read_keyframes
from camcue_ros.pipeline import Pipeline
from camcue_ros.recordings.sources import remember
from camcue_ros.recordings.tum import write_tum
from camcue_ros.ros.archive import Archive

pytestmark = pytest.mark.slow
NEW_ORIGIN = planar(2.0, -1.0, 1.2)


class Robot:
    """The node's parts, put together as its session does."""

    def __init__(self, folder, autosave="", name="/camcue"):
        self.settings = override(Settings(), {"node.memory_folder": str(folder), "node.autosave": autosave})
        self.memory = Memory(self.settings.memory)
        self.archive = Archive(self.settings, self.memory, name)
        self.archive.restore()
        self.pipeline = Pipeline(self.settings, self.memory)
        self.pipeline.objects.keep_in(self.archive.journals)

    def see(self, frames):
        for frame in frames:
            self.memory.add(frame)
        self.archive.review()
        return self

    def name_here(self, name):
        with self.memory.held():
            return self.pipeline.objects.name_place(name, self.memory.snapshot().camera_pose[:3, 3])

    def places(self):
        return places(self.pipeline)


def places(pipeline):
    pipeline.objects.refresh()
    return {item.own_names[0]: item for item in pipeline.scene().object_map.objects if item.own_names}


@pytest.mark.parametrize("autosave", ["", "home"])
def test_the_next_start_has_the_edits(tmp_path, autosave):
    robot = Robot(tmp_path, autosave).see(first_visit()[:4])
    assert not list(tmp_path.iterdir())
    dock, desk = robot.name_here("dock"), robot.see(first_visit()[4:6]).name_here("desk")
    found = Robot(tmp_path, autosave).places()
    assert {name: item.id for name, item in found.items()} == {"dock": dock.id, "desk": desk.id}
    assert found["desk"].centre == pytest.approx(desk.centre, abs=0.001)


def test_only_the_node_that_edited_carries_on_and_only_until_it_is_cleared(tmp_path):
    (robot := Robot(tmp_path).see(first_visit()[:3])).name_here("dock")
    assert not len(Robot(tmp_path, name="/robot2/camcue").memory)
    robot.archive.clear()
    again = Robot(tmp_path)
    assert not len(again.memory)
    again.archive.load("edited")
    assert list(again.places()) == ["dock"]


def test_loading_an_earlier_save_keeps_the_edits_and_another_memory_says_where_they_are(tmp_path):
    Robot(tmp_path).see(second_visit()[:3]).archive.save("office")
    robot = Robot(tmp_path).see(first_visit()[:3])
    robot.archive.save("home")
    robot.name_here("dock")
    robot.archive.load("home")
    assert list(robot.places()) == ["dock"]
    assert "kept with 'home'" in robot.archive.load("office") and not robot.places()
    assert list(Robot(tmp_path).places()) == ["dock"]


def test_a_node_and_a_command_share_a_file(tmp_path):
    robot = Robot(tmp_path, "home").see(first_visit()[:3])
    robot.archive.autosave()
    command = open_pipeline(tmp_path / "home.camcue", Settings())
    command.objects.name_place("first", (1, 1, 0))
    robot.see(first_visit()[3:5]).name_here("second")
    robot.archive.autosave()
    command.objects.name_place("third", (1, 2, 0))
    assert set(robot.places()) == set(places(command)) == {"first", "second", "third"}
    robot.archive.autosave()
    assert [path.name for path in tmp_path.glob("*.camcue")] == ["home.camcue"]
    copy = shutil.copy(tmp_path / "home.camcue", tmp_path / "camcue-edits" / "copy.camcue")
    assert len(read_keyframes(copy)) == 5
    assert len(places(Pipeline(Settings(), remember(copy, Settings())))) == 3


@pytest.mark.parametrize("autosave", ["", "home"])
@pytest.mark.parametrize("is_noticed", [True, False])
def test_an_edit_made_while_lost_moves_into_place_when_the_localiser_recovers(tmp_path, autosave, is_noticed):
    dock = Robot(tmp_path, autosave).see(first_visit()).name_here("dock")
    robot = Robot(tmp_path, autosave)
    earlier = {each.id for each in robot.memory.snapshot().keyframes}
    for frame in in_map(NEW_ORIGIN, second_visit()):
        robot.memory.add(frame)
    if is_noticed:
        robot.see([])
    lost = robot.name_here("bin")
    assert list(robot.see([]).places()) == ["bin"] and lost.id != dock.id

    later = [each for each in robot.memory.snapshot().keyframes if each.id not in earlier]
    robot.memory.move({each.id: invert(NEW_ORIGIN) @ each.camera_pose for each in later})
    for found in (robot.see([]).places(), Robot(tmp_path, autosave).places()):
        assert found["dock"].centre == pytest.approx(dock.centre, abs=0.001)
        assert found["bin"].centre == pytest.approx(transform(invert(NEW_ORIGIN), lost.centre), abs=0.01)


def test_a_new_origin_keeps_the_earlier_edits_and_gives_out_no_id_again(tmp_path):
    (robot := Robot(tmp_path).see(first_visit())).name_here("dock")
    before = {item.id for item in robot.pipeline.scene().object_map.objects}
    robot.archive.origin.on_restart()
    robot.see(in_map(NEW_ORIGIN, second_visit())).name_here("bin")
    assert list(robot.places()) == ["bin"] == list(Robot(tmp_path).places())
    assert before.isdisjoint(item.id for item in robot.pipeline.scene().object_map.objects)
    robot.archive.load("edited")
    assert list(robot.places()) == ["dock"]


def test_a_recording_opened_again_has_its_edits_and_another_at_its_path_has_none(tmp_path):
    settings = override(Settings(), {"node.memory_folder": str(tmp_path / "kept")})
    write_tum(tmp_path / "room", first_visit()[:3])
    first, second = (open_pipeline(tmp_path / "room", settings) for _ in range(2))
    first.objects.name_place("dock", (1, 1, 0))
    second.objects.name_place("bin", (1, 2, 0))
    fewer = replace(settings, memory=replace(settings.memory, max_keyframes=2))
    assert set(places(first)) == set(places(open_pipeline(tmp_path / "room", fewer))) == {"dock", "bin"}
    shutil.rmtree(tmp_path / "room")
    write_tum(tmp_path / "room", second_visit()[:3])
    assert not places(open_pipeline(tmp_path / "room", settings))


@pytest.mark.parametrize("autosave", ["", "home"])
@pytest.mark.parametrize(
    "first", [lambda robot: robot.name_here("dock"), lambda robot: robot.archive.save("old")]
)
def test_an_edit_comes_back_with_the_frames_that_were_seen_since_the_last_save(tmp_path, autosave, first):
    first(robot := Robot(tmp_path, autosave).see(first_visit()[:2]))
    robot.see(first_visit()[2:6]).name_here("bin")
    again = Robot(tmp_path, autosave)
    assert len(again.memory) == len(robot.memory) > 2 and "bin" in again.places()


def test_the_next_start_opens_the_latest_save_of_the_edited_memory(tmp_path):
    (robot := Robot(tmp_path).see(first_visit()[:2])).archive.save("morning")
    robot.see(first_visit()[2:6]).archive.save("evening")
    robot.name_here("bin")
    assert len(Robot(tmp_path).memory) == len(robot.memory)
    assert sorted(path.stem for path in tmp_path.glob("*.camcue")) == ["evening", "morning"]
