"""Undoing drift along a path, and how well the result fits the keyframes' depth."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from camcue_ros.geometry.arrays import Array, Pose
from camcue_ros.geometry.comparison import PosedDepth
from camcue_ros.geometry.poses import make_pose, transform
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.memory.packed import unpacked


def spread(poses: Sequence[Pose], shares: Array, jump: Pose, base_pose: Pose) -> list[Pose]:
    """Bend the path, so that each pose turns by its share of the jump and the end meets the base."""
    turn = Rotation.from_matrix(jump[:3, :3]).as_rotvec()
    positions = np.array([pose[:3, 3] for pose in (*poses, base_pose)])
    midway = (shares + np.append(shares[1:], 1.0)) / 2
    legs = Rotation.from_rotvec(midway[:, None] * turn).apply(np.diff(positions, axis=0))
    bent = np.cumsum([positions[0], *legs], axis=0)
    moved = bent[:-1] + shares[:, None] * (transform(jump, positions[-1]) - bent[-1])
    turns = Rotation.from_rotvec(shares[:, None] * turn).as_matrix()
    return [make_pose(turns[i] @ pose[:3, :3], moved[i]) for i, pose in enumerate(poses)]


def conflict(keyframes: Sequence[Keyframe], poses: Sequence[Pose], most: int) -> float:
    """The share of measured points that, at these poses, float in space that another keyframe saw empty."""
    stored = [
        (k.intrinsics, k.stored_depth, pose)
        for k, pose in zip(keyframes, poses, strict=True)
        if k.stored_depth is not None
    ]
    if not stored:
        return 1.0
    stored = [stored[i] for i in np.unique(np.linspace(0, len(stored) - 1, most).astype(int))]
    seen = [(camera, unpacked(depth), pose) for camera, depth, pose in stored]
    clouds = []
    for camera, depth, pose in seen:
        rows, columns = np.mgrid[
            : camera.height : camera.height / 16, : camera.width : camera.width / 20
        ].astype(int)
        z = depth[rows, columns]
        points = np.stack([(columns - camera.cx) / camera.fx * z, (rows - camera.cy) / camera.fy * z, z], -1)
        clouds.append(transform(pose, points[z > 0]))
    cloud = np.concatenate(clouds)
    floating, compared = 0, 1
    for camera, depth, pose in seen:
        shown = PosedDepth(camera, depth, pose).compare(cloud)
        floating += int((shown.excess > 1).sum())
        compared += int(shown.is_sure.sum())
    return floating / compared + 0.003  # edges and noise leave about this much, so less is no evidence
