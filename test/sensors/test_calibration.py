from dataclasses import astuple, replace

import numpy as np
import pytest
from support.messages import CAMERA, MOUNT, camera_info, distorted_rays, look

from camcue_ros.errors import SensorError
from camcue_ros.geometry.poses import make_pose
from camcue_ros.sensors.calibration import Calibration
from camcue_ros.sensors.depth import register

IMAGE = look(MOUNT)[0]


@pytest.mark.parametrize(
    ("model", "d"),
    [("plumb_bob", (0.25, 0, 0, 0, 0)), ("plumb_bob", (-0.15, 0.02, 0, 0, 0)), ("equidistant", (0, 0, 0, 0))],
)
def test_undistorted_images_are_right_to_their_corners(model, d):
    calibration = Calibration.from_message(camera_info(model=model, d=d))
    image, intrinsics = calibration.undistort(look(MOUNT, distorted_rays(CAMERA, model, d))[0])
    assert np.abs(image - look(MOUNT, intrinsics.directions())[0].astype(float)).max() < 14


@pytest.mark.parametrize("stated", [(96, 72), (0, 0)])
@pytest.mark.parametrize("width", [48, 192])
def test_a_matrix_of_another_size_than_stated_is_rescaled(width, stated):
    info = replace(camera_info(CAMERA.with_width(width)), width=stated[0], height=stated[1])
    assert astuple(Calibration.from_message(info).undistort(IMAGE)[1]) == pytest.approx(astuple(CAMERA))


@pytest.mark.parametrize(
    ("info", "words"),
    [
        (replace(camera_info(), k=np.zeros(9), p=np.zeros(12)), "Calibrate the camera"),
        (camera_info(replace(CAMERA, fx=np.nan)), "Calibrate the camera"),
        (camera_info(model="double_sphere", d=(0.1, 0.5)), "'double_sphere'.*plumb_bob"),
        (camera_info(d=(1e9, 0, 0, 0, 0)), "beyond use"),
        (camera_info(CAMERA.resized(128, 72)), "96x72 but its calibration is for 128x72"),
        (camera_info(replace(CAMERA, cx=10, cy=20)), "principal point"),
    ],
)
def test_refusals_say_why(info, words):
    with pytest.raises(SensorError, match=words):
        Calibration.from_message(info).undistort(IMAGE)


@pytest.mark.parametrize("source_width", [40, 96, 160])
def test_registered_depth_shows_the_nearer_surface_without_cracks(source_width):
    source = CAMERA.with_width(source_width)
    rays = source.directions()
    depth = np.where(np.abs(rays[..., 0]) < 0.2, 1, 4).astype(np.float32)  # a pillar before a wall
    registered = register(depth, source, CAMERA, make_pose(np.eye(3), (0.1, 0, -0.1)))
    x = CAMERA.directions()[36, :, 0] * 0.9 - 0.1
    assert registered[4:-4, np.abs(x) < 0.17] == pytest.approx(0.9)
    assert registered[4:-4, (x > 0.25) & (x < 0.45)] == pytest.approx(3.9)
