"""The commands as users run them: other processes, and the real detector."""

import json
import math
import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from camcue_ros.action import Ask
from camcue_ros.srv import Query
from geometry_msgs.msg import PoseStamped
from PIL import Image as PillowImage
from sensor_msgs.msg import Image
from support.ros import PATIENCE, PATIENT_NODE, frames, pose_request, room

from camcue_ros.cli.main import main
from camcue_ros.errors import ErrorCode
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import to_camera_pose
from camcue_ros.memory.store import read_keyframes
from camcue_ros.recordings.tum import write_tum
from camcue_ros.ros.messages import from_pose
from camcue_ros.ros.player import play
from camcue_ros.ros.qos import latched
from camcue_ros.sensors.encodings import decode_image
from camcue_ros.sim.drive import drive
from camcue_ros.sim.render import render

pytestmark = pytest.mark.slow
CAMCUE = [sys.executable, "-m", "camcue_ros"]


@contextmanager
def node_process(log, *parameters):
    arguments = [word for parameter in (PATIENT_NODE, *parameters) for word in ("-p", parameter)]
    with log.open("w") as output:
        process = subprocess.Popen([*CAMCUE, "node", "--ros-args", *arguments], stdout=output, stderr=output)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def test_a_recording_is_played_in_and_words_bring_back_the_pose_and_the_view(peer, tmp_path, capsys):
    camera = Intrinsics.from_field_of_view(400, 300, math.radians(70))
    write_tum(tmp_path / "drive", drive(room(), camera, 1.0, 20))
    log, cache = tmp_path / "node.log", tmp_path / "cache"
    parameters = [f"cache_folder:={cache}", f"node.memory_folder:={tmp_path}", "node.autosave:=home"]
    with node_process(log, *parameters) as process:
        subprocess.run([*CAMCUE, "play", tmp_path / "drive"], check=True, timeout=5 * PATIENCE)
        _, counts = peer.status(lambda _, values: values["received"] == values.get("depth received") == "20")
        assert not [name for name in counts if name.startswith("dropped")]
        call = peer.send(Query, "query", Query.Request(viewpoint="sitting on the sofa"))
        assert peer.wait_until(call.done, 10 * PATIENCE)  # the first run downloads the detector
        reply = call.result()
        assert reply.error_code == ErrorCode.NONE, reply.error_msg
        poses = peer.listen(PoseStamped, "target_pose", latched())
        images = peer.listen(Image, "imagined/image", latched())
        peer.wait(lambda: poses and images)

        assert poses == [reply.target_pose]
        camera_pose = to_camera_pose(from_pose(poses[0].pose))
        assert min(sofa.gap(camera_pose[:2, 3]) for sofa in room().named("sofa")) < 0.3
        assert camera_pose[2, 3] - room().floor_z == pytest.approx(1.2, abs=0.15)
        error = np.abs(decode_image(images[0]).astype(float) - render(room(), camera_pose, camera).image)
        assert np.median(error) < 10
        assert peer.query(Query.Request(viewpoint="beside the motorcycle")).error_code == ErrorCode.NOT_FOUND

        assert main(["query", "--viewpoint", "sitting on the sofa", "--json", "--out", str(tmp_path)]) == 0
        printed = json.loads(capsys.readouterr().out)
        assert printed["camera_pose"][:3] == pytest.approx(camera_pose[:3, 3], abs=1e-3)
        assert PillowImage.open(printed["image"]).size == (400, 300)
        assert PillowImage.open(printed["picture"]).format == "JPEG"
        assert main(["query", "--viewpoint", "beside the motorcycle", "--json"]) == 1
        assert json.loads(capsys.readouterr().out)["error_code"] == ErrorCode.NOT_FOUND

        process.send_signal(signal.SIGTERM)
        assert process.wait(PATIENCE) == 0
    assert "Traceback" not in log.read_text()
    assert not list(cache.rglob("*.npz"))  # a node writes nothing for a frame
    assert len(read_keyframes(tmp_path / "home.camcue")) > 10


def test_ctrl_c_in_the_middle_of_a_query_answers_it_and_exits_cleanly(peer, tmp_path):
    log = tmp_path / "node.log"
    with node_process(log) as process:
        play(frames())
        stages = []
        running = peer.ask(Ask.Goal(viewpoint="sitting on the sofa"), stages).get_result_async()
        waiting = peer.send(Query, "query", pose_request())
        peer.wait(lambda: stages)  # the first stage is the slow one: it waits for the detector
        peer.status()  # time for the second query to arrive
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGINT)  # `ros2 launch` passes on what the terminal already sent
        assert (
            peer.result(running).result.error_code == peer.result(waiting).error_code == ErrorCode.CANCELLED
        )
        assert process.wait(PATIENCE) == 0
    assert "Traceback" not in log.read_text()


@pytest.mark.parametrize(
    ("parameter", "cause"),
    [
        ("node.queue_size:=-1", "from 0 to 100"),
        ("node.autosave:=../home", "../home"),
        ("input.image_topics:=[a b]", "not a topic's name"),
        ("world_frame", "--ros-args"),
    ],
)
def test_a_wrong_parameter_stops_the_node_with_the_reason(tmp_path, parameter, cause):
    with node_process(tmp_path / "node.log", parameter) as process:
        assert process.wait(PATIENCE) == 1
    assert cause in (tmp_path / "node.log").read_text()
    assert "Traceback" not in (tmp_path / "node.log").read_text()


def test_play_says_what_is_missing(tmp_path, capsys):
    assert main(["play", str(tmp_path / "absent")]) == 1
    assert "absent" in capsys.readouterr().err
    assert main(["play", "sim", "--timeout", "0.2"]) == 1
    assert "Nothing listens on /image" in capsys.readouterr().err
