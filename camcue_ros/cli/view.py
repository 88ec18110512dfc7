"""Show a recording, a map or the running node in the browser, to ask and to correct it there."""

import argparse
import time

from camcue_ros.cli.options import add_setting_arguments, add_source_arguments, number_within

_TICK_SECONDS = 0.25


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_source_arguments(parser, or_node=True)
    add("--host", default="127.0.0.1", metavar="ADDRESS", help="to listen on; 0.0.0.0 lets other machines in")
    add(
        "--port",
        type=number_within(0, 65535),
        default=8642,
        help="0: any that is free (default: %(default)s)",
    )
    add_setting_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from camcue_ros.cli.session import in_background, opener, require_extra

    require_extra("viser", "viser>=1.1.1,<1.2", "view")
    from camcue_ros.page.guard import guarded_server
    from camcue_ros.page.page import Page

    open_backend = opener(args)
    server, address = guarded_server(args.host, args.port)
    with in_background(open_backend) as backend:
        page = Page(server, backend, args.source.resolve().name if args.source else args.node or "/camcue")
        print(f"Open {address} in a browser. Ctrl-C ends it.", flush=True)
        while not (backend.opened.done() and backend.opened.exception()):
            page.tick()
            time.sleep(_TICK_SECONDS)
        backend.opened.result()  # raises why the source cannot be opened
    return 1
