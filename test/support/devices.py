"""That the geometry gives the same on a torch device as on the host."""

from functools import cache

import numpy as np
import torch
from support import true_scene
from support.panels import BOARD, CAMERA, FLOOR, WALL, at, psnr, view_of

from camcue_ros.config import Settings
from camcue_ros.geometry.device import HOST
from camcue_ros.grounding.landmarks import LandmarkGrounder
from camcue_ros.language.request import Request
from camcue_ros.language.schema import ROBOT, ROOM, Constraint, Description, Relation, Thing
from camcue_ros.query import Query
from camcue_ros.sim.room import furnish
from camcue_ros.synthesis.reprojection import reproject

SOFA, TV = Thing("sofa"), Thing("television")


def assert_reprojection_agrees(device):
    """The board has gone in the newest view, so surfaces are peeled; the last pose faces nothing."""
    views = [view_of([WALL, FLOOR, BOARD], at(x=-0.3, y=y), measured=y < 0) for y in (-0.6, 0.7)]
    views.append(view_of([WALL, FLOOR], at(y=0.1), CAMERA.with_width(64)))
    for count, pose in ((2, at(y=-0.2, yaw=5)), (3, at(x=0.4, z=1.4, yaw=-25)), (3, at(x=-1, yaw=180))):
        drawn, plain = (reproject(views[:count], pose, CAMERA, where) for where in (device, HOST))
        assert psnr(drawn.image, plain.image) > 45
        assert (drawn.seen == plain.seen).mean() > 0.999
        assert np.isclose(drawn.depth, plain.depth, rtol=1e-3).mean() > 0.995


def assert_search_agrees(device):
    """Every relation, alone and beside an aim."""
    searches = [[Constraint(relation, SOFA, other=TV)] for relation in Relation]
    searches += [[Constraint(Relation.ON, SOFA), Constraint(Relation.FACING, TV)]]
    searches += [[Constraint(Relation.AT, Thing(noun))] for noun in (ROBOT, ROOM)]
    grounders = [LandmarkGrounder(Settings(), where) for where in (device, torch.device("cpu"))]
    for number in range(len(searches)):
        request = Request(Query("words"), Description(tuple(searches[number])))
        found, plain = (grounder.ground(request, _scene()) for grounder in grounders)
        np.testing.assert_allclose(
            found.camera_pose, plain.camera_pose, atol=1e-3, err_msg=str(searches[number])
        )
        assert abs(found.confidence - plain.confidence) < 1e-3


@cache
def _scene():
    return true_scene.scene_of(furnish(5), frames=16)
