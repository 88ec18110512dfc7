import numpy as np
import pytest
from support.staged_room import CAMERA, box_surface

from camcue_ros.geometry.poses import camera_at, transform
from camcue_ros.geometry.visibility import Panorama, against_depth

SPACING = 0.06


@pytest.mark.parametrize("half_side", [0.5, 1.0, 2.5])
def test_nothing_shows_through_the_walls_of_a_closed_room(half_side):
    random = np.random.default_rng(0)
    eye = np.array([100.0, -50, 1])
    walls = box_surface(eye, [2 * half_side] * 3, SPACING)
    directions = random.normal(size=(500, 3))
    on_walls = half_side * directions / np.abs(directions).max(1, keepdims=True)
    panorama = Panorama(eye, walls, SPACING)
    assert panorama.reaches(eye + on_walls).all()
    assert panorama.reaches(eye + 2 * on_walls).mean() < 0.1


def test_what_the_viewer_leans_on_hides_nothing():
    panorama = Panorama(np.zeros(3), box_surface((0.25, 0, 0), (0.02, 0.3, 0.3), SPACING), SPACING)
    assert panorama.reaches(np.array([[3.0, 0, 0]])).all()


def test_against_depth():
    pose = camera_at((1, 2, 1), yaw=0.7, pitch=-0.2)
    depth = np.full((CAMERA.height, CAMERA.width), 2.0, np.float32)
    depth[:, :40] = 0
    on_surface, hidden, over_hole, outside, behind = (0, 0, 2), (0, 0, 4), (-1.2, 0, 2), (5, 0, 2), (0, 0, -2)
    points = transform(pose, np.array([on_surface, hidden, over_hole, outside, behind], float))
    known, front = against_depth(points, pose, CAMERA, depth)
    assert known.tolist() == [True, True, False, False, False]
    assert front.tolist() == [True, False, False, False, False]
