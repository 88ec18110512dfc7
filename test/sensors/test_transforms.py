import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp
from support.messages import MOUNT, SECOND, START, link, planar

from camcue_ros.errors import SensorError
from camcue_ros.geometry.poses import invert
from camcue_ros.sensors.trajectory import Trajectory
from camcue_ros.sensors.transforms import TransformBuffer, TransformError


def test_interpolation_is_linear_and_spherical():
    random = np.random.default_rng(0)
    for _ in range(50):
        ends, share, trajectory = random.normal(size=(2, 7)), random.integers(1001), Trajectory()
        trajectory.insert(1000, ends[1])
        trajectory.insert(0, ends[0])
        pose = trajectory.at(share)
        turn = Slerp([0, 1000], Rotation.from_quat(ends[:, 3:]))(share).as_matrix()
        np.testing.assert_allclose(pose[:3, :3], turn, atol=1e-9)
        np.testing.assert_allclose(pose[:3, 3], ends[0, :3] + share / 1000 * (ends[1, :3] - ends[0, :3]))


@pytest.fixture
def buffer():
    buffer = TransformBuffer()
    buffer.insert(link("base", "eye", MOUNT), static=True)
    buffer.insert(link("map", "dock", planar(5, 1, 2)), static=True)
    buffer.insert(link("map", "r1/odom", planar(1, 0, 1), START - 50 * SECOND), static=False)
    for second in (0, 1):
        buffer.insert(link("r1/odom", "base", planar(second, 0, 0), START + second * SECOND), static=False)
    return buffer


def test_lookup_goes_up_and_down_the_tree(buffer):
    expected = invert(planar(5, 1, 2)) @ planar(1, 0, 1) @ planar(0.25, 0, 0) @ MOUNT
    np.testing.assert_allclose(buffer.lookup("dock", "eye", START + SECOND // 4), expected, atol=1e-12)
    np.testing.assert_allclose(
        buffer.lookup("eye", "/dock", START + SECOND // 4), invert(expected), atol=1e-12
    )
    np.testing.assert_allclose(buffer.lookup("r1/odom", "base"), planar(1, 0, 0))


def test_motion_is_never_extrapolated(buffer):
    for stamp_ns in (START - 1, START + SECOND + 1):
        with pytest.raises(TransformError, match="'r1/odom' to 'base'"):
            buffer.lookup("map", "eye", stamp_ns)


@pytest.mark.parametrize(
    "bad",
    [
        link("r1/odom", "base", [np.nan, 0, 0, 0, 0, 0, 1], START),
        link("r1/odom", "base", [0] * 7, START),
        link("eye", "map", np.eye(4)),
        link("base", "base", np.eye(4)),
        link("", "base", np.eye(4)),
    ],
)
def test_a_bad_transform_changes_nothing(buffer, bad):
    before = buffer.lookup("map", "eye", START)
    with pytest.raises(SensorError, match="is ignored"):
        buffer.insert(bad, static=False)
    assert np.array_equal(buffer.lookup("map", "eye", START), before)


@pytest.mark.slow
def test_history_and_frames_are_bounded(buffer):
    for step in range(2100):
        stamp_ns = START + 2 * SECOND + step
        buffer.insert(link("r1/odom", "base", [0, 0, 0, 0, 0, 0, 1], stamp_ns), static=False)
        buffer.insert(link("eye", f"tag{step}", [0, 0, 0, 0, 0, 0, 1], stamp_ns), static=False)
    assert buffer.ancestry("tag2099")[-1] == "map" and buffer.ancestry("tag0") == ["tag0"]
    with pytest.raises(TransformError, match="begins"):
        buffer.lookup("map", "eye", START)
