import json
import os
import signal
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.messages import MOUNT, frame_at

from camcue_ros.config import MemorySettings, Settings
from camcue_ros.errors import RecordingError
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at
from camcue_ros.memory.memory import Memory
from camcue_ros.memory.store import load_memory, named_memory_path, save_memory
from camcue_ros.recordings.sources import remember

# Saves a larger memory over argv[1], and meets the fault argv[2] part of the way through.
FAULTY_SAVE = """
import resource, signal, sys
from pathlib import Path
from camcue_ros.config import MemorySettings
from camcue_ros.geometry.poses import camera_at
from camcue_ros.memory.memory import Memory
from camcue_ros.memory.store import save_memory
from support.messages import frame_at

class Stall(dict):
    def items(self):
        print("half written", flush=True)
        sys.stdin.read()

memory = Memory(MemorySettings())
memory.restore([frame_at(camera_at((0, 0, 1), yaw)) for yaw in range(20)])
if sys.argv[2] == "kill":
    memory.snapshot().keyframes[10].attachments["stall"] = Stall()
else:
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
save_memory(memory, Path(sys.argv[1]), "map")
"""


@pytest.fixture
def memory():
    memory = Memory(MemorySettings())
    memory.add(frame_at(camera_at((0.1, 0.2, 1), 0.3), mount=MOUNT))
    memory.add(replace(frame_at(camera_at((1, 0, 1), 2), 2**62 + 1, depth=None), camera="/rückwärts"))
    memory.snapshot().keyframes[0].attachments["org/model"] = {
        "boxes": np.arange(6, dtype="f2").reshape(2, 3)
    }
    return memory


@pytest.fixture
def saved(memory, tmp_path):
    save_memory(memory, tmp_path / "room.camcue", "map")
    return tmp_path / "room.camcue"


def contents(keyframe):
    return {**vars(keyframe), "image": keyframe.image, "depth": keyframe.depth}


def assert_holds(path, memory):
    pairs = zip(remember(path, Settings()).snapshot().keyframes, memory.snapshot().keyframes, strict=True)
    for loaded, original in pairs:
        np.testing.assert_equal(contents(loaded), contents(original))


def test_saving_loses_nothing(memory, saved):
    assert_holds(saved, memory)
    assert_holds(saved.rename(saved.with_suffix("")), memory)


def test_loading_replaces_the_contents(memory, saved):
    memory.add(frame_at(camera_at((0, 2, 1), 1)))
    before = memory.snapshot()
    load_memory(memory, saved, "/map")
    after = memory.snapshot()
    assert len(memory) == 2 and after.revision != before.revision and after.camera_pose is not None
    assert not {keyframe.id for keyframe in after.keyframes} & {keyframe.id for keyframe in before.keyframes}
    assert not memory.add(frame_at(camera_at((0.1, 0.2, 1), 0.3)))


@pytest.mark.parametrize("version", [2])
def test_every_version_opens_for_ever(memory, version):
    load_memory(memory, Path(__file__).with_name(f"version_{version}.camcue"), "map")
    first, second = memory.snapshot().keyframes
    assert (first.stamp_ns, first.camera, second.camera) == (1_700_000_000_123_456_789, "camera", "rear")
    assert first.intrinsics == Intrinsics(16, 16, 20.0, 21.0, 7.5, 8.0)
    assert first.image[2, 3].tolist() == [105, 106, 107] and first.depth[2, 3] == 1.25
    np.testing.assert_allclose(first.camera_pose, camera_at((1, 2, 0.5), 0.25), atol=1e-12)
    np.testing.assert_allclose(first.mount, camera_at((0.1, 0, 0.5), 0), atol=1e-12)
    assert first.attachments["model"]["scores"].tolist() == [0.5, 0.25]
    assert second.depth is None and second.mount is None


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["manifest.json"])
    change(manifest)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in {**members, "manifest.json": json.dumps(manifest)}.items():
            archive.writestr(name, data)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda path: rewrite(path, lambda m: m.update(version=5)), "version 5.*Upgrade"),
        (lambda path: rewrite(path, lambda m: m.update(version=1)), "no release wrote version 1"),
        (lambda path: rewrite(path, lambda m: m.update(world_frame="odom")), "Set world_frame to 'odom'"),
        (lambda path: rewrite(path, lambda m: m["keyframes"][1].update(camera_pose=[1])), "damaged"),
        (lambda path: rewrite(path, lambda m: m["keyframes"][1].update(image="1.npy")), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-30]), "damaged"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.rename(path.with_stem("hall")), "no saved memory.*are: hall"),
    ],
)
def test_a_refused_file_leaves_the_memory_as_it_was(memory, saved, spoil, words):
    spoil(saved)
    before = memory.snapshot()
    with pytest.raises(RecordingError, match=words):
        load_memory(memory, saved, "map")
    assert memory.snapshot() is before


@pytest.mark.slow
def test_a_flipped_bit_is_refused_or_harmless(memory, saved):
    whole, refused = saved.read_bytes(), 0
    for position in [*range(0, len(whole), 211), *range(len(whole) - 900, len(whole), 5)]:
        saved.write_bytes(whole[:position] + bytes([whole[position] ^ 4]) + whole[position + 1 :])
        try:
            assert_holds(saved, memory)
        except RecordingError:
            refused += 1
    assert refused > 100


def start_faulty_save(path, fault):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.Popen(
        [sys.executable, "-c", FAULTY_SAVE, path, fault], env=environment, text=True, **pipes
    )


@pytest.mark.slow
def test_killed_during_a_save(memory, saved):
    with start_faulty_save(saved, "kill") as process:
        assert process.stdout.readline() == "half written\n"
        process.send_signal(signal.SIGKILL)
    assert process.returncode == -signal.SIGKILL and len(list(saved.parent.iterdir())) == 2
    assert_holds(saved, memory)
    save_memory(memory, saved, "map")
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.slow
def test_out_of_space_during_a_save(memory, saved):
    _, errors = start_faulty_save(saved, "space").communicate()
    assert "RecordingError: Cannot save the memory" in errors and "Free some space" in errors
    assert list(saved.parent.iterdir()) == [saved]
    assert_holds(saved, memory)


@pytest.mark.parametrize(
    "name", ["", "..", "../up", "/etc/x", "a/b", "a\\b", ".hidden", "a\0", "a\n", "x" * 65]
)
def test_a_name_is_never_a_path(name):
    with pytest.raises(RecordingError, match="not a plain name"):
        named_memory_path("memories", name)


def test_names():
    assert named_memory_path("~/m", "Küche_2.1") == Path.home() / "m/Küche_2.1.camcue"
    assert named_memory_path("m", "hall.camcue") == named_memory_path("m", "hall")
