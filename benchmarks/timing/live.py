"""The live node on an idle machine, and then beside other work, as on a robot that also runs SLAM and Nav2.

Each run plays the room into a fresh node, and asks every few seconds until all is indexed. A refusal is a
reply, so the time until the map is ready is given too. In the second run, one busy process for each core
competes with the node.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.timing.common import CAMCUE, arguments, stock_pass_seconds
from camcue_ros.errors import CamCueError

_PATIENCE = 900  # seconds for the node to index everything
_PAUSE = 5  # seconds between queries


def main() -> int:
    args = arguments(
        __doc__,
        wait="the longest wait for a reply, in passes of the stock detector on the idle machine",
        ratio="the node's CPU time beside other work, over its time alone",
    )
    # So that no real robot hears the room or the goals.
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ.setdefault("ROS_DOMAIN_ID", "85")
    one_pass = stock_pass_seconds()
    idle_wait, idle_ready, idle_cpu = _time_node(args.room, busy=0)
    busy_wait, busy_ready, busy_cpu = _time_node(args.room, busy=len(os.sched_getaffinity(0)))
    passes, ratio = max(idle_wait, busy_wait) / one_pass, busy_cpu / idle_cpu
    print(
        f"longest wait {idle_wait:.0f} s idle and {busy_wait:.0f} s busy ({passes:.0f} passes); "
        f"ready after {idle_ready:.0f} s and {busy_ready:.0f} s; "
        f"CPU {idle_cpu:.0f} s and {busy_cpu:.0f} s ({ratio:.1f}x)"
    )
    return int(passes > args.wait or ratio > args.ratio)


def _time_node(room: Path, busy: int) -> tuple[float, float, float]:
    """The seconds of the longest wait for a reply, from the last frame to a ready map, and of CPU."""
    from camcue_ros.srv import Status

    from camcue_ros.ros.client import Client

    with ExitStack() as stack:
        for _ in range(busy):
            stack.enter_context(_running([sys.executable, "-c", "while True: pass"]))
        scratch = stack.enter_context(tempfile.TemporaryDirectory())
        folders = ["-p", f"cache_folder:={scratch}/cache", "-p", f"node.memory_folder:={scratch}/memories"]
        node = stack.enter_context(_running([*CAMCUE, "node", "--ros-args", *folders]))
        client = stack.enter_context(Client())
        subprocess.run([*CAMCUE, "play", str(room)], check=True, stdout=subprocess.DEVNULL)
        waits, played, is_indexed = [], time.monotonic(), False
        while not is_indexed and time.monotonic() < played + _PATIENCE:
            start = time.monotonic()
            with suppress(CamCueError):
                client.query("sitting on the sofa", "Is the door on my left?")
            waits.append(time.monotonic() - start)
            time.sleep(_PAUSE)
            status = client.call(Status, "status", Status.Request(), 60)
            is_indexed = status.indexed >= status.keyframes
        return max(waits), time.monotonic() - played, sum(psutil.Process(node.pid).cpu_times()[:4])


@contextmanager
def _running(command: list[str]) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


if __name__ == "__main__":
    sys.exit(main())
