import os
import signal
import tempfile
from pathlib import Path

import pytest

# Set before rclpy loads, and inherited by child processes, so that no test talks to a real robot.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_LOCALHOST_ONLY"] = "1" if os.environ.get("ROS_DISTRO") == "humble" else "0"
os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 80)
# A home without ~/.ros, so that no test opens the user's edited memory, or leaves one for them.
_HOME = tempfile.TemporaryDirectory(prefix="camcue-home-")
(Path.home() / ".cache").mkdir(exist_ok=True)
for entry in Path.home().iterdir():
    if entry.name != ".ros":
        Path(_HOME.name, entry.name).symlink_to(entry)
os.environ["HOME"] = _HOME.name
# A shell's background job ignores Ctrl-C, and so would the children that tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """Reference data that is kept beside the repository, not in it."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the reference data in ../shared is absent")
    return folder
