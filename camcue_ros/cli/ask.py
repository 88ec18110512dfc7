"""Answer questions about a recording or a map, without ROS."""

import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path

from camcue_ros.cli.options import (
    add_query_arguments,
    add_setting_arguments,
    add_source_arguments,
    settings_from,
)
from camcue_ros.errors import InvalidQueryError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_source_arguments(parser)
    add_query_arguments(parser)
    add("--batch", type=Path, metavar="FILE", help="JSON Lines of queries; each reply is a line of JSON")
    add("--out", type=Path, metavar="DIR", help="write each imagined view and result picture here")
    add_setting_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from tqdm import tqdm
    from tqdm.contrib.logging import logging_redirect_tqdm

    from camcue_ros.backend.local import LocalBackend
    from camcue_ros.cli.bars import progress_bar
    from camcue_ros.cli.batch import Request, query_from, read_batch
    from camcue_ros.cli.output import OutputFolder
    from camcue_ros.cli.reply import describe, to_json
    from camcue_ros.cli.session import prepare, reply_to
    from camcue_ros.query import Query

    settings = settings_from(args)
    if not args.batch:
        fields = {"viewpoint": args.viewpoint, "question": args.question, "options": args.option}
        requests = [Request(args.viewpoint or args.question, query_from(fields))]
    elif args.viewpoint or args.question or args.option:
        raise InvalidQueryError("--batch holds its own queries. Drop --viewpoint, --question and --option.")
    else:
        requests = read_batch(args.batch)
    folder = OutputFolder(args.out) if args.out else None

    stdout = sys.stdout
    # Whatever a library prints stays out of the replies, and off the bars.
    with redirect_stdout(sys.stderr), logging_redirect_tqdm():
        backend = LocalBackend(args.source, settings, args.camera_info, progress_bar, pictures=bool(folder))
        prepare(backend, [request.query for request in requests if isinstance(request.query, Query)])
        for request in progress_bar(requests, "Answering") if len(requests) > 1 else requests:
            reply = reply_to(backend, request, folder)
            refused = reply["error_code"] and not args.batch
            if args.batch or args.json:
                tqdm.write(to_json(reply), stdout)
            elif not refused:
                tqdm.write(describe(reply), stdout)
            stdout.flush()
            if refused:
                tqdm.write(f"camcue ask: {reply['error_msg']}", sys.stderr)
                return 1
    return 0
