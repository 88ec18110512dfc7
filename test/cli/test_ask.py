import json
import signal
import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from PIL import Image

from camcue_ros.cli.main import main
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at, pose_to_values
from camcue_ros.memory.keyframe import PosedFrame
from camcue_ros.recordings.tum import write_tum
from camcue_ros.sim.render import render
from camcue_ros.sim.room import furnish

CAMCUE = [sys.executable, "-m", "camcue_ros"]
NO_DETECTOR = ["--set", "detector.model=/no/such/folder", "--set", "cache_folder="]


@pytest.fixture(scope="module")
def room():
    return furnish(5)


@pytest.fixture(scope="module")
def frames(room):
    """Two looks at the sofa and two at the television, from between them."""
    camera, frames = Intrinsics.from_field_of_view(320, 240, np.radians(80)), []
    for second, (y, yaw) in enumerate(product((-0.4, 0.4), (0, np.pi)), start=1):
        pose = room.named("sofa")[0].pose @ camera_at((1.6 if yaw == 0 else 2.6, y, 1.3), yaw, -0.25)
        drawn = render(room, pose, camera)
        frames.append(
            PosedFrame(
                stamp_ns=second * 10**9,
                image=drawn.image,
                intrinsics=camera,
                camera_pose=pose,
                depth=drawn.depth,
            )
        )
    return frames


@pytest.fixture(scope="module")
def recording(tmp_path_factory, frames):
    folder = tmp_path_factory.mktemp("recording")
    write_tum(folder, frames)
    return str(folder)


@pytest.fixture
def batch(tmp_path, frames):
    line = json.dumps({"id": "../same", "camera_pose": pose_to_values(frames[0].camera_pose)})
    (tmp_path / "batch.jsonl").write_text(f"{line}\nnonsense\n" + f"{line}\n" * 2)
    return str(tmp_path / "batch.jsonl")


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "camcue_ros", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "argparse" in loaded and not loaded & {"numpy", "cv2", "torch", "rclpy"}
    assert "Answer questions about a recording" in run.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "The viewpoint is empty"),
        (["--viewpoint", "here", "--option", "Yes"], "no question"),
        (["--viewpoint", "here", "--batch", "x"], "--batch holds its own queries"),
        (["--batch", "no-such.jsonl"], "Cannot read no-such.jsonl"),
        (["--viewpoint", "here", "--out", f"{__file__}/out"], "Choose another --out"),
        (["--viewpoint", "here", "--set", "devise=cpu"], "Did you mean 'device'"),
        (["--viewpoint", "here"], "no-such-recording"),
    ],
)
def test_mistakes_get_one_line_before_the_recording_is_read(capsys, arguments, message):
    assert main(["ask", "no-such-recording", *arguments]) == 1
    out, err = capsys.readouterr()
    assert not out and err.count("\n") == 1 and message in err


@pytest.mark.slow
def test_a_batch_of_poses_needs_no_detector_and_outlives_a_bad_line(
    recording, batch, frames, tmp_path, capsys
):
    assert main(["ask", recording, "--batch", batch, "--out", str(tmp_path / "out"), *NO_DETECTOR]) == 0
    replies = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [reply["error_code"] for reply in replies] == [0, 1, 0, 0]
    assert replies[0].keys() == replies[1].keys()
    assert replies[0]["camera_pose"] == pytest.approx(pose_to_values(frames[0].camera_pose))
    assert np.abs(np.array(Image.open(replies[0]["image"]), int) - frames[0].image).mean() < 4
    assert Image.open(replies[0]["picture"]).width > 1000
    assert len(list((tmp_path / "out").iterdir())) == 6


@pytest.mark.slow
def test_depth_for_a_batch_of_poses_is_estimated_under_a_progress_bar(recording, batch, capsys):
    assert main(["ask", recording, "--batch", batch, "--set", "input.use_depth=false", *NO_DETECTOR]) == 0
    assert "Matching views" in capsys.readouterr().err


@pytest.mark.slow
def test_a_detector_that_cannot_load_ends_the_run(recording, capsys):
    assert main(["ask", recording, "--viewpoint", "on the sofa", *NO_DETECTOR]) == 1
    out, err = capsys.readouterr()
    assert not out and "/no/such/folder" in err.splitlines()[-1] and "CAMCUE_DEBUG" not in err


@pytest.mark.slow
def test_words_give_a_pose_and_an_answer(recording, room, tmp_path, capsys):
    ask = ["ask", recording, "--set", f"cache_folder={tmp_path}"]
    words = ["--viewpoint", "sitting on the sofa, facing the TV", "--question", "Is the TV behind me?"]
    assert main([*ask, *words, "--option", "Yes", "--option", "No", "--json"]) == 0
    reply = json.loads(capsys.readouterr().out)
    assert reply["answer"] == "No"
    assert room.named("sofa")[0].gap(np.array(reply["camera_pose"][:2])) < 0.3

    assert main([*ask, *words]) == 0
    assert capsys.readouterr().out.startswith("answer      No")
    assert main([*ask, "--viewpoint", "?!", "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["error_code"] == 4


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGPIPE])
def test_ctrl_c_and_a_closed_pipe_end_quietly(recording, batch, tmp_path, ending):
    (tmp_path / "long.jsonl").write_text((tmp_path / "batch.jsonl").read_text() * 500)
    command = [*CAMCUE, "ask", recording, "--batch", tmp_path / "long.jsonl", *NO_DETECTOR]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert json.loads(process.stdout.readline())["id"] == "../same"
        if ending == signal.SIGINT:
            process.send_signal(ending)
        else:
            process.stdout.close()
        err = process.stderr.read()
    assert process.returncode == 128 + ending
    assert "Traceback" not in err and "Exception" not in err
