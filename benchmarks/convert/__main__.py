"""Write a set into a data folder, from git copies of its sources. No test split is ever written."""

import argparse
import inspect
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.convert import arkit, kitchen, sqa3d, words
from camcue_ros.errors import DatasetError

_CONVERTERS: dict[str, Callable[..., None]] = {
    "sqa3d": sqa3d.convert,
    "words": words.convert,
    "kitchen": kitchen.convert,
    "arkit": arkit.convert,
}


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.convert", description=__doc__)
    commands = parser.add_subparsers(dest="set", required=True)
    for name, convert in _CONVERTERS.items():
        command = commands.add_parser(name, help=convert.__doc__, description=convert.__doc__)
        for argument in inspect.signature(convert).parameters:
            command.add_argument(argument, type=Path, metavar=argument.upper())
    paths = vars(parser.parse_args(argv))
    try:
        _CONVERTERS[paths.pop("set")](**paths)
    except (DatasetError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
