"""Raise the floors to just under the figures of the last `make score`."""

import argparse
import math
import sys
from pathlib import Path

import yaml

from benchmarks.figures import DECIMALS, Figure, Unit
from benchmarks.report import LAST_REPORT, Conditions, Input, Report
from camcue_ros.files import write_whole

FLOORS = Path(__file__).with_name("floors.yaml")
Floors = dict[str, dict[str, dict[str, float]]]  # by conditions and figure: {"floor": x} or {"ceiling": x}
_HEADER = "# `make score` fails beyond these, and `make floors` raises them. See docs/benchmarks.md.\n"
_FIXED_MARGINS = {Unit.DECIBELS: 0.1, Unit.SSIM: 0.005, Unit.CORRELATION: 0.05}


def read_floors(path: Path) -> Floors:
    return yaml.safe_load(path.read_text("utf-8")) or {}


def write_floors(path: Path, floors: Floors) -> None:
    write_whole(path, [_HEADER, yaml.safe_dump(floors, default_flow_style=None)])


def holds(limit: dict[str, float], value: float) -> bool:
    return limit.get("floor", -math.inf) <= value <= limit.get("ceiling", math.inf)


def limit_for(figure: Figure, conditions: Conditions) -> dict[str, float]:
    """A floor just under the figure, or a ceiling just over a count of faults."""
    if figure.unit is Unit.FAULTS:
        return {"ceiling": round(figure.value) + _spare_cases(round(figure.value), conditions)}
    if figure.unit is Unit.PERCENT:
        right = round(figure.value * figure.n / 100)
        spare = _spare_cases(min(right, figure.n - right), conditions)
        lowest = 100 * max(0, right - spare) / figure.n
    else:
        lowest = figure.value - _FIXED_MARGINS[figure.unit]
    scale = 10 ** DECIMALS[figure.unit]
    return {"floor": math.floor(lowest * scale) / scale}


def _spare_cases(rarer: int, conditions: Conditions) -> int:
    """The cases that another CPU's rounding may turn, given how many have the rarer outcome.

    The root of that number is about one standard error. A map from frames amplifies rounding, and most of
    all that of bfloat16.
    """
    share = 0.5
    if conditions.input is Input.BOXES:
        share = 0.25
    elif conditions.precision == "bfloat16":
        share = 1.0
    return max(1, math.ceil(share * math.sqrt(rarer)))


def raised(floors: Floors, report: Report, force: bool = False) -> Floors:
    """With `force`, the sets that were scored get new floors even where those are lower."""
    result = dict(floors)
    for outcome in (outcome for outcome in report.outcomes if outcome.figures):
        limits = {} if force else dict(floors.get(str(outcome.conditions), {}))
        for figure in outcome.figures:
            new = limit_for(figure, outcome.conditions)
            if all(holds(limits.get(figure.name, {}), bound) for bound in new.values()):
                limits[figure.name] = new
        result[str(outcome.conditions)] = limits
    return result


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.floors", description=__doc__)
    parser.add_argument("--force", action="store_true", help="lower them too, where a figure has fallen")
    parser.add_argument("--report", type=Path, default=LAST_REPORT, metavar="FILE")
    parser.add_argument("--floors", type=Path, default=FLOORS, metavar="FILE")
    args = parser.parse_args(argv)
    if not args.report.is_file():
        sys.exit(f"There is no report {args.report}. Run `make score` first.")
    report = Report.load(args.report)
    if report.changed_settings:
        sys.exit("Floors are for the default settings, and that run changed some. Score again without --set.")
    write_floors(args.floors, raised(read_floors(args.floors), report, args.force))


if __name__ == "__main__":
    main()
