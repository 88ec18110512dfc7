"""The arguments that several commands share."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from camcue_ros.cli.setting_files import read_parameters
from camcue_ros.config import Settings, override
from camcue_ros.errors import SettingError

_Section = TypeVar("_Section")


def add_setting_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--params", action="append", default=[], type=Path, metavar="FILE", help="a ROS 2 parameter file"
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="one setting; wins over --params"
    )


def add_source_arguments(parser: argparse.ArgumentParser, or_node: bool = False) -> None:
    add = parser.add_argument
    sources = "a bag, a TUM RGB-D, ScanNet, nerfstudio or RTAB-Map folder, a saved memory, or a map (.json)"
    if or_node:
        add(
            "source", type=Path, metavar="SOURCE", nargs="?", help=f"{sources}; without one, the running node"
        )
        add("--node", metavar="NAME", help="that node's full name (default: /camcue)")
    else:
        add("source", type=Path, metavar="SOURCE", help=sources)
    add("--camera-info", type=Path, metavar="FILE", help="calibration YAML, for a recording that has none")


def add_query_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--viewpoint", default="", metavar="TEXT", help="such as 'sitting on the sofa, facing the TV'")
    add("--question", default="", metavar="TEXT", help="without one, the result is the pose and the view")
    add("--option", action="append", default=[], metavar="TEXT", help="a possible answer; repeat for each")
    add("--json", action="store_true", help="print the reply as a line of JSON")


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return float(text)


def number_within(low: float, high: float) -> Callable[[str], float]:
    """An argument's type: a whole number if `low` is one."""

    def number(text: str) -> float:
        if not low <= (value := type(low)(text)) <= high:
            raise argparse.ArgumentTypeError(f"give a value from {low} to {high}")
        return value

    return number


def settings_from(args: argparse.Namespace) -> Settings:
    """The defaults, then each parameter file, then each `--set`."""
    settings = Settings()
    for path in args.params:
        try:
            settings = override(settings, read_parameters(path))
        except SettingError as error:
            raise SettingError(f"{path}: {error}") from None
    return assigned(settings, args.set)


def assigned(settings: _Section, assignments: list[str]) -> _Section:
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise SettingError(f"--set {assignment} has no value. Write it as KEY=VALUE.")
        # ROS users type KEY:=VALUE.
        settings = override(settings, {name.strip().removesuffix(":"): value.strip()})
    return settings
