"""A report beside its floors: the table, and the verdict."""

from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks.figures import DECIMALS, Figure
from benchmarks.floors import Floors, holds
from benchmarks.report import Conditions, Report

_COLUMNS = ("set", "input", "precision", "figure", "value", "floor", "n", "")
_NUMERIC = ("value", "floor", "n")


@dataclass(frozen=True)
class Row:
    conditions: Conditions
    name: str
    figure: Figure | None  # None where a floor has no figure
    limit: dict[str, float]

    @property
    def failure(self) -> str:
        if self.figure is None:
            return "MISSING"
        if holds(self.limit, self.figure.value):
            return ""
        return "OVER ITS CEILING" if "ceiling" in self.limit else "UNDER ITS FLOOR"

    def cells(self) -> tuple[str, ...]:
        figure, limit, conditions = self.figure, self.limit, self.conditions
        digits = DECIMALS[figure.unit] if figure else 1
        value, n = (f"{figure.value:.{digits}f}", str(figure.n)) if figure else ("-", "-")
        bound = f"{limit['floor']:.{digits}f}" if "floor" in limit else "-"
        if "ceiling" in limit:
            bound = f"<= {limit['ceiling']:g}"
        given = conditions.set, conditions.input.value, conditions.precision or "-"
        return *given, self.name, value, bound, n, self.failure


def rows(report: Report, floors: Floors) -> Iterator[Row]:
    """Every figure and every floor of the sets that were not skipped."""
    for outcome in (outcome for outcome in report.outcomes if not outcome.skipped):
        figures = {figure.name: figure for figure in outcome.figures}
        limits = floors.get(str(outcome.conditions), {})
        for name in sorted(figures.keys() | limits.keys()):
            yield Row(outcome.conditions, name, figures.get(name), limits.get(name, {}))


def failures(report: Report, floors: Floors) -> list[str]:
    stopped = [f"{each.conditions}: {each.error}" for each in report.outcomes if each.error]
    short = [row for row in rows(report, floors) if row.failure]
    return stopped + [f"{row.conditions}: {row.name} is {row.failure.lower()}" for row in short]


def table(report: Report, floors: Floors) -> str:
    cells = [_COLUMNS, *(row.cells() for row in rows(report, floors))]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    formats = [
        f"{{:{'>' if name in _NUMERIC else '<'}{width}}}"
        for name, width in zip(_COLUMNS, widths, strict=True)
    ]
    lines = [f"Scored on {report.hardware}.", *(f"With {each}." for each in report.changed_settings), ""]
    lines += ["  ".join(formats).format(*row).rstrip() for row in cells]
    lines += [
        "",
        *(f"Skipped {each.conditions}: {each.skipped}." for each in report.outcomes if each.skipped),
    ]
    failed = [f"FAILED {failure}." for failure in failures(report, floors)]
    return "\n".join(lines + (failed or ["Every floor holds."]))
