import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

DEMO = [sys.executable, "-m", "camcue_ros", "demo"]
pytestmark = pytest.mark.slow


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_every_reply_is_shown_beside_the_truth_and_has_its_picture(tmp_path):
    # Too few frames to answer well, which must be reported and not hidden.
    command = [*DEMO, "--out", tmp_path, "--frames", "6", "--set", "answering.method=geometry"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=900, check=False)
    assert run.returncode == 0, run.stderr
    verdicts = re.findall(r"truth .*\((agrees|DIFFERS)\)", run.stdout)
    assert len(verdicts) == 6
    assert f"{verdicts.count('agrees')} of 6 replies agree" in run.stdout
    assert len(list(tmp_path.glob("*.jpg"))) == run.stdout.count("off by") > 0


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_node_is_on_a_private_domain_and_ends_with_the_demo(tmp_path, ending):
    with subprocess.Popen([*DEMO, "--out", tmp_path], stderr=subprocess.PIPE, text=True) as demo:
        try:
            assert "ROS_DOMAIN_ID" in demo.stderr.readline()
            (node,) = Path(f"/proc/{demo.pid}/task/{demo.pid}/children").read_text().split()
            environment = Path(f"/proc/{node}/environ").read_text().split("\0")
        finally:
            demo.send_signal(ending)
        assert "Traceback" not in demo.stderr.read()
    assert "ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST" in environment
    assert f"ROS_DOMAIN_ID={os.environ['ROS_DOMAIN_ID']}" not in environment
    for _ in range(100):
        if not is_running(node):
            return
        time.sleep(0.1)
    pytest.fail("the node outlived the demo")
