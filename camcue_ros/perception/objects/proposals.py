"""The things that one level's detections propose, each with its shape and how well it was seen."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from camcue_ros.geometry.arrays import Array
from camcue_ros.object_map.floor_plan import FloorPlan
from camcue_ros.object_map.kinds import has_room
from camcue_ros.object_map.objects import MapObject
from camcue_ros.perception.objects.association import assign, cluster
from camcue_ros.perception.objects.claim_table import ClaimTable
from camcue_ros.perception.objects.colour import colours_of, is_grey, pixels_at
from camcue_ros.perception.objects.detections import Detection
from camcue_ros.perception.objects.instances import BEST, Instance, vote
from camcue_ros.perception.objects.ownership import distinct, owned, pooled, shares_in
from camcue_ros.perception.objects.shape import fit_box, share_inside
from camcue_ros.perception.objects.tracing import traced

_MOST_POINTS = 800
_COLOURED_BY = 5  # detections
_SIZED_BY = 4
_ROUGHNESS = (0.01, 0.025)  # metres from their plane: of the points of a flat thing, and of a bulky one
_ALIKE = 0.8
_PER_STEP = 200


@dataclass(frozen=True, eq=False)
class Proposal:
    """It has no name yet, and may be no thing at all."""

    instance: Instance
    box: MapObject  # around the points that it owns
    claimed: Array  # (n, 3) points on all that its detections agree on, whoever owns them
    tops: Array  # (n, 3) points on the level parts of that
    plan: FloorPlan
    views: int  # that the detector has seen on its level
    nested_share: float  # the most of its patches that a heavier one holds too
    contrast: float  # in CIELAB, between its colour and that of the rest of that one
    crowded_share: float  # the most of it that lies in the box of a heavier one of its kind

    @property
    def detections(self) -> list[Detection]:
        return self.instance.detections

    @property
    def strength(self) -> float:
        return self.instance.strength(self.views)

    @cached_property
    def span(self) -> float:
        """The longer side of its boxes, in metres. A thing with little depth is larger than its points."""
        spans = [seen.sides.max() * seen.depth_of(self.box.centre) for seen in self.detections[:_SIZED_BY]]
        return float(np.median(spans))

    @cached_property
    def flatness(self) -> float:
        """From 1 where a sensor found it to be upright and flat, as what a poster shows is, to 0."""
        points = self.box.points[:, :2] - self.box.centre[:2]
        across = points @ np.linalg.eigh(points.T @ points)[1][:, 0]
        roughness = np.median(np.abs(across - np.median(across)))
        return float(np.interp(roughness, _ROUGHNESS, (1, 0))) if self.detections[0].view.measured else 0.0

    @property
    def crops(self) -> list[Detection]:
        """Its best detections, in the order in which the verifier sees them."""
        return self.detections[:BEST]

    @cached_property
    def wall_share(self) -> float:
        return float(self.plan.wall[self.plan.cells(self.claimed[:, :2])].mean())

    @cached_property
    def colours(self) -> tuple[tuple[int, int, int] | None, Array | None]:
        """Its usual RGB, and how much each colour's name fits. A greyscale camera gives neither."""
        best = [seen for seen in self.detections[:BEST] if not is_grey(seen.view)][:_COLOURED_BY]
        pixels = []
        for seen in best:
            shown = seen.view.coarse.compare(self.box.points)
            pixels.append(pixels_at(seen.pixels, seen.box, shown.where[:, ~shown.is_hidden]))
        return colours_of(pixels, [seen.score for seen in best])


def propose(table: ClaimTable, plan: FloorPlan) -> Generator[None, None, list[Proposal]]:
    """Work in short steps, and return the heaviest first."""
    groups = cluster(table) if table.claims else []
    yield
    instances = distinct(table, (yield from vote(table, groups)))
    for regroup in (assign, pooled):
        groups = regroup(table, instances) if instances else []
        yield
        instances = yield from vote(table, groups)
    instances = distinct(table, traced(instances, [_name(each, table) for each in instances], table))
    yield
    if not instances:
        return []
    # What stands under a table is no part of it.
    may_have_parts = [not has_room(_name(each, table)) for each in instances]
    in_heavier = sparse.tril(shares_in(table, instances) * np.array(may_have_parts), -1).tocsr()
    nested, wholes = in_heavier.max(1).toarray(), in_heavier.argmax(1)
    contrasts = [
        _contrast(table, each, instances[whole]) for each, whole in zip(instances, wholes, strict=True)
    ]
    boxes = []
    for own in owned(table, instances):
        boxes.append(fit_box(table.patches.points(own, _MOST_POINTS), plan))
        if len(boxes) % _PER_STEP == 0:
            yield
    facts = zip(nested, contrasts, _crowding(table, instances, boxes), strict=True)
    return [
        Proposal(
            instance,
            box,
            table.patches.points(instance.patches, _MOST_POINTS),
            table.patches.points(table.patches.facing_up(instance.patches), _MOST_POINTS),
            plan,
            len(table.views),
            *rest,
        )
        for instance, box, rest in zip(instances, boxes, facts, strict=True)
    ]


def _name(instance: Instance, table: ClaimTable) -> str:
    """Return the detector's."""
    return table.vocabulary.names[table.vocabulary.likeliest(instance.logits)]


def _contrast(table: ClaimTable, part: Instance, whole: Instance) -> float:
    """An armrest has the colour of its sofa, and a cushion seldom has."""
    rest = whole.patches[~np.isin(whole.patches, part.patches, assume_unique=True)]
    if not len(rest):
        return 0.0
    ours, theirs = (np.median(table.patches.colours[each], 0) for each in (part.patches, rest))
    return float(np.linalg.norm(ours - theirs))


def _crowding(table: ClaimTable, instances: Sequence[Instance], boxes: Sequence[MapObject]) -> list[float]:
    """Two things of one kind cannot stand in one place."""
    profiles = table.vocabulary.profiles(np.array([each.logits for each in instances]))
    centres, radii = np.array([box.centre for box in boxes]), np.array([box.size[0] / 2 for box in boxes])
    shares = []
    for index, box in enumerate(boxes):
        is_near = np.linalg.norm(centres[:index, :2] - box.centre[:2], axis=1) < radii[:index] + radii[index]
        near = np.flatnonzero(is_near)
        alike = near[profiles[near] @ profiles[index] > _ALIKE]
        shares.append(max((share_inside(box.points, boxes[other]) for other in alike), default=0.0))
    return shares
