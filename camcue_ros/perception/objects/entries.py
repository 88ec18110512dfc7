"""From named proposals to the map's entries."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.boxes import overlap
from camcue_ros.object_map.identity import coincidence
from camcue_ros.object_map.kinds import Stance, has_room, has_top, is_see_through, stance_of
from camcue_ros.object_map.names import FIT, name_fit
from camcue_ros.object_map.objects import LISTED, MapObject, Sighting
from camcue_ros.perception.objects.change import has_gone
from camcue_ros.perception.objects.depiction import is_depicted, pictures_among
from camcue_ros.perception.objects.proposals import Proposal
from camcue_ros.perception.objects.shape import completed, share_inside
from camcue_ros.views.view import Frusta

_MOST_SIGHTINGS = 24
_FAINT = 0.3  # of its best score. A fainter box may be of the bare place where a thing was.
_COINCIDENT = 0.45  # from which two boxes of one name hold one thing
_EQUAL = 0.6  # the ratio of two areas, or of two scores
_APART = 0.25  # the share of the smaller of two boxes that lies in the other
_LEVEL = 0.1  # metres between two tops
_INSIDE = 0.7  # the share of its points that lie in the box of a namesake, from which it is part of that


def entry_for(
    proposal: Proposal, names: dict[str, float], embedding: Array | None, views: Frusta
) -> MapObject | None:
    """Return None where it has no name, or has been seen to be gone."""
    if not names:
        return None
    (name, confidence), *others = names.items()
    detections = proposal.detections
    least = _FAINT * max(seen.score for seen in detections)
    stamps = [seen.view.keyframe.stamp_ns for seen in detections if seen.score > least]
    later = [view for view in views.facing(proposal.box.centre[None]) if view.keyframe.stamp_ns > max(stamps)]
    if not is_see_through(name) and has_gone([(seen.view, seen.box) for seen in detections], later):
        return None
    rgb, colours = proposal.colours
    return replace(
        completed(proposal.box, proposal.claimed, proposal.tops, name, detections, proposal.plan),
        confidence=confidence,
        other_names=dict(others),
        rgb=rgb,
        colours=colours,
        embedding=embedding,
        first_seen_ns=min(stamps),
        last_seen_ns=max(stamps),
        sightings=tuple(Sighting(s.view.frame_key, s.box, s.score) for s in detections[:_MOST_SIGHTINGS]),
    )


def without_spares(entries: Mapping[Proposal, MapObject]) -> dict[Proposal, MapObject]:
    """Leave out the duplicates, and then whatever a picture or a mirror among the rest shows."""
    spare = duplicates(list(entries.values()))
    kept = {proposal: entry for proposal, entry in entries.items() if entry not in spare}
    pictures = pictures_among(kept.values())
    return {proposal: entry for proposal, entry in kept.items() if not is_depicted(proposal, pictures, entry)}


def duplicates(entries: Sequence[MapObject]) -> set[MapObject]:
    """Return the entries that are a surer, listed one over again, or a part of it under its name."""
    entries = sorted(entries, key=lambda item: -item.confidence)
    centres = np.reshape([item.centre for item in entries], (-1, 3))
    radii = np.array([np.linalg.norm(item.size) / 2 for item in entries])
    is_listed = np.array([item.confidence >= LISTED for item in entries], bool)
    found = set()
    for index, item in enumerate(entries):
        is_near = np.linalg.norm(centres[:index] - item.centre, axis=1) < np.maximum(
            radii[:index], radii[index]
        )
        if any(_repeats(item, entries[other]) for other in np.flatnonzero(is_near & is_listed[:index])):
            found.add(item)
            is_listed[index] = False
    return found


def is_neighbour(item: MapObject, entry: MapObject) -> bool:
    """Whether a find only overlaps a listed thing of another name, whose name and box it must not take."""
    is_other = entry.confidence >= LISTED and not _are_namesakes(item, entry)
    return is_other and coincidence(item, entry) < _COINCIDENT


def _are_namesakes(item: MapObject, other: MapObject) -> bool:
    return max(name_fit(item.name, other.name), name_fit(other.name, item.name)) >= FIT.general


def _repeats(item: MapObject, other: MapObject) -> bool:
    if _are_namesakes(item, other):
        is_nested = max(share_inside(item.points, other), share_inside(other.points, item)) > _INSIDE
        return (is_nested or coincidence(item, other) > _COINCIDENT) and not _were_side_by_side(item, other)
    if has_top(other.name) and _is_top_of(item, other):
        return True
    # Seats go under tables and appliances into counters, but nothing stands inside a seat or an appliance.
    are_standing = all(stance_of(each.name) is Stance.STANDING for each in (item, other))
    may_be_inside = has_room(other.name) and not has_room(item.name)
    return are_standing and not may_be_inside and share_inside(item.points, other) > _INSIDE


def _were_side_by_side(item: MapObject, other: MapObject) -> bool:
    """Whether one frame has a box for each, about as sure and as large, as for two screens that touch."""
    theirs = {seen.frame: seen for seen in other.sightings}
    for ours, beside in ((seen, theirs[seen.frame]) for seen in item.sightings if seen.frame in theirs):
        areas = [np.prod(each.box[2:] - each.box[:2]) for each in (ours, beside)]
        is_equal = min(areas) > _EQUAL * max(areas) and ours.score > _EQUAL * other.sightings[0].score
        if is_equal and overlap(ours.box, beside.box)[1] < _APART:
            return True
    return False


def _is_top_of(item: MapObject, table: MapObject) -> bool:
    """Seen from above, much of a table's top passes for a cabinet's."""
    is_most_of = item.size[0] > table.size[0] / 2 and abs(item.top - table.top) < _LEVEL
    return bool(is_most_of and share_inside(item.points, table) > _INSIDE)
