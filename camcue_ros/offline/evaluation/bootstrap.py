"""Confidence intervals that allow for examples of one target being alike."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from camcue_ros.geometry.arrays import Array

_RESAMPLES = 2000
_TAIL = 0.025


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval. None stands for what is infinite or unknown."""

    value: float | None
    low: float | None
    high: float | None


class Bootstrap:
    """Draws whole groups, with replacement. Each method takes one value for each example."""

    def __init__(self, groups: Sequence[Hashable], seed: int) -> None:
        numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
        count = len(numbers)
        drawn = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
        as_it_is = np.ones((1, count), int)
        # (resamples, examples): how often each example occurs. One group alone says nothing of the spread.
        copies = np.vstack([as_it_is, drawn] if count > 1 else [as_it_is]).astype(np.int32)
        self._copies = copies[:, [numbers[group] for group in groups]]

    def mean(self, values: Sequence[float] | Array) -> Estimate:
        return _estimate(self._copies @ np.asarray(values, np.float64) / self._copies.sum(1))

    def median(self, values: Array) -> Estimate:
        return _estimate(self._medians(values))

    def ratio_of_medians(self, values: Array, others: Array) -> Estimate:
        """Both are taken from the same resamples."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return _estimate(self._medians(values) / self._medians(others))

    def _medians(self, values: Array) -> Array:
        order = np.argsort(values)
        passed = self._copies[:, order].cumsum(1)
        half = passed[:, -1:] / 2
        return (values[order][(passed >= half).argmax(1)] + values[order][(passed > half).argmax(1)]) / 2


def _estimate(figures: Array) -> Estimate:
    """The first figure is the sample's own. Ranks are used as they are, since some figures are infinite."""
    ranked, tail = np.sort(figures[1:]), int(_TAIL * (len(figures) - 1))
    low, high = (ranked[tail], ranked[-1 - tail]) if len(ranked) else (math.nan, math.nan)
    return Estimate(*(float(each) if math.isfinite(each) else None for each in (figures[0], low, high)))
