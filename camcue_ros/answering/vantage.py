"""A pose for a question that has no viewpoint: facing the thing that is sought, or where the robot is."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from camcue_ros.answering.referents import Referents
from camcue_ros.answering.samples import PoseSamples
from camcue_ros.answering.votes import subject_of
from camcue_ros.answering.wording import name_of
from camcue_ros.errors import InvalidQueryError
from camcue_ros.geometry.arrays import Array, Mask, Pose
from camcue_ros.geometry.poses import camera_at
from camcue_ros.grounding.aims import Aim
from camcue_ros.language.request import NO_VIEWPOINT, Request
from camcue_ros.object_map.floor_plan import FloorPlan
from camcue_ros.object_map.objects import MapObject
from camcue_ros.object_map.sight import Panorama
from camcue_ros.stages import Grounding, Situation
from camcue_ros.views.scene import Scene


@dataclass(frozen=True)
class Vantage:
    """Lengths are in metres, and costs in metres from the best gap."""

    gap: float = 0.9
    eye_height: float = 1.2
    clearance: float = 0.4
    cramped_cost: float = 3.0  # for each metre of clearance that is lacking
    side_cost: float = 0.5  # of standing square to the side from which it was seen
    blocked_cost: float = 5.0
    candidates: int = 2000  # cells


VANTAGE = Vantage()
_METHOD = "question"


def ground_question(request: Request, scene: Scene) -> Grounding:
    robot = scene.object_map.robot_camera_pose
    if request.needs_viewer and (robot is None or request.names_viewer):
        raise InvalidQueryError(NO_VIEWPOINT)
    pose = _middle(scene.object_map.levels[0].floor_plan) if robot is None else robot
    here = Grounding(pose, 1.0, _METHOD, understood="anywhere" if robot is None else "from the robot")
    if not request.faces_subject or request.question is None:
        return here
    level = scene.on_level(scene.object_map.level_at(pose[:3, 3]))
    situation = Situation(request, level, scene.object_map, here, None)
    referents, subject = Referents(situation, PoseSamples(situation), 1.0), subject_of(request.question)
    if not referents.exists(subject):  # an option says so
        return here
    item = next(iter(referents.chances(subject)))
    confidence = item.confidence * min(1.0, 2 * referents.worst_fit)
    name, found = name_of(item, definite=True), replace(here, confidence=confidence, astray=1 - confidence)
    if item.is_place:
        floor_z = scene.object_map.levels[item.level].floor_plan.floor_z
        pose = camera_at((*item.centre[:2], floor_z + VANTAGE.eye_height), item.yaw)
        return replace(
            found, camera_pose=pose, understood=f"at {name}", landmarks=(item,), is_named_place=True
        )
    pose = _facing(item, scene)
    return replace(
        found,
        camera_pose=pose,
        understood=f"facing {name}",
        landmarks=(item,),
        aims=(Aim(item),),
        short_by=max(0.0, float(item.distance(pose[:2, 3])) - VANTAGE.gap),
    )


def _middle(plan: FloorPlan) -> Pose:
    place = plan.centres().reshape(-1, 2)[ndimage.distance_transform_edt(plan.free).argmax()]
    return camera_at((*place, plan.floor_z + VANTAGE.eye_height), 0.0)


def _facing(item: MapObject, scene: Scene) -> Pose:
    """On free floor a step away, with nothing between, and on the side from which it was seen."""
    plan = scene.object_map.levels[item.level].floor_plan
    floor = plan.free if plan.free.any() else np.ones_like(plan.free)
    places, clearance = plan.centres()[floor], ndimage.distance_transform_edt(floor)[floor] * plan.resolution
    nearest = np.argsort(item.distance(places))[: VANTAGE.candidates]
    places, clearance = places[nearest], clearance[nearest]
    outward = places - item.centre[:2]
    outward /= np.linalg.norm(outward, axis=1, keepdims=True) + 1e-9

    eyes = np.column_stack([places, np.full(len(places), plan.floor_z + VANTAGE.eye_height)])
    cost = (
        np.abs(item.distance(places) - VANTAGE.gap)
        + VANTAGE.cramped_cost * (VANTAGE.clearance - clearance).clip(min=0)
        + VANTAGE.side_cost * (1 - outward @ _open_side(item, scene))
        + VANTAGE.blocked_cost * ~_shows_to(item, eyes, scene)
    )
    eye = eyes[cost.argmin()]
    x, y, z = item.centre - eye
    return camera_at(eye, float(np.arctan2(y, x)), float(np.arctan2(z, np.hypot(x, y))))


def _shows_to(item: MapObject, eyes: Array, scene: Scene) -> Mask:
    """Sight goes both ways, so look from over the thing, which also clears whatever it stands on."""
    surfaces = scene.object_map.on_level(item.level).surfaces
    lookout = np.append(item.centre[:2], max(item.top, eyes[0, 2]))
    return Panorama(surfaces, lookout, item.front).reaches(eyes)


def _open_side(item: MapObject, scene: Scene) -> Array:
    frames = {seen.frame for seen in item.sightings}
    offsets = [view.camera_pose[:2, 3] - item.centre[:2] for view in scene.views if view.frame_key in frames]
    return np.mean([each / (np.linalg.norm(each) + 1e-9) for each in offsets], 0) if offsets else item.front
