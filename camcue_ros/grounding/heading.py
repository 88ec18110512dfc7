"""How well each heading fits a relation to each box: (boxes, places, headings), up to a constant.

Either of the last two may be 1, where it makes no difference.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from camcue_ros.grounding.grid import SAMPLING
from camcue_ros.grounding.lying import toward_feet
from camcue_ros.grounding.place import SIDES, Cue, upright
from camcue_ros.grounding.sightlines import Sightlines, length, to_left, unit
from camcue_ros.language.schema import ROBOT, ROOM, WALL, Relation
from camcue_ros.object_map.names import is_seat


@dataclass(frozen=True)
class Aiming:
    """Angles are in radians. A width is twice the standard deviation."""

    extent_share: float = 0.6  # of the angle that a thing subtends: any part of a near thing will do
    sway: float = 0.15  # metres by which a place or a box may be off
    wall_width: float = 0.6  # about a wall's nearest point; its centre means little
    robot_width: float = 0.1  # about the heading of the robot, or of a named place
    as_the_place: float = 0.9  # the share of those beside a named place who face as it does
    square_width: float = 0.26
    along_width: float = 0.44
    inward_width: float = 1.2  # from a corner or an edge of the room, toward its middle
    unplaced_share: float = 1.3  # of half the field of view, for a thing that is somewhere in the picture
    unsure_front: float = 0.1  # of those on a seat, the least share who face any way


AIMING = Aiming()


@dataclass(frozen=True)
class Camera:
    half_fov: float
    turn: float  # added to where it is aimed


def fit(cue: Cue, camera: Camera) -> Tensor:
    constraint = cue.constraint
    if constraint.relation not in _SAID:
        if constraint.thing.noun == ROBOT and constraint.relation is not Relation.FAR_FROM:
            return _peak(cue.boxes, camera.turn, (cue.boxes.front, AIMING.robot_width))
        if cue.is_of_a_place and constraint.relation in SIDES:
            along = _peak(cue.boxes, camera.turn, (cue.boxes.front, AIMING.robot_width))
            return _mixed((AIMING.as_the_place, along))
        if constraint.thing.noun == ROOM:
            return _inward(cue, camera)
    return (_SAID | _IMPLIED).get(constraint.relation, _toward)(cue, camera)


def _peak(boxes: Sightlines, turn: float, *aims: tuple[Tensor, Tensor | float]) -> Tensor:
    """1 at the heading that lies `turn` to the left of each (direction, width), with heavy tails."""
    precisions = [2 / torch.as_tensor(width, device=way.device)[..., None] ** 2 for way, width in aims]
    first, *rest = (precision * unit(way) for precision, (way, _) in zip(precisions, aims, strict=True))
    pull = sum(rest, first)
    forward = boxes.grid.forward
    turned = math.cos(turn) * forward - math.sin(turn) * to_left(forward.T).T
    misses = (1 + sum(precisions)) - pull @ turned
    return 1 / (misses * misses)


def _mixed(*parts: tuple[float | Tensor, Tensor]) -> Tensor:
    """Each (share, fit) in proportion. Whatever share is left faces any way."""
    rest = torch.as_tensor(1 - sum(share for share, _ in parts)).clamp(min=0)
    return sum(
        (fit * (share / fit.mean(-1, keepdim=True).amax(1, keepdim=True)) for share, fit in parts), rest
    )


def _at(cue: Cue, turn: float, least_width: float = 0.0) -> Tensor:
    boxes, habit = cue.boxes, cue.habit
    sway = AIMING.sway / (boxes.gap + AIMING.sway)
    to_nearest = (
        min(habit.to_nearest, AIMING.wall_width) if cue.constraint.thing.noun == WALL else habit.to_nearest
    )
    centre_width = habit.to_centre + least_width + AIMING.extent_share * boxes.extent
    nearest = boxes.to_nearest + AIMING.sway / 10 * unit(
        boxes.to_centre
    )  # which a place inside the box lacks
    return _peak(boxes, turn, (nearest, (to_nearest**2 + sway**2) ** 0.5), (boxes.to_centre, centre_width))


def _toward(cue: Cue, camera: Camera, turn: float | None = None) -> Tensor:
    habit, turn = cue.habit, camera.turn if turn is None else turn
    if not habit.ahead + habit.beside + habit.behind:
        return torch.ones_like(cue.boxes.gap[:, :1, None])
    ahead, quarter = _at(cue, turn), SAMPLING.headings // 4
    shares = (habit.ahead, habit.beside / 2, habit.behind, habit.beside / 2)
    first, *rest = (share * ahead.roll(turns * quarter, -1) for turns, share in enumerate(shares) if share)
    return _mixed((sum(shares), sum(rest, first)))


def _bearing(cue: Cue, camera: Camera) -> Tensor:
    degrees = cue.constraint.degrees or 0.0
    return _toward(cue, camera, camera.turn * (abs(degrees) == 180) - math.radians(degrees))


def _in_view(cue: Cue, camera: Camera) -> Tensor:
    across = cue.constraint.across
    width = AIMING.unplaced_share * camera.half_fov - cue.habit.to_centre if across is None else 0.0
    return _at(cue, math.atan((across or 0.0) * math.tan(camera.half_fov)), max(width, 0.0))


def _axis(cue: Cue, camera: Camera, width: float, ways: int) -> Tensor:
    along = cue.boxes.axes[:, :1]
    peaks = [_peak(cue.boxes, camera.turn + 2 * math.pi * way / ways, (along, width)) for way in range(ways)]
    return torch.stack(peaks).sum(0) * _toward(cue, camera)


def _square_on(cue: Cue, camera: Camera) -> Tensor:
    return _axis(cue, camera, AIMING.square_width, 4)


def _along(cue: Cue, camera: Camera) -> Tensor:
    return _axis(cue, camera, AIMING.along_width, 2)


def _upon(cue: Cue, camera: Camera) -> Tensor:
    """Toward the feet for those who are stretched out, and as the thing faces for the others."""
    others = _as_it_faces(cue, camera)
    if not cue.lying.any():
        return others
    feet, chances = toward_feet(cue.boxes)
    peaks = [_peak(cue.boxes, camera.turn, (way[:, None], cue.habit.to_centre)) for way in feet.unbind(1)]
    along = (chances[..., None] * torch.stack(peaks, 1)).sum(1)
    share = cue.lying / (cue.lying + upright(cue)).clamp(min=1e-30)
    return torch.lerp(others, _mixed((cue.habit.ahead, along)), share[..., None])


def _as_it_faces(cue: Cue, camera: Camera) -> Tensor:
    """As a seat faces, or with the legs over the nearest edge of anything else."""
    boxes, habit = cue.boxes, cue.habit
    front = boxes.front
    if cue.is_seated:
        margins = boxes.half - boxes.local.abs()
        outward = (boxes.local.sign() * (margins == margins.amin(-1, keepdim=True))) @ boxes.axes
        front = torch.where(
            boxes.flags([is_seat(box.name) for box in boxes.boxes])[..., None], front, unit(outward)
        )
    share = habit.ahead * length(front).clamp(max=1 - AIMING.unsure_front)[..., None]
    return _mixed((share, _peak(boxes, camera.turn, (front, habit.to_centre))))


def _entering(cue: Cue, camera: Camera) -> Tensor:
    """Into the room, whichever way the door's leaf stands."""
    outlook = cue.boxes.grid.outlook() + SAMPLING.outlook_step
    inward = (outlook / (outlook + outlook.roll(SAMPLING.headings // 2, -1))) ** 2 * outlook
    steps = round(camera.turn / (2 * math.pi) * SAMPLING.headings)
    from_door = _peak(cue.boxes, camera.turn, (cue.boxes.front, cue.habit.to_centre))
    square = _mixed(
        (length(cue.boxes.front)[..., None].clamp(max=1) * (cue.habit.behind + cue.habit.ahead), from_door)
    )
    return inward.roll(steps, -1) * square * _toward(cue, camera)


def _inward(cue: Cue, camera: Camera) -> Tensor:
    boxes = cue.boxes
    return _mixed(
        (
            length(boxes.front)[..., None].clamp(max=1) / 2,
            _peak(boxes, camera.turn, (boxes.front, AIMING.inward_width)),
        )
    )


_Fit = Callable[[Cue, Camera], Tensor]
_SAID: dict[Relation, _Fit] = {
    Relation.FACING: _toward,
    Relation.SQUARE_ON: _square_on,
    Relation.ALONG: _along,
    Relation.BEARING: _bearing,
    Relation.IN_VIEW: _in_view,
}
# How someone so placed faces, unless told otherwise.
_IMPLIED: dict[Relation, _Fit] = {Relation.ON: _upon, Relation.ENTERING: _entering}
