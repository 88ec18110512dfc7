"""Nothing saved vanishes unasked, and the frames of two maps stay apart."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.messages import frame_at, planar
from support.visits import first_visit, in_map, other_room, second_visit, without_depth

from camcue_ros.config import Settings, override
from camcue_ros.geometry.poses import camera_at, invert
from camcue_ros.memory.memory import Memory
from camcue_ros.memory.store import read_keyframes
from camcue_ros.ros.archive import Archive

NEW_ORIGIN = planar(2.0, -1.0, 1.2)


def views(*numbers):
    return [frame_at(camera_at((0.3 * n - 1, 0, 1), 0.3 * n), stamp_ns=n) for n in numbers]


def stamps(frames):
    return sorted(frame.stamp_ns for frame in frames)


class Robot:
    def __init__(self, folder, **changes):
        settings = override(
            Settings(), {"node.autosave": "home", "node.memory_folder": str(folder), **changes}
        )
        self.memory = Memory(settings.memory)
        self.archive = Archive(settings, self.memory)
        self.archive.restore()

    def see(self, frames):
        for frame in frames:
            self.memory.add(frame)
        self.archive.autosave()
        return self

    def keyframes(self):
        return self.memory.snapshot().keyframes


def saved(folder):
    return {
        path.name.removesuffix(".camcue"): stamps(read_keyframes(path)) for path in folder.glob("*.camcue")
    }


def test_frames_after_a_clearing_get_their_own_file_until_the_user_says_otherwise(tmp_path):
    robot = Robot(tmp_path).see(views(1, 2, 3))
    for number in (4, 5):
        robot.memory.clear()
        robot.see([]).see(views(number))
    assert saved(tmp_path) == {"home": [1, 2, 3], "home.autosave-2": [4], "home.autosave-3": [5]}
    assert "home.autosave-3" in robot.archive.problem
    robot.archive.save("home")
    robot.see(views(6))
    assert saved(tmp_path)["home"] == [5, 6] and not robot.archive.problem


def test_loading_another_memory_changes_neither_file(tmp_path):
    Robot(tmp_path, **{"node.autosave": "office"}).see(views(5, 6))
    robot = Robot(tmp_path).see(views(1, 2, 3))
    robot.archive.load("office")
    robot.see(views(7))
    assert saved(tmp_path) == {"home": [1, 2, 3], "office": [5, 6], "home.autosave-2": [5, 6, 7]}
    robot.archive.load("home")
    robot.see(views(4))
    assert saved(tmp_path)["home"] == [1, 2, 3, 4] and not robot.archive.problem


def test_a_lower_limit_leaves_the_file_whole(tmp_path):
    Robot(tmp_path).see(views(1, 2, 3, 4, 5))
    robot = Robot(tmp_path, **{"memory.max_keyframes": 3}).see(views(9))
    assert saved(tmp_path) == {"home": [1, 2, 3, 4, 5], "home.autosave-2": stamps(robot.keyframes())}
    assert "Only 3 of the 5" in robot.archive.problem and "Only 3 of the 5" in robot.archive.load("home")


@pytest.mark.parametrize("before", [[], [0]])
def test_two_nodes_with_one_name_lose_nothing(tmp_path, before):
    Robot(tmp_path).see(views(*before))
    robots = [Robot(tmp_path), Robot(tmp_path)]
    with ThreadPoolExecutor(2) as pool:
        for pair in ((1, 5), (2, 6), (3, 7)):
            list(pool.map(Robot.see, robots, map(views, pair)))
    assert sorted(saved(tmp_path).values()) == [[*before, 1, 2, 3], [*before, 5, 6, 7]]
    assert sum("another node" in robot.archive.problem for robot in robots) == 1


def test_a_file_put_there_by_someone_else_stays_and_a_deleted_one_comes_back(tmp_path):
    robot = Robot(tmp_path).see(views(1))
    (tmp_path / "home.camcue").unlink()
    robot.see(views(2))
    assert saved(tmp_path) == {"home": [1, 2]}
    Robot(tmp_path, **{"node.autosave": ""}).see(views(7)).archive.save("home")
    robot.see([])
    assert saved(tmp_path) == {"home": [7], "home.autosave-2": [1, 2]}


def test_new_frames_are_saved_beside_a_file_that_cannot_be_read(tmp_path):
    (tmp_path / "home.camcue").write_bytes(b"damaged")
    assert "damaged" in Robot(tmp_path).see(views(1)).archive.problem
    assert (tmp_path / "home.camcue").read_bytes() == b"damaged"
    assert stamps(read_keyframes(tmp_path / "home.autosave-2.camcue")) == [1]


@pytest.mark.slow
def test_an_ordinary_restart_carries_on_without_a_word(tmp_path):
    Robot(tmp_path).see(first_visit())
    robot = Robot(tmp_path)
    for frame in other_room()[:3] + second_visit():
        assert not robot.see([frame]).archive.problem
    assert [path.name for path in tmp_path.iterdir()] == ["home.camcue"]
    assert saved(tmp_path)["home"] == stamps(robot.keyframes()) and len(robot.memory) > len(first_visit())


@pytest.mark.slow
@pytest.mark.parametrize("camera", [list, without_depth])
def test_a_new_origin_parts_the_frames_even_after_a_mix_was_saved(tmp_path, camera):
    count = len(Robot(tmp_path).see(camera(first_visit())).memory)
    before = (tmp_path / "home.camcue").read_bytes()
    frames = camera(in_map(planar(30, 0, 1), other_room()[-1:] + second_visit()))
    robot = Robot(tmp_path).see(frames[:1])
    assert len(saved(tmp_path)["home"]) == count + 1
    robot.see(frames[1:])
    assert (tmp_path / "home.camcue").read_bytes() == before and len(list(tmp_path.iterdir())) == 2
    assert saved(tmp_path)["home.autosave-2"] == stamps(robot.keyframes()) == stamps(frames)
    assert "new origin" in robot.archive.problem


@pytest.mark.slow
def test_the_frames_are_joined_again_once_the_robot_is_localised(tmp_path):
    earlier = Robot(tmp_path).see(first_visit()).keyframes()
    robot = Robot(tmp_path).see(in_map(NEW_ORIGIN, second_visit()))
    later = robot.keyframes()
    assert "new origin" in robot.archive.problem
    robot.memory.move({k.id: invert(NEW_ORIGIN) @ k.camera_pose for k in later})
    assert not robot.see([]).archive.problem
    assert saved(tmp_path) == {"home": stamps(earlier + later)}

    robot.memory.move({k.id: k.camera_pose for k in later})  # and SLAM starts again
    assert "new origin" in robot.see([]).archive.problem and stamps(robot.keyframes()) == stamps(later)
    for keyframe, original in zip(
        read_keyframes(tmp_path / "home.camcue")[-3:], second_visit()[-3:], strict=True
    ):
        np.testing.assert_allclose(keyframe.camera_pose, original.camera_pose, atol=1e-9)


@pytest.mark.slow
def test_frames_from_before_a_restart_of_the_robot_alone_are_saved_whole(tmp_path):
    robot = Robot(tmp_path).see(first_visit()[:3])
    for frame in first_visit()[3:]:
        robot.memory.add(frame)
    earlier = stamps(robot.keyframes())
    robot.archive.origin.on_restart()
    robot.see(in_map(NEW_ORIGIN, second_visit()))
    assert saved(tmp_path) == {"home": earlier, "home.autosave-2": stamps(second_visit())}
