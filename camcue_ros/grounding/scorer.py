"""Constraints to a log probability for every pose on the grid.

Each constraint's likelihood is scaled to average 1 over the room, and given a floor since it may be misheard.
Those on one thing are multiplied, then summed over which instance is meant. Headings are scored only at the
places that fit best, so a large building costs little more than a room. The likelihoods are habits, so each
is also multiplied by whether the words are true at all, which `meanings` decides.
"""

import math
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import torch
from torch import Tensor

from camcue_ros.grounding import counting, heading, meanings, place
from camcue_ros.grounding.candidates import ANY_SEAT, Group, Reading
from camcue_ros.grounding.grid import PoseGrid
from camcue_ros.grounding.habits import AIMS, HEADINGS, Habit, Habits
from camcue_ros.grounding.lying import share_lying
from camcue_ros.grounding.sightlines import Sightlines
from camcue_ros.language.schema import Constraint, Description, Posture, Relation
from camcue_ros.object_map.objects import MapObject

_UPON = (Relation.ON, Relation.OVER, Relation.UNDER)


@dataclass(frozen=True)
class Scoring:
    places: int = 1200  # at which headings are scored
    missed: float = 0.03  # the weight of the thing meant being none of its instances
    unsaid: float = 0.85  # the most that habit says of the heading, where the words say something too
    least_area: float = 0.4  # square metres: a reading gains nothing by leaving less floor than this
    least_fit: float = 0.01  # nor by fitting least badly, where it fits nowhere
    aimed_outlook: float = 0.15  # the share of the outlook's gain that is left where the words aim the camera


SCORING = Scoring()


@dataclass(frozen=True, eq=False)
class Scores:
    grid: PoseGrid  # the places that fit best
    log_posterior: Tensor  # (places, headings), normalised over them
    coverage: float  # the probability that the pose is among them
    shares: dict[Group, Tensor]  # (instances, places, headings): how much each explains of its group
    fits: dict[Constraint, tuple[Group, Tensor]]  # (instances, places, headings) likelihood ratios
    usual: Tensor  # (places, headings): the probabilities by habit alone, which allow for misread words
    stated: int  # how many constraints the words state

    def meant(self, cell: tuple[int, int]) -> dict[Group, int]:
        """The instance of each group that best explains one pose."""
        return {group: int(self._at(share, cell).argmax()) for group, share in self.shares.items()}

    def landmarks(self, cell: tuple[int, int]) -> dict[Constraint, MapObject]:
        meant = self.meant(cell)
        groups = {constraint: group for constraint, (group, _) in self.fits.items() if group in meant}
        return {constraint: group.referents[meant[group]].landmark for constraint, group in groups.items()}

    def by_constraint(self, cell: tuple[int, int]) -> dict[Constraint, float]:
        """Log likelihood ratios at one pose: 0 is as good as a random pose, and less is a contradiction."""
        meant = self.meant(cell)
        return {
            c: math.log(self._at(fit, cell)[meant.get(group, 0)]) for c, (group, fit) in self.fits.items()
        }

    def _at(self, values: Tensor, cell: tuple[int, int]) -> Tensor:
        return values.expand(-1, *self.log_posterior.shape)[:, cell[0], cell[1]]


class Scorer:
    """Scores one description."""

    def __init__(
        self, description: Description, habits: Habits, half_fov: float, scoring: Scoring = SCORING
    ) -> None:
        self._description, self._habits, self._scoring = description, habits, scoring
        self._camera = heading.Camera(half_fov, math.radians(description.turn_degrees))

    def score(self, groups: list[Group], grid: PoseGrid, including: int | None = None) -> Scores:
        """`including` is a place to score whether or not it fits. It comes first."""
        prior = self._place_prior(grid)
        said = [group for group in groups if all(constraint.count != 0 for constraint in group.readings)]
        by_place = {
            reading: self._place_fit(reading, group, grid, prior)
            for group in said
            for readings in group.readings.values()
            for reading in readings
        }
        holds = {each: meanings.place_holds(each, fit)[..., None] for each, fit in by_place.items()}
        with torch.no_grad():
            unaimed = {each: fit[..., None] for each, fit in by_place.items()}
            rough = self._combined(said, unaimed, holds, grid)[0]
            belief, usual_belief = torch.softmax(prior.log() + rough[..., 0], 1)
            ranked = belief if including is None else belief.index_fill(0, torch.tensor(including), math.inf)
            kept = ranked.topk(min(len(belief), self._scoring.places)).indices
        grid = grid.only(kept)

        sided = {each: meanings.part_holds(each, grid) for each in by_place}
        by_pose = {
            reading: self._pose_fit(
                reading, group, grid, by_place[reading][:, kept], prior[kept], sided[reading]
            )
            for group in said
            for readings in group.readings.values()
            for reading in readings
        }
        holds = {
            reading: placed[:, kept]
            * meanings.heading_holds(reading, grid, self._camera.turn, sided[reading])
            for reading, placed in holds.items()
        }
        total, shares, fits = self._combined(said, by_pose, holds, grid)
        for group in groups:
            for constraint in (each for each in group.readings if each.count is not None):
                counted = self._count_fit(constraint, group, grid)
                total = total + counted.log()
                fits.setdefault(constraint, (group, counted[None]))
        total = total + prior[kept, None].log() + self._heading_prior(grid).log()
        log_posterior, log_usual = total - total.logsumexp((1, 2), keepdim=True)
        usual = log_usual.exp() * usual_belief[kept].sum()
        coverage, stated = float(belief[kept].detach().sum()), len(self._description.stated)
        return Scores(grid, log_posterior, coverage, shares, fits, usual, stated)

    def _place_prior(self, grid: PoseGrid) -> Tensor:
        description = self._description
        is_upon = any(constraint.relation in _UPON for constraint in description.constraints)
        if is_upon or (description.posture in (Posture.SEATED, Posture.LYING) and description.body is None):
            return grid.in_room / grid.in_room.sum()
        prior = grid.in_room * (grid.clear + self._habits.in_furniture)
        return prior / prior.sum()

    def _heading_prior(self, grid: PoseGrid) -> Tensor:
        habits, constraints = self._habits, self._description.constraints
        off_walls = grid.tensor(np.sin(2 * (grid.yaws - grid.yaws[0] - self._camera.turn)) / 2)
        along = (1 + (off_walls / habits.off_walls) ** 2) ** -2
        share = habits.along_walls * grid.squareness
        # Other things being equal, nobody faces a wall from up close.
        is_aimed = any(
            each.relation in (*AIMS, Relation.AT) or each.across == 0 or each.degrees == 0
            for each in constraints
        )
        gain = habits.outlook * (self._scoring.aimed_outlook if is_aimed else 1)
        return (1 - share + share * along / along.mean()) * (1 + gain * grid.outlook())

    def _cue(self, reading: Reading, group: Group, grid: PoseGrid) -> place.Cue:
        habit, others = self._habits.of(reading.use), [target.other for target in reading.targets]
        is_directed = any(each.relation in HEADINGS for each in group.readings)
        if is_directed and reading.constraint.relation not in (*HEADINGS, Relation.ON, Relation.ENTERING):
            habit = replace(habit, ahead=0.0, beside=0.0, behind=0.0)  # the words say where it lies
        elif any(each.relation in HEADINGS for each in self._description.constraints) and not is_directed:
            shares = {
                way: self._scoring.unsaid * getattr(habit, way) for way in ("ahead", "beside", "behind")
            }
            habit = replace(habit, **shares)
        # A distance that is given for the thing holds for all that is said of it.
        constraint, stated = reading.constraint, [each.metres for each in group.readings if each.metres]
        if stated and constraint.metres is None and constraint.relation in HEADINGS:
            constraint = replace(constraint, metres=stated[0])
        lying = [share_lying(constraint, self._description, target.box) for target in reading.targets]
        return place.Cue(
            constraint,
            habit,
            Sightlines([target.box for target in reading.targets], grid),
            Sightlines([other for other in others if other], grid) if all(others) else None,
            self._description.posture is Posture.SEATED,
            grid.tensor(lying)[:, None],
        )

    def _place_fit(self, reading: Reading, group: Group, grid: PoseGrid, prior: Tensor) -> Tensor:
        """(targets, places), averaging 1 over the room."""
        cue = self._cue(reading, group, grid)
        fit = place.fit(cue)
        least = min(1.0, self._scoring.least_area / grid.cell_area / len(prior))
        best = fit.amax(1).clamp(min=1e-9)
        means = torch.maximum(fit @ prior, least * torch.maximum(best, self._scoring.least_fit**2 / best))
        weights = grid.tensor(
            [group.referents[each.instance].weight * each.weight for each in reading.targets]
        )
        scales = means**cue.habit.per_instance
        return fit / (scales * (weights @ (means / scales)) / weights.sum())[:, None]

    def _pose_fit(
        self,
        reading: Reading,
        group: Group,
        grid: PoseGrid,
        by_place: Tensor,
        prior: Tensor,
        sided: Tensor | None,
    ) -> Tensor:
        """(targets, places, headings or 1)."""
        cue = self._cue(reading, group, grid)
        fit = heading.fit(cue, self._camera)
        ranked = sided
        if ranked is None and (ordinals := counting.ordinals_of(reading.constraint.thing)):
            instances = grid.tensor([target.instance for target in reading.targets])
            peers = (instances[:, None] == instances) == (reading.constraint.thing.part is not None)
            ranked = counting.ordinal_fit(ordinals, cue.boxes, peers)
            if reading.constraint.relation is Relation.AT:
                ranked = counting.while_facing(ranked, cue.boxes)
        mass = by_place * prior + 1e-20
        mean = (fit.mean(-1) * mass).sum(1, keepdim=True) / mass.sum(1, keepdim=True)
        fit = fit * (by_place * cue.boxes.in_sight() / mean)[..., None]
        return fit if ranked is None else fit * (ranked / ranked.mean().clamp(min=1e-6))

    def _count_fit(self, constraint: Constraint, group: Group, grid: PoseGrid) -> Tensor:
        boxes = Sightlines([referent.landmark for referent in group.referents], grid)
        weights = grid.tensor([referent.weight for referent in group.referents])
        return counting.count_fit(constraint, boxes, weights / weights.max())

    def _combined(
        self,
        groups: list[Group],
        by_reading: dict[Reading, Tensor],
        holds: dict[Reading, Tensor],
        grid: PoseGrid,
    ) -> tuple[Tensor, dict[Group, Tensor], dict[Constraint, tuple[Group, Tensor]]]:
        """The log likelihoods, each instance's share in its group's, and each constraint's fit.

        The log likelihoods are (2, places, headings or 1): with the words held to, and by habit alone.
        """
        total, shares, fits = grid.tensor(np.zeros((2, 1, 1))), dict[Group, Tensor](), {}
        untrue = meanings.STRICTNESS.untrue
        for group in groups:
            weights = total.new_tensor([referent.weight for referent in group.referents])
            missed = self._scoring.missed / (weights.sum() + self._scoring.missed)
            share, habits = ((1 - missed) * weights / weights.sum())[:, None, None], []
            for constraint, readings in group.readings.items():
                habits.append(self._habits.of(readings[0].use))
                fits[constraint] = group, _heard(readings, by_reading, habits[-1], len(weights))
                share = share * fits[constraint][1]
            if "other" in group.thing.modifiers:
                share = share * _not_taken(group, shares)
            usual = share.sum(0) + missed
            stated = [readings for constraint, readings in group.readings.items() if not constraint.implied]
            for readings in stated:
                share = share * (untrue + _held(readings, holds, len(weights)))
            shares[group], strict = share, share.sum(0) + missed * (untrue if stated else 1)
            both = torch.stack(torch.broadcast_tensors(strict, usual))
            total = total + sum(habit.weight for habit in habits) / len(habits) * both.log()
        return total, shares, fits


def _heard(
    readings: list[Reading], by_reading: dict[Reading, Tensor], habit: Habit, instances: int
) -> Tensor:
    """(instances, places, headings or 1): one constraint, over its readings and its thing's parts."""
    total = torch.as_tensor(habit.misheard)
    for reading in readings:
        fit, mixing = by_reading[reading], np.zeros((instances, len(reading.targets)), np.float32)
        for column, target in enumerate(reading.targets):
            mixing[target.instance, column] = target.weight
        if len(reading.targets) != instances:
            fit = torch.tensordot(fit.new_tensor(mixing), fit, 1)
        total = total + (1 - habit.misheard) * reading.chance * fit
    return total


def _held(readings: list[Reading], holds: dict[Reading, Tensor], instances: int) -> Tensor:
    """(instances, places, headings or 1): whether a constraint is true in any reading, of any part."""
    best = []
    for reading in readings:
        truth = holds[reading]
        owners = torch.tensor([target.instance for target in reading.targets], device=truth.device)
        none = truth.new_zeros((instances, *truth.shape[1:]))
        best.append(none.scatter_reduce(0, owners[:, None, None].expand_as(truth), truth, "amax"))
    return reduce(torch.maximum, best)


def _not_taken(group: Group, earlier: dict[Group, Tensor]) -> Tensor | float:
    """ "Another chair" is not the one that the first chair in the words is."""
    first = next(
        (each for each in earlier if each.thing.noun.split()[-1] == group.thing.noun.split()[-1]), None
    )
    if first is None or list(first.readings) == [ANY_SEAT]:
        return 1.0
    same = [
        [ours.landmark.id == theirs.landmark.id for theirs in first.referents] for ours in group.referents
    ]
    taken = earlier[first] / earlier[first].sum(0).clamp(min=1e-37)
    return (1 - torch.tensordot(taken.new_tensor(same), taken, 1)).clamp(min=1e-6)
