"""Queries against one recording or map."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from camcue_ros.cli.bars import progress_bar
from camcue_ros.cli.batch import Request
from camcue_ros.cli.output import OutputFolder
from camcue_ros.cli.reply import Reply, refusal, success
from camcue_ros.config import Settings
from camcue_ros.errors import CamCueError, NoFramesError
from camcue_ros.object_map.file import is_map_file, read_map
from camcue_ros.progress import silent
from camcue_ros.query import Query
from camcue_ros.recordings.sources import remember
from camcue_ros.report.picture import draw_result, encode

if TYPE_CHECKING:
    from camcue_ros.pipeline import Pipeline


def replies(
    requests: list[Request],
    source: Path,
    settings: Settings,
    camera_info: Path | None,
    folder: OutputFolder | None,
) -> Iterator[Reply]:
    """One for each request, in order. Only a fault that no query could get past is raised."""
    queries = [request.query for request in requests if isinstance(request.query, Query)]
    pipeline = open_source(source, settings, camera_info)
    _prepare(pipeline, queries)
    for request in (progress_bar if len(requests) > 1 else silent)(requests, "Answering"):
        if isinstance(request.query, Query):
            yield _ask(pipeline, request.id, request.query, folder)
        else:
            yield refusal(request.id, request.query)


def open_source(source: Path, settings: Settings, camera_info: Path | None) -> "Pipeline":
    known = read_map(source) if is_map_file(source) else remember(source, settings, progress_bar, camera_info)
    from camcue_ros.pipeline import Pipeline  # slow, so only once the source has been read

    return Pipeline(settings, known, settings.cache_path)


def _prepare(pipeline: "Pipeline", queries: list[Query]) -> None:
    """Do the work that the queries share, so that its time counts against none of them."""
    if any(query.camera_pose is None or query.question.strip() for query in queries):
        pipeline.index(progress_bar)
        pipeline.warm_up()
    if queries:
        with suppress(NoFramesError):  # each query will say so
            pipeline.scene(progress_bar)


def _ask(pipeline: "Pipeline", identity: str | int, query: Query, folder: OutputFolder | None) -> Reply:
    start = time.perf_counter()
    try:
        result = pipeline.ask(query)
    except Exception as error:
        if os.environ.get("CAMCUE_DEBUG") and not isinstance(error, CamCueError):
            raise
        return refusal(identity, error) | {"seconds": time.perf_counter() - start}
    reply = success(identity, result) | {"seconds": time.perf_counter() - start}
    if folder:
        files = {".result.jpg": encode(draw_result(result, pipeline.scene()), "JPEG")}
        if result.view:
            files[".view.png"] = encode(result.view.image, "PNG")
        reply.update(zip(("picture", "image"), map(str, folder.write(str(identity), files)), strict=False))
    return reply
