"""What a scorer counts, case by case, and the figures that come of it."""

from collections import defaultdict
from dataclasses import dataclass
from enum import Enum


class Unit(Enum):
    PERCENT = "percent"  # of the cases that are right
    FAULTS = "faults"  # a count, so it has a ceiling in place of a floor
    DECIBELS = "decibels"
    SSIM = "ssim"
    CORRELATION = "correlation"


DECIMALS = {Unit.PERCENT: 1, Unit.FAULTS: 0, Unit.DECIBELS: 2, Unit.SSIM: 3, Unit.CORRELATION: 2}


@dataclass(frozen=True)
class Figure:
    name: str
    unit: Unit
    value: float
    n: int


class Tally:
    """Each figure's cases, and notes on what went wrong."""

    def __init__(self) -> None:
        self._samples: defaultdict[tuple[str, Unit], list[float]] = defaultdict(list)
        self.notes: list[str] = []

    def hit(self, name: str, is_right: object) -> None:
        self.measure(name, Unit.PERCENT, 100 if is_right else 0)

    def fault(self, name: str, has_happened: object) -> None:
        self.measure(name, Unit.FAULTS, 1 if has_happened else 0)

    def measure(self, name: str, unit: Unit, value: float) -> None:
        self._samples[name, unit].append(float(value))

    def add(self, other: "Tally") -> None:
        for key, values in other._samples.items():
            self._samples[key] += values
        self.notes += other.notes

    def figures(self) -> list[Figure]:
        """Faults are summed, and the rest averaged."""
        figures = [
            Figure(name, unit, sum(values) / (1 if unit is Unit.FAULTS else len(values)), len(values))
            for (name, unit), values in self._samples.items()
        ]
        return sorted(figures, key=lambda figure: figure.name)
