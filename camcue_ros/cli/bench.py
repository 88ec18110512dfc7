"""Measure speed and memory, beside a plain implementation of the paper's recipe.

By default it times a question that the configured VLM answers. docs/results.md explains the figures.
"""

import argparse
import json
from dataclasses import asdict

from camcue_ros.cli.bars import progress_bar
from camcue_ros.cli.options import add_setting_arguments, number_within, settings_from
from camcue_ros.errors import SettingError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    case = parser.add_mutually_exclusive_group()
    case.add_argument(
        "--random-weights",
        choices=("tiny", "3b", "7b"),
        help="time the paper's whole path on a Qwen2.5-VL of this size; needs neither a network nor ROS",
    )
    case.add_argument("--system", action="store_true", help="time whole queries as the memory grows")
    parser.add_argument(
        "--runs",
        type=number_within(1, 10_000),
        default=0,
        help="timed runs of each path, after a warm-up (default: 20 on a GPU, 3 on a CPU)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON, not a table")
    add_setting_arguments(parser)


def run(args: argparse.Namespace) -> int:
    settings = settings_from(args)
    if args.system:
        if args.runs:
            raise SettingError("--system asks a fixed set of queries. Leave out --runs.")
        from camcue_ros.offline.benchmark.system import run_system

        figures = run_system(settings, progress_bar)
        table, values = "\n".join(map(str, figures)), {"version": 1, "figures": list(map(asdict, figures))}
    else:
        from camcue_ros.offline.benchmark.models import compare_paper, compare_question

        if args.random_weights:
            comparison = compare_paper(settings, args.random_weights, args.runs, progress_bar)
        else:
            comparison = compare_question(settings, args.runs, progress_bar)
        table, values = str(comparison), comparison.as_json()
    print(json.dumps(values, indent=2) if args.json else table)
    return 0
