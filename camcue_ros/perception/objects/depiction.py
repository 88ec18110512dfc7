"""What a poster, a screen or a mirror shows is not in the room."""

from collections.abc import Iterable

import numpy as np

from camcue_ros.geometry.boxes import overlap
from camcue_ros.object_map.kinds import reflects, shows_things
from camcue_ros.object_map.objects import LISTED, MapObject
from camcue_ros.perception.objects.proposals import Proposal
from camcue_ros.perception.structure.mirrors import BEHIND_GLASS

_PROUD = 0.05  # metres, by which what is printed on it may seem to stand out
_MARGIN = 0.05  # metres around it
_FRAMED = 0.8  # the share of a thing's points that were seen within it
_LARGEST = 0.8  # of its area; anything larger is the picture itself, under another name


def pictures_among(entries: Iterable[MapObject]) -> list[MapObject]:
    return [item for item in entries if item.confidence >= LISTED and shows_things(item.name)]


def is_depicted(proposal: Proposal, pictures: Iterable[MapObject], own: MapObject | None = None) -> bool:
    """Whether it lies in the face of one that is not its `own` entry, or was seen through it."""
    return any(_shows(picture, proposal) for picture in pictures if picture is not own)


def _shows(picture: MapObject, proposal: Proposal) -> bool:
    """Work in the picture's frame, whose axes run along it, out of it and up."""
    axes = np.eye(3)
    axes[:2, :2] = picture.axes
    eye = axes @ (proposal.detections[0].view.camera_pose[:3, 3] - picture.centre)
    points = (proposal.claimed - picture.centre) @ axes.T
    ahead = points[:, 1] * np.sign(eye[1])
    is_behind = ahead < min(_PROUD, abs(eye[1]) / 2)
    if is_behind.mean() < _FRAMED:
        return False
    if reflects(picture.name) and np.median(ahead) < -BEHIND_GLASS and _was_seen_in(picture, proposal):
        return True
    reach = abs(eye[1]) / (abs(eye[1]) - ahead[is_behind])
    crossings = (eye + (points[is_behind] - eye) * reach[:, None])[:, ::2]
    is_framed = (np.abs(crossings) < picture.size[::2] / 2 + _MARGIN).all(1)
    is_smaller = np.ptp(crossings, axis=0).prod() < _LARGEST * picture.size[::2].prod()
    return bool(is_smaller and is_framed.sum() > _FRAMED * len(points))


def _was_seen_in(mirror: MapObject, proposal: Proposal) -> bool:
    """Go by the frames that have a box for each, since a mirror's box in the map may be short of its rim."""
    boxes = {seen.frame: seen.box for seen in mirror.sightings}
    pairs = [(seen.box, boxes[key]) for seen in proposal.detections if (key := seen.view.frame_key) in boxes]
    return bool(pairs) and bool(np.median([overlap(*pair)[1] for pair in pairs]) > _FRAMED)
