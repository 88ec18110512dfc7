"""Which crops speak for a place, in the second look for a noun."""

from collections.abc import Iterable, Iterator, Sequence

from camcue_ros.object_map.objects import MapObject
from camcue_ros.perception.objects.detections import Detection
from camcue_ros.perception.objects.proposals import Proposal

_FRAMED = 0.2  # the share of a place's points in a box, from which that is a crop of it


def crops_of(
    place: Proposal, places: Sequence[Proposal], detections: Iterable[Detection]
) -> Iterator[Detection]:
    """Yield the boxes around a place, best first.

    A box around a thing that gives no depth claims what is behind it, so it may have joined no other view's.
    """
    joined = {seen for each in places if len(each.detections) > 1 for seen in each.detections}
    for seen in sorted(dict.fromkeys([*place.detections, *detections]), key=lambda seen: -seen.score):
        if seen in place.detections or (seen not in joined and _frames(seen, place)):
            yield seen


def one_to_a_crop(surest_first: Iterable[MapObject]) -> list[MapObject]:
    """A crop shows one thing, though it may frame several places."""
    firsts: dict[object, MapObject] = {}
    for item in surest_first:
        firsts.setdefault(item if item.embedding is None else item.embedding.tobytes(), item)
    return list(firsts.values())


def _frames(seen: Detection, place: Proposal) -> bool:
    shown = seen.view.coarse.compare(place.box.points)
    where = shown.where.T[~shown.is_hidden]
    is_inside = ((where > seen.box[:2]) & (where < seen.box[2:])).all(1)
    return bool(is_inside.sum() > _FRAMED * len(place.box.points))
