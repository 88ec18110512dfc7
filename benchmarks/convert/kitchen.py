"""A real Kinect recording: 7-Scenes' Red Kitchen (Shotton et al., CVPR 2013; Microsoft Research).

No right to pass the frames on is established. Measure on them, and keep them, and anything trained on them,
out of every repository. The depth's edges lie several pixels off the colour's.
"""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.convert.recording import Scan, write_scan
from benchmarks.convert.snapshot import Snapshot
from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import make_pose

_COMMIT = "3f22a940d90f684145b1f29b1feaa92e09eb1db6"
_FRAMES, _KEPT, _RATE = 1000, 100, 30
_NO_READING = 65535
# From a plane fitted to the carpet.
_TO_FLOOR = np.array(
    [
        [0.999818, 0.016969, 0.008689, 0],
        [0, -0.455752, 0.890107, 0],
        [0.019064, -0.889945, -0.455669, 1.54639],
        [0, 0, 0, 1],
    ]
)
# 7-Scenes' depth is not registered, and its poses are the depth camera's. These are typical Kinect values.
_DEPTH_CAMERA = Intrinsics(width=640, height=480, fx=585, fy=585, cx=320, cy=240)
_COLOUR_CAMERA = Intrinsics(width=640, height=480, fx=525, fy=525, cx=320, cy=240)
_DEPTH_TO_COLOUR = make_pose(
    Rotation.from_rotvec([0.00816, -0.00789, -0.00271]).as_matrix(), [-0.0256, 0.0001, 0.002]
)


def convert(tsdf_fusion_git: Path, out: Path) -> None:
    """Write kitchen/, from andyzeng/tsdf-fusion-python."""
    source = Snapshot(tsdf_fusion_git, _COMMIT, "data/")
    poses = np.array([_rigid(source.table(f"frame-{number:06d}.pose.txt")) for number in range(_FRAMES)])
    scan = Scan(
        _COLOUR_CAMERA,
        _RATE,
        _rigid(_TO_FLOOR) @ poses @ np.linalg.inv(_DEPTH_TO_COLOUR),
        colour=lambda number: source.image(f"frame-{number:06d}.color.jpg"),
        depth=lambda number: _registered(source.image(f"frame-{number:06d}.depth.png")),
    )
    write_scan(scan, out / "kitchen", _KEPT)


def _rigid(matrix: Array) -> Pose:
    """The nearest exact rigid motion: published poses are rounded, or have drifted in scale."""
    u, _, vt = np.linalg.svd(matrix[:3, :3])
    return make_pose(u @ vt, matrix[:3, 3])


def _registered(millimetres: Array) -> Array:
    """A depth image in metres, as the colour camera sees it. The nearest surface wins."""
    metres = np.where(millimetres == _NO_READING, 0, millimetres / 1000)
    v, u = np.nonzero(metres)
    points = np.linalg.inv(_DEPTH_CAMERA.matrix) @ np.stack([u, v, np.ones_like(u)]) * metres[v, u]
    x, y, z = _COLOUR_CAMERA.matrix @ (_DEPTH_TO_COLOUR[:3, :3] @ points + _DEPTH_TO_COLOUR[:3, 3:])
    u, v = np.rint(x / z).astype(int), np.rint(y / z).astype(int)
    inside = (u >= 0) & (u < _COLOUR_CAMERA.width) & (v >= 0) & (v < _COLOUR_CAMERA.height)
    nearest = np.full(metres.shape, np.inf)
    np.minimum.at(nearest, (v[inside], u[inside]), z[inside])
    return np.where(np.isfinite(nearest), nearest, 0)
