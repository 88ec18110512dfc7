"""How high the camera is and how it tilts, once its place and heading are known."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from camcue_ros.config.grounding import CameraSettings
from camcue_ros.geometry.arrays import Array
from camcue_ros.language.schema import ROBOT, ROOM, WALL, Constraint, Description, Posture, Relation
from camcue_ros.object_map.names import is_seat
from camcue_ros.object_map.objects import Kind, MapObject


@dataclass(frozen=True)
class Eyes:
    """Lengths are in metres, and angles in degrees."""

    seat: float = 0.45  # the height of a seat or a mattress, whatever its box's
    upon: float = 0.2  # how far beyond a thing's outline someone may be, and still be on or under it
    highest_seat: float = 1.1  # a thing whose top is higher is one to be in, such as a shower
    crouching: float = 0.55  # of the standing height
    lying: float = 0.25  # above what is lain on
    upright: float = 0.6  # a body with lower eyes is on all fours, and as high when it sits
    under: float = 0.5  # of the height of what it is under
    resting_pitch: float = -8.0  # people look a little below the horizon
    head_share: float = 0.75  # of the tilt toward a thing; the eyes do the rest
    steepest: float = 40.0


EYES = Eyes()


def eye_height(
    description: Description, meant: Mapping[Constraint, MapObject], floor_z: float, camera: CameraSettings
) -> float:
    """Above the floor."""
    if description.height is not None:
        return description.height
    body, posture = description.body, description.posture
    standing = body.eye_height if body else camera.standing_height
    things = {
        c.relation: item for c, item in meant.items() if item.kind is Kind.THING and c.thing.noun != ROBOT
    }
    if cover := things.get(Relation.UNDER):
        return min(standing, EYES.under * max(cover.top - floor_z, EYES.seat))
    support = 0.0
    if under := things.get(Relation.ON):
        top, is_soft = under.top - floor_z, is_seat(under.name) or under.name.endswith("bed")
        is_in = under.name.endswith("tub") or (top > EYES.highest_seat and standing > EYES.upright)
        support = min(top, EYES.seat) if is_soft else 0.0 if is_in else max(top, 0.0)
    if standing <= EYES.upright or (body and body.is_seated):
        return support + standing
    if posture is Posture.SEATED:
        trunk = (camera.seated_height - EYES.seat) * standing / camera.standing_height
        return (EYES.seat if under is None or is_seat(under.name) else support) + trunk
    if posture is Posture.LYING:
        return support + EYES.lying
    if posture is Posture.CROUCHING:
        return support + EYES.crouching * standing
    return standing + (support if posture is Posture.STANDING else 0.0)


def pitch(description: Description, meant: Mapping[Constraint, MapObject], position: Array) -> float:
    """Radians upward."""
    aims = [
        np.degrees(np.arctan2(item.centre[2] - position[2], np.linalg.norm(item.centre[:2] - position[:2])))
        for item in _looked_at(meant)
    ]
    degrees = np.clip(
        EYES.head_share * np.mean(aims) if aims else EYES.resting_pitch, -EYES.steepest, EYES.steepest
    )
    if (said := description.pitch_degrees) is not None:
        degrees = (degrees + said) / 2 if aims and degrees * said > 0 else said
    return float(np.radians(degrees))


def _looked_at(meant: Mapping[Constraint, MapObject]) -> list[MapObject]:
    things = {c: item for c, item in meant.items() if c.thing.noun not in (ROOM, WALL, ROBOT)}
    aims = [item for c, item in things.items() if c.relation in (Relation.FACING, Relation.SQUARE_ON)]
    return aims or [item for c, item in things.items() if c.relation in (Relation.IN_VIEW, Relation.AT)]
