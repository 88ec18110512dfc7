"""`camcue curate` on recordings."""

import base64
import io
import re
import shutil
import subprocess
import sys
import threading
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from PIL import Image
from support.appendix import check
from support.bags import millimetres, write_bag
from support.chat_server import chat_server, refusing_url, replying
from support.curation import DESCRIPTION, FRAMES, QUESTION, reply, run_curate
from support.messages import CAMERA, SECOND, camera_info, frame_at, look, raw, tf

from camcue_ros.config import Settings
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at, invert, transform
from camcue_ros.memory.keyframe import PosedFrame
from camcue_ros.memory.memory import Memory
from camcue_ros.memory.store import SUFFIX, save_memory
from camcue_ros.offline.datasets.curated import read_examples, read_tour
from camcue_ros.recordings.tum import write_tum
from camcue_ros.sim.render import render
from camcue_ros.sim.room import furnish

ALL_FRAMES = ("--held-out", 0, "--test-share", 0)


def as_tum(path, frames=FRAMES):
    write_tum(path, frames)
    return path


def as_bag(path):
    events = []
    for frame, stamp in ((frame, frame.stamp_ns) for frame in FRAMES):
        events += [
            (stamp, "/tf", tf("map", "eye", frame.camera_pose, stamp)),
            (stamp + 1, "/camera/color/camera_info", camera_info(CAMERA, stamp)),
            (stamp + 2, "/camera/depth/image_raw", raw(millimetres(frame.depth), "16UC1", stamp)),
            (stamp + 3, "/camera/color/image_raw", raw(frame.image, "rgb8", stamp)),
        ]
    return write_bag(path, events)


def as_memory(path):
    memory = Memory(Settings().memory)
    memory.restore(FRAMES)
    save_memory(memory, path.with_suffix(SUFFIX), "map")
    return path.with_suffix(SUFFIX)


def as_scannet(path):
    """Its depth camera has another size and lens, and tracking is lost in every other frame."""
    depth_camera = replace(CAMERA.with_width(64), fx=42, fy=42)
    for name in ("color", "depth", "pose", "intrinsic"):
        (path / name).mkdir(parents=True)
    for kind, camera in (("color", CAMERA), ("depth", depth_camera)):
        np.savetxt(path / f"intrinsic/intrinsic_{kind}.txt", np.pad(camera.matrix, (0, 1)))
    for number, (frame, is_lost) in enumerate(product(FRAMES, (True, False))):
        Image.fromarray(frame.image).save(path / f"color/{number}.jpg", quality=95)
        depth = look(frame.camera_pose, depth_camera.directions())[1]
        Image.fromarray(millimetres(depth)).save(path / f"depth/{number}.png")
        np.savetxt(path / f"pose/{number}.txt", np.full((4, 4), -np.inf) if is_lost else frame.camera_pose)
    return path


@pytest.fixture(scope="module")
def tum(tmp_path_factory):
    return as_tum(tmp_path_factory.mktemp("recording") / "hall")


@pytest.fixture
def url():
    with chat_server(replying(lambda prompt: reply())) as (url, _):
        yield url


def shown(request):
    data = request.body["messages"][0]["content"][0]["image_url"]["url"].partition(",")[2]
    return np.array(Image.open(io.BytesIO(base64.b64decode(data))), float)


@pytest.mark.parametrize("record", [as_tum, as_bag, as_memory, as_scannet])
def test_every_kind_of_recording_keeps_its_frames_and_makes_groups(record, url, tmp_path):
    out = tmp_path / "out"
    assert run_curate(out, record(tmp_path / "hall"), *ALL_FRAMES, url=url) == 0
    for shot, frame in zip(read_tour(out, "hall"), FRAMES, strict=True):
        assert shot.camera.camera_pose == pytest.approx(frame.camera_pose, abs=1e-4)
        assert np.abs(shot.read() - frame.image.astype(float)).mean() < 4
        assert np.abs(shot.read_depth() / frame.depth - 1).mean() < 0.02
    count, faults = check(out)["hall"]
    assert count >= 6 and not faults


def test_only_dense_keeps_targets_that_are_alike(url, tmp_path):
    places = product((-1.4, -0.7, 0), (-0.7, 0, 0.2, 0.9))
    frames = [frame_at(camera_at((*at, 1.3), 0.1, -0.1), n * SECOND) for n, at in enumerate(places, 1)]
    recording = as_tum(tmp_path / "hall", frames)
    for name, flags, faults in (("usual", [], set()), ("dense", ["--dense"], {"redundant"})):
        assert run_curate(tmp_path / name, recording, *ALL_FRAMES, *flags, url=url) == 0
        assert check(tmp_path / name)["hall"][1] == faults


def test_the_model_is_shown_each_target_and_its_words_are_kept_in_balance(tum, tmp_path):
    with chat_server(replying(lambda prompt: f"Certainly!\n```json\n{reply()}\n```")) as (url, requests):
        assert run_curate(tmp_path, tum, *ALL_FRAMES, url=url) == 0
    examples = read_examples(tmp_path)
    for example, request in zip(examples, requests, strict=True):
        assert np.abs(shown(request) - example.target.read()).mean() < 4
        assert (example.style, example.viewpoint) == tuple(DESCRIPTION.values())
    assert [example.answer for example in examples if example.question] == ["No", "No"]


@pytest.mark.parametrize(
    ("bad", "complaint"),
    [
        ("I cannot see the room.", "Expecting value"),
        ('{"questions": []}', "'descriptions' is missing"),
        (reply(descriptions=[DESCRIPTION | {"text": " "}]), "viewpoint is empty"),
        (reply(questions=[QUESTION | {"answer": "B"}]), "'B' is not one of Yes, No"),
        (reply(questions=[QUESTION | {"options": "No"}]), "two or more options"),
    ],
)
def test_a_faulty_reply_is_sent_back_with_its_fault(bad, complaint, tum, tmp_path):
    with chat_server(replying(lambda prompt: reply() if complaint in prompt else bad)) as (url, requests):
        assert run_curate(tmp_path, tum, *ALL_FRAMES, url=url) == 0
    assert len(requests) == 2 * len(read_examples(tmp_path))


def test_a_run_carries_on_after_a_dead_server_and_a_useless_model(tum, url, tmp_path, capsys):
    with refusing_url() as dead, chat_server(replying(lambda prompt: "No.")) as (useless, _):
        for failing, remedy in ((dead, "check server.url"), (useless, "stronger")):
            assert run_curate(tmp_path, tum, url=failing) == 1
            assert remedy in capsys.readouterr().err
    assert run_curate(tmp_path, tum, url=url) == 0


@pytest.mark.slow
def test_a_killed_run_ends_as_an_unbroken_one_and_asks_nothing_twice(tum, url, tmp_path):
    def stall_at_the_fourth(prompt):
        if len(asked) == 4:
            stalled.set()
            process.wait()
        return reply()

    stalled, out = threading.Event(), tmp_path / "killed"
    with chat_server(replying(stall_at_the_fourth)) as (stalling, asked):
        command = [sys.executable, "-m", "camcue_ros", "curate", tum, "--out", out, *ALL_FRAMES]
        command += ["--writer", "vlm", "--set", f"server.url={stalling}", "--set", "cache_folder="]
        process = subprocess.Popen(list(map(str, command)))
        stalled.wait(120)
        process.kill()
        assert run_curate(out, tum, *ALL_FRAMES, url=stalling) == 0
    assert run_curate(tmp_path / "whole", tum, *ALL_FRAMES, url=url) == 0
    assert (out / "samples.jsonl").read_bytes() == (tmp_path / "whole" / "samples.jsonl").read_bytes()
    assert stalled.is_set() and len(asked) == len(read_examples(out)) + 1


def test_scans_of_one_place_share_a_split_and_later_sources_move_none(tum, url, tmp_path):
    def tested(*names):
        sources = [shutil.copytree(tum, tmp_path / name) for name in names]
        assert run_curate(tmp_path / "out", *sources, "--test-share", 0.5, url=url) == 0
        return {each.scene: each.split == "test" for each in read_examples(tmp_path / "out")}

    first = tested("scene0001_00", "scene0002_00", "scene0001_01")
    assert first == {"scene0001_00": False, "scene0002_00": True, "scene0001_01": False}
    later = tested("scene0002_01", "monday/a hall", "tuesday/a hall")
    assert later == first | {"scene0002_01": True, "a_hall": False, "a_hall-2": True}


def test_bad_input_is_refused_before_anything_is_written(tum, tmp_path, capsys):
    uncalibrated = shutil.copytree(tum, tmp_path / "uncalibrated")
    (uncalibrated / "camera_info.yaml").unlink()
    for arguments, words in (
        ([], "nothing to curate"),
        ([tum, tmp_path / "missing"], "No such file"),
        ([tum, tmp_path], "is not a recording"),
        ([tum, uncalibrated], "--camera-info"),
        ([tum, "--writer", "vlm"], "server.url"),
    ):
        assert run_curate(tmp_path / "out", *arguments) == 1
        assert words in capsys.readouterr().err
        assert not (tmp_path / "out").exists()
    for taken in (tmp_path, tum / "rgb.txt"):
        assert run_curate(taken, tum) == 1
        assert "new or empty folder" in capsys.readouterr().err


def test_a_robot_that_only_turned_is_told_to_move(tmp_path, caplog):
    turning = [replace(f, camera_pose=camera_at((0, 0, 1), 0.3 * n)) for n, f in enumerate(FRAMES)]
    assert run_curate(tmp_path / "out", as_tum(tmp_path / "hall", turning)) == 1
    assert "Record it from more places" in caplog.text


@pytest.mark.slow
def test_detected_landmarks_word_a_recording(tmp_path):
    room, camera, frames = furnish(5), Intrinsics.from_field_of_view(480, 360, np.radians(80)), []
    (sofa,) = room.named("sofa")
    for number, (x, y) in enumerate(product((2.0, 2.7), (-0.7, 0, 0.7))):
        pose = sofa.pose @ camera_at((x, y, 1.3), np.pi, -0.25)
        drawn = render(room, pose, camera)
        fields = {"image": drawn.image, "depth": drawn.depth, "intrinsics": camera, "camera_pose": pose}
        frames.append(PosedFrame(stamp_ns=(number + 1) * SECOND, **fields))
    recording, out = as_tum(tmp_path / "lounge", frames), tmp_path / "out"
    assert run_curate(out, recording, *ALL_FRAMES, "--set", "detector.verifier=") == 0
    said = [
        (side, transform(invert(example.target.camera.camera_pose), sofa.centre)[0])
        for example in read_examples(out)
        for side in re.findall(
            r"(?:the|blue) (?:sofa|couch)(?:, which is)? (?:just|on the) (left|right) of", example.viewpoint
        )
    ]
    assert len(said) >= 2 and all((side == "right") == (x > 0) for side, x in said), said
