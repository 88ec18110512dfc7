"""What the commands share: opening a source or a node, and a query's reply with its files."""

import argparse
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import cast

from camcue_ros.backend.interface import Backend
from camcue_ros.backend.local import LocalBackend
from camcue_ros.backend.thread import BackendThread
from camcue_ros.backend.upright import UprightBackend
from camcue_ros.cli.bars import progress_bar
from camcue_ros.cli.batch import Request
from camcue_ros.cli.node import require_ros
from camcue_ros.cli.options import settings_from
from camcue_ros.cli.output import OutputFolder
from camcue_ros.cli.reply import Fields, refusal, success
from camcue_ros.errors import CamCueError, NoFramesError, SettingError
from camcue_ros.progress import Progress
from camcue_ros.query import Query
from camcue_ros.report.picture import encode

_CONNECT_SECONDS = 10.0  # discovery takes one or two
_PATIENCE = 3.0  # seconds for the backend's work to stop


def require_extra(module: str, requirement: str, extra: str) -> None:
    if find_spec(module) is None:
        raise CamCueError(
            f"This command needs {module}. Run `pip install '{requirement}'`, "
            f"or install camcue with its [{extra}] extra."
        )


def opener(args: argparse.Namespace) -> Callable[[Progress], Backend]:
    """Opens SOURCE, or without one the node. Nothing asked through it publishes a goal."""
    if args.source is not None:
        if args.node:
            raise SettingError("There is both a SOURCE and --node. Drop one.")
        settings = settings_from(args)
        return lambda progress: LocalBackend(args.source, settings, args.camera_info, progress)
    if args.set or args.params or args.camera_info:
        raise SettingError(
            "--set, --params and --camera-info are for a SOURCE, and a node has settings of its own. "
            "Give a SOURCE, or drop them."
        )
    require_ros()
    from camcue_ros.ros.backend import NodeBackend
    from camcue_ros.ros.client import Client

    node = args.node or "/camcue"
    return lambda _: NodeBackend(Client(node, connect_timeout=_CONNECT_SECONDS, publish_goals=False))


@contextmanager
def in_background(open_backend: Callable[[Progress], Backend]) -> Iterator[BackendThread]:
    backend, status = BackendThread(lambda progress: cast(Backend, UprightBackend(open_backend(progress)))), 1
    try:
        yield backend
        status = 0
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
        raise
    finally:
        if not backend.stop(_PATIENCE):
            sys.stdout.flush()
            os._exit(status)  # Python would abort if it tore down a thread that is inside torch.


def prepare(backend: Backend, queries: list[Query]) -> None:
    """Do the work that the queries share, so that its time counts against none of them."""
    if any(query.camera_pose is None or query.question.strip() for query in queries):
        backend.prepare(progress_bar)
    if queries:
        with suppress(NoFramesError):  # each query will say so
            backend.overview(progress_bar)


def reply_to(backend: Backend, request: Request, folder: OutputFolder | None) -> Fields:
    """A refusal is a reply too."""
    if not isinstance(request.query, Query):
        return refusal(request.id, request.query)
    start = time.perf_counter()
    try:
        reply = backend.ask(request.query)
    except Exception as error:
        if os.environ.get("CAMCUE_DEBUG") and not isinstance(error, CamCueError):
            raise
        return refusal(request.id, error) | {"seconds": time.perf_counter() - start}
    fields = success(request.id, reply)
    if folder and reply.picture is not None:
        files = {".result.jpg": encode(reply.picture, "JPEG")}
        if reply.view is not None:
            files[".view.png"] = encode(reply.view, "PNG")
        fields.update(zip(("picture", "image"), map(str, folder.write(str(request.id), files)), strict=False))
    return fields
