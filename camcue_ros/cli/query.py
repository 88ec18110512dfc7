"""Ask the running node a question."""

import argparse
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from camcue_ros.cli.node import require_ros
from camcue_ros.cli.options import add_query_arguments, positive
from camcue_ros.errors import CamCueError

if TYPE_CHECKING:
    from camcue_ros.cli.output import OutputFolder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_query_arguments(parser)
    add("--out", type=Path, metavar="DIR", help="write the imagined view and the result picture here")
    add("--node", default="/camcue", metavar="NAME", help="the node's full name (default: %(default)s)")
    add("--timeout", type=positive, default=600.0, metavar="S", help="seconds to wait (default: 600)")


def run(args: argparse.Namespace) -> int:
    require_ros()
    from camcue_ros.cli.output import OutputFolder
    from camcue_ros.cli.reply import describe, refusal, to_json

    folder = OutputFolder(args.out) if args.out else None
    label, start = args.viewpoint or args.question, time.perf_counter()
    try:
        reply = _ask(args, label, folder)
    except CamCueError as error:
        if args.json:
            print(to_json(refusal(label, error)))
        raise
    reply["seconds"] = time.perf_counter() - start
    print(to_json(reply) if args.json else describe(reply))
    return 0


def _ask(args: argparse.Namespace, label: str, folder: "OutputFolder | None") -> dict[str, Any]:
    """The reply as `camcue ask` gives it."""
    from camcue_ros.cli.batch import query_from
    from camcue_ros.cli.reply import success
    from camcue_ros.report.picture import encode
    from camcue_ros.ros.client import Client

    query = query_from({"viewpoint": args.viewpoint, "question": args.question, "options": args.option})
    with Client(args.node, images=folder is not None) as client:
        reply = client.query(query.viewpoint, query.question, query.options, timeout=args.timeout)
    fields = success(label, cast(Any, reply))  # a Reply has every field of a Result that is printed
    if folder is None:
        return fields
    if reply.view is None or reply.picture is None:
        print("camcue query: The pictures did not arrive. Check the network to the node.", file=sys.stderr)
        return fields
    files = {".view.png": encode(reply.view, "PNG"), ".result.jpg": encode(reply.picture, "JPEG")}
    return fields | dict(zip(("image", "picture"), map(str, folder.write(label, files)), strict=True))
