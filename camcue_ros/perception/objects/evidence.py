"""What speaks for each proposal being a thing, and for each of its names. Fitted weights combine it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import softmax

from camcue_ros.geometry.arrays import Array
from camcue_ros.object_map.kinds import Stance
from camcue_ros.perception.objects.detections import Detection
from camcue_ros.perception.objects.instances import BEST
from camcue_ros.perception.objects.proposals import Proposal
from camcue_ros.perception.objects.vocabulary import COMMON, Vocabulary

_FEW_VIEWS = 8  # with fewer in all, a proposal's weight is scaled up
_SLACK = 0.06  # metres, by which any length may be off
_MOST_EXCESS = 2.7  # a factor
_MOST_IN_HEIGHT = 1.5  # which is measured best
_FLATTEST = 0.15  # metres. The patches that a flatter thing claims hold some of what is around it.
_IN_VIEW = 0.8  # metres above the floor, up to which even a low camera sees a thing
_LOW = 0.5  # metres above the floor, under which a foot may have been hidden or missed
_AROUND = 1.5  # metres, within which things keep each other company,
_LANDMARK = 0.2  # if they have this weight
_CLEAR = 0.4  # the strength that the detector gives to most furniture
_NEAREST = 0.3  # metres
_SURFACE_LEEWAY = 2.0  # logits, by which a thing's name beats those of walls and floors
_THIN = (0.1, 0.3)  # a box's depth, as a share of its width, from thin to bulky
_UNLIKE_ALL = (8.0, 11.0)  # the verifier's best logit, from a crop that is like nothing to a plain one
_LIKE_COLOURS = 10.0  # in CIELAB


@dataclass(frozen=True, eq=False)
class Evidence:
    of_thing: dict[str, Array]  # each is (proposals,)
    of_name: dict[str, Array]  # each is (proposals, names)

    def of(self, rows: Sequence[int]) -> "Evidence":
        """Return the evidence on some of the proposals."""
        chosen = np.array(rows, int)
        return Evidence(
            {key: values[chosen] for key, values in self.of_thing.items()},
            {key: values[chosen] for key, values in self.of_name.items()},
        )

    def with_verifier(self, logits: Array) -> "Evidence":
        """A crop that is like no name at all, being blurred or mostly hidden, says less of which it is."""
        behind, doubt = _behind_best(logits), np.interp(logits.max(1, keepdims=True), _UNLIKE_ALL, (1, 0))
        added = {"verifier": behind, "detector, in doubt": self.of_name["detector"] * doubt}
        return Evidence(self.of_thing, self.of_name | added)


def evidence_of(
    proposals: Sequence[Proposal],
    vocabulary: Vocabulary,
    logits_of: Callable[[Detection], Array] = lambda seen: seen.logits,
) -> Evidence:
    """`logits_of` gives a detection's logit for each name in the vocabulary."""

    def each(value: Callable[[Proposal], float]) -> Array:
        return np.array([value(proposal) for proposal in proposals], np.float32)

    mean, votes = np.zeros((2, len(proposals), len(vocabulary.names)), np.float32)
    for row, proposal in enumerate(proposals):
        detections = proposal.detections[:BEST]
        logits = np.array([logits_of(seen) for seen in detections])
        mean[row] = np.average(logits, 0, [seen.quality**2 for seen in detections])
        votes[row] = np.average(softmax(2 * logits, 1), 0, [seen.quality for seen in detections])
    behind = _behind_best(mean)
    of_thing = {
        "bias": np.ones(len(proposals)),
        "weight": np.log(each(lambda p: p.instance.weight * max(1, _FEW_VIEWS / p.views))),
        "strength": each(lambda p: p.strength),
        "range": np.log(each(lambda p: p.detections[0].depth_of(p.box.centre)).clip(min=_NEAREST)),
        "like a wall": (_SURFACE_LEEWAY + behind[:, vocabulary.is_surface].max(1)).clip(min=0),
        "crowded": each(lambda p: p.crowded_share),
        "part of one colour": each(lambda p: p.nested_share * np.exp(-p.contrast / _LIKE_COLOURS)),
    }
    stands = (vocabulary.stances == Stance.STANDING) | vocabulary.is_door
    is_solid = stands & ~vocabulary.is_openwork  # a thin stem gives no depth, and only a faint box
    tops = each(lambda p: p.box.top - p.plan.floor_z)[:, None]
    heights = np.where(stands, tops, each(lambda p: p.box.size[2])[:, None]).clip(min=0)
    largest = np.maximum(each(lambda p: max(p.box.size[0], p.span))[:, None], heights)
    aloft = each(lambda p: p.box.bottom - p.plan.floor_z - _LOW).clip(0, 1)
    most_heights = vocabulary.most_heights.clip(min=_FLATTEST)
    habit = behind.sum(0) / (len(mean) + 20)
    of_name = {
        "detector": behind,
        "detector's votes": np.log(votes + 1e-3),
        "too wide": _excess(each(lambda p: p.box.size[0])[:, None], vocabulary.most_widths),
        "too tall": _excess(heights - np.where(stands, 0, _SLACK), most_heights, _MOST_IN_HEIGHT),
        "too low": _excess(vocabulary.least_heights.clip(max=_IN_VIEW), tops.clip(min=0), _MOST_IN_HEIGHT),
        "too small": _excess(vocabulary.least_sizes, largest),
        "standing in the air": np.outer(aloft, is_solid),
        "habit of the detector": np.broadcast_to(habit - habit.mean(), mean.shape),
        "faint furniture": np.outer(
            each(lambda p: 1 - p.strength / _CLEAR).clip(min=0), is_solid | vocabulary.is_furniture
        ),
        "bulky but flush": np.outer(each(lambda p: p.flatness * p.wall_share), vocabulary.is_bulky),
        "bulky but thin": np.outer(
            np.interp(each(lambda p: p.box.size[1] / p.box.size[0]), _THIN, (1, 0)), vocabulary.is_bulky
        ),
        "frequency": np.broadcast_to(vocabulary.frequencies, mean.shape),
        "company": _company(proposals, mean, vocabulary),
    }
    return Evidence(of_thing, of_name)


def _excess(lengths: Array, limits: Array, most: float = _MOST_EXCESS) -> Array:
    """Return how far each length passes its limit: from 0, to 1 at `most` times it."""
    factors = (lengths + _SLACK) / (limits + _SLACK)
    return (np.log(factors.clip(1, most)) / np.log(most)).astype(np.float32)


def _behind_best(logits: Array) -> Array:
    return logits - logits.max(1, keepdims=True)


def _company(proposals: Sequence[Proposal], logits: Array, vocabulary: Vocabulary) -> Array:
    """A black box among a sink and a counter is a microwave, and not a television."""
    companies = vocabulary.companies[logits[:, :COMMON].argmax(1)]
    companies &= np.array([each.instance.weight > _LANDMARK for each in proposals], bool)[:, None]
    places = np.reshape([each.box.centre[:2] for each in proposals], (-1, 2))
    around = np.zeros(companies.shape, np.float32)
    for row, near in enumerate(cKDTree(places).query_ball_point(places, _AROUND)):
        around[row] = companies[near].sum(0) - companies[row]
    shares = around / (around.sum(1, keepdims=True) + 1)
    best = (shares[:, None] * vocabulary.companies).max(2)
    return (2 * best - shares.max(1, keepdims=True)) * vocabulary.companies.any(1)
