"""Ask the running node a question."""

import argparse
import sys
from pathlib import Path

from camcue_ros.cli.node import require_ros
from camcue_ros.cli.options import add_query_arguments, positive
from camcue_ros.errors import CamCueError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_query_arguments(parser)
    add("--out", type=Path, metavar="DIR", help="write the imagined view and the result picture here")
    add("--node", default="/camcue", metavar="NAME", help="the node's full name (default: %(default)s)")
    add("--timeout", type=positive, default=600.0, metavar="S", help="seconds to wait (default: 600)")


def run(args: argparse.Namespace) -> int:
    require_ros()
    from camcue_ros.cli.batch import Request, query_from
    from camcue_ros.cli.output import OutputFolder
    from camcue_ros.cli.reply import describe, refusal, to_json
    from camcue_ros.cli.session import reply_to
    from camcue_ros.ros.backend import NodeBackend
    from camcue_ros.ros.client import Client

    folder, label = OutputFolder(args.out) if args.out else None, args.viewpoint or args.question
    try:
        query = query_from({"viewpoint": args.viewpoint, "question": args.question, "options": args.option})
        with Client(args.node, images=folder is not None) as client:
            reply = reply_to(NodeBackend(client, args.timeout), Request(label, query), folder)
    except CamCueError as error:
        reply = refusal(label, error)
    if args.json:
        print(to_json(reply))
    if reply["error_code"]:
        raise CamCueError(reply["error_msg"])
    if folder and not reply["image"]:
        print("camcue query: The pictures did not arrive. Check the network to the node.", file=sys.stderr)
    if not args.json:
        print(describe(reply))
    return 0
