import os
import signal
from pathlib import Path

import pytest

# Set before rclpy loads, and inherited by child processes, so that no test talks to a real robot.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_LOCALHOST_ONLY"] = "1" if os.environ.get("ROS_DISTRO") == "humble" else "0"
os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 80)
# A shell's background job ignores Ctrl-C, and so would the children that tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """Reference data that is kept beside the repository, not in it."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the reference data in ../shared is absent")
    return folder
