"""Score the product on every set that is at hand, and fail if a figure is under its floor."""

import argparse
import sys
from pathlib import Path

from benchmarks.floors import FLOORS, read_floors
from benchmarks.report import LAST_REPORT, Outcome, Report, hardware
from benchmarks.runner import DEFAULTS, score
from benchmarks.sets import RUNS, Run, why_skipped
from benchmarks.table import failures, table
from camcue_ros.cli.options import assigned, number_within
from camcue_ros.errors import SettingError


def main(argv: list[str] | None = None) -> int:
    parser = _parser()
    args = parser.parse_args(argv)
    for folder in args.data:
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder. Name those that hold the sets: see docs/benchmarks.md.")
    try:
        settings = assigned(DEFAULTS, args.set)
    except SettingError as error:
        parser.error(str(error))
    floors = read_floors(args.floors)
    if unknown := floors.keys() - {str(run.conditions) for run in RUNS}:
        parser.error(
            f"{args.floors} has floors for {min(unknown)!r}, which is no set. Rename or remove them."
        )

    report, to_score = Report(hardware(), args.set, []), []
    for run in RUNS:
        is_named = not args.sets or _names_of(run) & set(args.sets)
        if is_named and run.conditions.precision in ("", *args.precision):
            if reason := why_skipped(run, args.data, args.quick):
                report.outcomes.append(Outcome(run.conditions, skipped=reason))
            else:
                to_score.append(run)
    report.save(args.report)
    for outcome in score(to_score, args.data, settings, args.workers):
        print(f"{outcome.conditions}: {outcome.cpu_seconds:.0f} s of CPU", file=sys.stderr)
        report.outcomes.append(outcome)
        report.save(args.report)  # so that an interrupted run keeps what it has
    print(table(report, floors))
    return 1 if failures(report, floors) else 0


def _names_of(run: Run) -> set[str]:
    """Its set's name, and that of its group, as `views` is of `views/kitchen`."""
    return {run.conditions.set, run.conditions.set.partition("/")[0]}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__, allow_abbrev=False)
    add, names = parser.add_argument, sorted({name for run in RUNS for name in _names_of(run)})
    precisions = ["float32", "bfloat16"]
    add("--data", nargs="*", type=Path, default=[], metavar="DIR", help="the folders that hold the sets")
    add("--sets", nargs="*", choices=names, metavar="SET", help=f"only these, of: {', '.join(names)}")
    add("--precision", nargs="+", choices=precisions, default=precisions, help="of the detector")
    add("--quick", action="store_true", help="skip what is slow with nothing cached, as CI does")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="try a setting against the floors")
    add("--workers", type=number_within(1, 64), default=2, help="processes, each with one thread")
    add("--report", type=Path, default=LAST_REPORT, metavar="FILE", help="gets the figures and the misses")
    add("--floors", type=Path, default=FLOORS, metavar="FILE")
    return parser


if __name__ == "__main__":
    sys.exit(main())
