"""The node in a child process, on a ROS domain that no robot shares."""

import ctypes
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import yaml

from camcue_ros.config import Settings, entries
from camcue_ros.errors import CamCueError

_DOMAINS = range(215, 233)  # seldom used, and their ports lie above Linux's ephemeral ones
_REACHES_OUT = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "CYCLONEDDS_URI",
)
_PR_SET_PDEATHSIG = 1
_PATIENCE = 5.0  # seconds for the node to exit before it is killed


@contextmanager
def private_node(settings: Settings, log: Path) -> Iterator[int]:
    """Yields the domain id, which this process's environment now names too."""
    domain_id = isolate()
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as parameters, log.open("ab") as output:
        changed = {entry.name: entry.value for entry in set(entries(settings)) - set(entries(Settings()))}
        yaml.safe_dump({"/**": {"ros__parameters": {"use_sim_time": False, **changed}}}, parameters)
        parameters.flush()
        prctl = ctypes.CDLL(None).prctl
        child = subprocess.Popen(
            [sys.executable, "-m", "camcue_ros", "node", "--ros-args", "--params-file", parameters.name],
            stdout=output,
            stderr=output,
            preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGKILL),  # even if this process is killed
        )
        try:
            yield domain_id
        except CamCueError as error:
            if child.poll() is None:
                raise
            raise CamCueError(f"The node ended with status {child.returncode}. See {log}.") from error
        finally:
            child.terminate()
            with suppress(subprocess.TimeoutExpired):
                child.wait(_PATIENCE)
            child.kill()
            child.wait()


def isolate() -> int:
    """A simulated map -> base_link transform must never reach a real robot."""
    start = os.getpid() % len(_DOMAINS)
    candidates = [*_DOMAINS[start:], *_DOMAINS[:start]]
    domain_id = next(
        (n for n in candidates if str(n) != os.environ.get("ROS_DOMAIN_ID") and _unused(n)), None
    )
    if domain_id is None:
        raise CamCueError(f"ROS domains {_DOMAINS[0]} to {_DOMAINS[-1]} are all in use here. Free one.")
    for name in _REACHES_OUT:
        os.environ.pop(name, None)
    os.environ["ROS_DOMAIN_ID"] = str(domain_id)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    return domain_id


def _unused(domain_id: int) -> bool:
    """Whether the discovery ports of a domain's first few participants are free."""
    for port in range(7410 + 250 * domain_id, 7420 + 250 * domain_id):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as trial:
            try:
                trial.bind(("127.0.0.1", port))
            except OSError:
                return False
    return True
