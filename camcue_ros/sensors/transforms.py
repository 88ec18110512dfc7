"""A TF buffer that needs no ROS, so that bags and live topics are read alike."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from camcue_ros.errors import SensorError
from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.poses import invert
from camcue_ros.sensors.rivalry import Rivalry
from camcue_ros.sensors.trajectory import Trajectory

REWIND_NS = 1_000_000_000  # a step back by more than this is a bag that looped, not a message out of order
CONTESTED = "TF link has two publishers"
_MAX_SAMPLES = 2000  # per link
_MAX_LINKS = 1000
_OTHER_CLOCK_NS = 600_000_000_000
_NAMES_SHOWN = 20


class TransformError(SensorError):
    """`reason` is short, for counting. `final` is true when waiting will not help."""

    def __init__(self, message: str, reason: str, final: bool = False) -> None:
        super().__init__(message)
        self.reason, self.final = reason, final


@dataclass
class _Link:
    parent: str
    child: str
    timeless: bool = False  # its nearest sample holds at any time
    samples: Trajectory = field(default_factory=Trajectory)


def stamp_of(msg: Any) -> int:
    return int(msg.header.stamp.sec) * 1_000_000_000 + int(msg.header.stamp.nanosec)


def frame_of(msg: Any) -> str:
    return str(msg.header.frame_id).lstrip("/")


class TransformBuffer:
    """As tf2's, except that the link to `odom_frame` holds until it is next published."""

    def __init__(self, odom_frame: str = "odom") -> None:
        self._odom_frame = odom_frame.lstrip("/")
        self._links: dict[str, _Link] = {}  # by child
        self._rivalries: dict[str, Rivalry] = {}

    def insert(self, stamped: Any, static: bool) -> bool:
        """Add a geometry_msgs/TransformStamped. Returns whether its link's time went back."""
        parent, child, stamp_ns = frame_of(stamped), stamped.child_frame_id.lstrip("/"), stamp_of(stamped)
        t, q = stamped.transform.translation, stamped.transform.rotation
        link = self._links.get(child)
        known = link is not None and link.parent == parent
        rewound = bool(link and known and not static and stamp_ns < link.samples.stamps[-1] - REWIND_NS)
        unstamped = bool(link and stamp_ns == 0 and link.samples.stamps == [0])
        if link is None or not known or static or rewound:
            link = _Link(parent, child)
        try:
            if not (parent and child) or (not known and child in self.ancestry(parent)):
                raise ValueError("the frames must have names, and form a tree")
            link.samples.insert(stamp_ns, (t.x, t.y, t.z, q.x, q.y, q.z, q.w))
        except ValueError as error:
            raise SensorError(
                f"TF from {parent!r} to {child!r} is ignored: {error}. Fix its publisher."
            ) from None
        if not static:
            self._rivalries.setdefault(child, Rivalry()).add(parent, (t.x, t.y, t.z, q.x, q.y, q.z, q.w))
        link.timeless = static or unstamped or self.is_odom(child)
        link.samples.keep_latest(_MAX_SAMPLES)
        self._links[child] = link
        if len(self._links) > _MAX_LINKS:  # some detectors name a new frame for everything that they see
            passing = (link for link in self._links.values() if not link.timeless)
            oldest = min(passing, key=lambda link: link.samples.stamps[-1], default=link).child
            del self._links[oldest]
            self._rivalries.pop(oldest, None)
        return rewound

    def check_sources(self, frame: str) -> None:
        """Raises TransformError if a link above the frame has two publishers."""
        for child in self.ancestry(frame):
            if child in self._rivalries and (problem := self._rivalries[child].problem(child)):
                raise TransformError(problem, CONTESTED, final=True)

    def is_odom(self, frame: str) -> bool:
        return self._odom_frame in (frame, frame.rpartition("/")[2])

    def forget_history(self, child: str) -> None:
        self._links[child].samples.keep_latest(1)

    def forget_before(self, child: str, stamp_ns: int) -> None:
        samples = self._links[child].samples
        samples.keep_latest(max(1, sum(stamp >= stamp_ns for stamp in samples.stamps)))

    def ancestry(self, frame: str) -> list[str]:
        """The frame, its parent, and so on to the root."""
        frames = [frame]
        while frames[-1] in self._links:
            frames.append(self._links[frames[-1]].parent)
        return frames

    def latest(self, target: str, source: str) -> int:
        """The last time at which every link between two frames is known; 0 if they are always known."""
        up, down = self._path(target, source)
        return min((link.samples.stamps[-1] for link in up + down if not link.timeless), default=0)

    def lookup(self, target: str, source: str, stamp_ns: int = 0) -> Pose:
        """The pose of `source` in `target`. As in tf2, time 0 is the latest. Raises TransformError."""
        up, down = self._path(target, source)
        if not stamp_ns:
            stamp_ns = self.latest(target, source)
            newest = [link.samples.stamps[-1] if link.timeless else stamp_ns for link in up + down]
        else:
            newest = [stamp_ns] * len(up + down)
        for link in up + down:
            _check_time(link, stamp_ns)
        poses = [link.samples.at(when) for link, when in zip(up + down, newest, strict=True)]
        pose = np.eye(4)
        for step in poses[: len(up)] + [invert(step) for step in reversed(poses[len(up) :])]:
            pose = step @ pose
        return pose

    def _path(self, target: str, source: str) -> tuple[list[_Link], list[_Link]]:
        """The links up from the source, and those up from the target, to where they meet."""
        up, down = self.ancestry(source.lstrip("/")), self.ancestry(target.lstrip("/"))
        if up[-1] != down[-1]:
            raise TransformError(self._missing_link(up, down), "TF link missing")
        while up and down and up[-1] == down[-1]:
            up.pop(), down.pop()
        return [self._links[frame] for frame in up], [self._links[frame] for frame in down]

    def _missing_link(self, up: list[str], down: list[str]) -> str:
        source, target = up[0], down[0]
        if not self._links:
            return (
                f"No TF has arrived, so {source!r} has no pose in {target!r}. Publish /tf and /tf_static; "
                "if the robot's are in a namespace, remap them."
            )
        frames = sorted({*self._links, *(link.parent for link in self._links.values())})
        shown = ", ".join(frames[:_NAMES_SHOWN]) + (", ..." if len(frames) > _NAMES_SHOWN else "")
        if source not in frames:
            cause = (
                f"{source!r} is not in TF. Publish the link from the robot's base to it, usually on "
                "/tf_static, which a bag played from an offset skips"
            )
        elif target not in frames:
            cause = f"{target!r} is not in TF. Start what publishes it, or set world_frame to {up[-1]!r}"
        else:
            cause = (
                f"the link from the tree of {down[-1]!r} to {up[-1]!r} is missing. Start what publishes it"
            )
        return f"TF does not connect {target!r} to {source!r}: {cause}. The frames are: {shown}."


def _check_time(link: _Link, stamp_ns: int) -> None:
    first, last = link.samples.stamps[0], link.samples.stamps[-1]
    if link.timeless or first <= stamp_ns <= last:
        return
    name, gap_ns = f"TF from {link.parent!r} to {link.child!r}", max(first - stamp_ns, stamp_ns - last)
    if gap_ns > _OTHER_CLOCK_NS:
        raise TransformError(
            f"{name} is stamped {last / 1e9:.1f} s and the image {stamp_ns / 1e9:.1f} s, so they are on "
            "different clocks. Give every node the same use_sim_time: true with a simulator or with "
            "`ros2 bag play --clock`.",
            "clocks differ",
        )
    if stamp_ns > last:
        raise TransformError(
            f"{name} is {gap_ns / 1e9:.2f} s behind the image. Check that it is still published and that the "
            "clocks and use_sim_time agree, or raise input.tf_timeout.",
            "TF too late",
        )
    raise TransformError(
        f"{name} begins {gap_ns / 1e9:.2f} s after the image. If this lasts, check that the clocks and "
        "use_sim_time agree.",
        "older than TF",
        final=gap_ns < REWIND_NS,  # further back, the images may have looped ahead of TF
    )
