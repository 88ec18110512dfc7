"""Check that the configured models work on this machine.

Loads each of them and tries it in a simulated room: a withheld frame is rendered, a viewpoint is grounded,
and known questions are answered. Prints pass or fail with the figures, and exits with 1 if anything failed.
"""

import argparse

from camcue_ros.cli.bars import progress_bar
from camcue_ros.cli.options import add_setting_arguments, settings_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_setting_arguments(parser)


def run(args: argparse.Namespace) -> int:
    settings = settings_from(args)
    from camcue_ros.offline.evaluation.check import run_checks

    failures = 0
    for finding in run_checks(settings, progress_bar):
        print(f"{'pass' if finding.passed else 'FAIL'}  {finding.name:<23} {finding.figures}", flush=True)
        failures += not finding.passed
    return 1 if failures else 0
