"""List the objects that the robot knows, as a table or as a map file."""

import argparse
import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

from camcue_ros.cli.options import add_setting_arguments, add_source_arguments, settings_from

if TYPE_CHECKING:
    from camcue_ros.object_map.objects import MapObject


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)
    parser.add_argument(
        "--find", default="", metavar="PHRASE", help="only what this names, as in 'red chairs'"
    )
    parser.add_argument("--json", action="store_true", help="print a map file, which `camcue ask` reads")
    add_setting_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from camcue_ros.backend.local import LocalBackend
    from camcue_ros.cli.bars import progress_bar
    from camcue_ros.object_map.file import to_json

    with redirect_stdout(sys.stderr):  # whatever a library prints stays out of the list
        pipeline = LocalBackend(args.source, settings_from(args), args.camera_info, progress_bar).pipeline
        pipeline.index(progress_bar)
        objects = pipeline.objects.find(args.find)
    if args.json:  # a map file is UTF-8 in any locale
        sys.stdout.buffer.write(f"{to_json(pipeline.objects.map(), objects)}\n".encode())
    else:
        print(table(objects, whole=bool(args.find)))
    return 0


def table(objects: "list[MapObject]", whole: bool) -> str:
    """Unless `whole`, without the walls and floors."""
    from camcue_ros.object_map.colours import NAMES
    from camcue_ros.object_map.objects import FLOOR, WALL

    rows = [("id", "name", "confidence", "centre (m)", "size (m)", "colour", "on")]
    for item in (item for item in objects if whole or item.own_names or item.name not in (WALL, FLOOR)):
        name = item.name + "".join(f' "{own}"' for own in item.own_names)
        rows.append(
            (
                str(item.id),
                "".join(each if each.isprintable() else " " for each in name),  # no codes for the terminal
                f"{item.confidence:.2f}",
                " ".join(f"{value:6.2f}" for value in item.centre),
                " x ".join(f"{value:.2f}" for value in item.size),
                "" if item.colours is None else NAMES[item.colours.argmax()],
                str(item.rests_on or ""),
            )
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
