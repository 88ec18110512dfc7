"""How the whole system does as its memory grows. docs/results.md describes each measurement."""

import gc
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

import numpy as np

from camcue_ros.config import Settings, override
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.memory.memory import Memory
from camcue_ros.memory.store import load_memory, write_keyframes
from camcue_ros.offline.benchmark import system_rooms
from camcue_ros.offline.benchmark.exploration import REFUSALS, explore
from camcue_ros.perception.indexer import PACE
from camcue_ros.pipeline import Pipeline
from camcue_ros.progress import Progress, silent
from camcue_ros.query import Query
from camcue_ros.sim.room import Room, furnish

_ROOM = 5
_STARTS, _EXPLORED = 5, 120


@dataclass(frozen=True)
class Figure:
    """`str` gives a line of a table."""

    name: str
    value: float
    unit: str
    target: float | None = None  # the most that it should be

    def __str__(self) -> str:
        line = f"{self.name:<52} {self.value:8.2f} {self.unit:<3}"
        if self.target is None:
            return line.rstrip()
        return f"{line} {'within' if self.value <= self.target else 'OVER'} {self.target:g}"


@dataclass(frozen=True)
class _Trial:
    """Seconds; but for the slowest, those of queries are medians."""

    reopening: float
    query: float
    slowest: float
    follow_up: float
    after_new_keyframe: float  # against the same queries before it came
    catching_up: float  # a query that has to wait for the map
    resident_bytes: int


def run_system(
    settings: Settings,
    progress: Progress = silent,
    keyframes: int = 200,
    growth: int = 10,
    queries: int = 15,
    clock: Callable[[], float] = time.perf_counter,
    period: float = 1.0,
) -> list[Figure]:
    """The figures in the order to print them, one `str(figure)` a line.

    `period` is the seconds between keyframes while exploring. It needs the detector and the verifier,
    but neither ROS nor a VLM.
    """
    limit = keyframes * growth + queries
    settings = override(settings, {"answering.method": "geometry", "memory.max_keyframes": limit})
    room = furnish(_ROOM)
    tour, asked = _indexed_tour(settings, room, keyframes, progress), system_rooms.queries(room, queries)

    def trial(remembered: Sequence[Keyframe]) -> _Trial:
        return _run_trial(settings, remembered, asked, progress, clock)

    small, many = trial(tour), f"{keyframes * growth:,} keyframes"
    figures = [
        Figure(f"query, {keyframes} keyframes", small.query, "s", 1.0),
        Figure("  the slowest", small.slowest, "s"),
        Figure("  a follow-up question", small.follow_up, "s"),
        Figure("  just after a new keyframe", small.after_new_keyframe, "x", 1.5),
        Figure("  when it waits for the map", small.catching_up, "s"),
        Figure("  reopening the saved memory", small.reopening, "s", 3.0),
    ]
    explored = explore(settings, tour[:_EXPLORED], [first for first, _ in asked], period)
    figures += [
        Figure("query while exploring, 95th percentile", float(np.percentile(explored.waits, 95)), "s", 3.0),
        Figure("  most keyframes waiting for the detector", max(explored.backlogs), ""),
        Figure("  and at the end", explored.backlogs[-1], ""),
        Figure("  peak memory so far", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, "GB", 4.5),
    ]
    for layout, large in (
        ("one room", trial(system_rooms.laps(tour, growth))),
        (f"{growth} rooms", trial(system_rooms.wing(tour, room, growth))),
    ):
        resident = (large.resident_bytes - small.resident_bytes) / (keyframes * (growth - 1)) / 1e6
        figures += [
            Figure(f"query, {many} of {layout}", large.query, "s"),
            Figure(f"  against {keyframes}", large.query / small.query, "x", 2.0),
            Figure("  just after a new keyframe", large.after_new_keyframe, "x", 1.5),
            Figure("  when it waits for the map", large.catching_up, "s"),
            Figure("  resident memory per keyframe", resident, "MB", 1.0),
        ]
    return [*figures, Figure("camcue --help", median(map(_help, range(_STARTS))), "s", 0.5)]


def _indexed_tour(settings: Settings, room: Room, count: int, progress: Progress) -> Sequence[Keyframe]:
    memory = Memory(settings.memory)
    frames = progress(system_rooms.noisy_tour(room, count), "Rendering", count)
    memory.restore([replace(f, image=image, depth=depth) for f in frames for image, depth in [f.packed()]])
    pipeline = Pipeline(settings, memory, settings.cache_path)
    pipeline.index(progress)
    _idle(pipeline)
    pipeline.close()
    return memory.snapshot().keyframes


def _run_trial(
    settings: Settings,
    keyframes: Sequence[Keyframe],
    queries: Sequence[tuple[Query, Query]],
    progress: Progress,
    clock: Callable[[], float],
) -> _Trial:
    """As the node works: from a saved memory, and with no cache on disk that could shorten a query."""
    memory = Memory(settings.memory)
    pipeline = Pipeline(settings, memory)

    def seconds(*queries: Query) -> list[float]:
        """Of those that are answered."""
        spent = []
        for query in queries:
            with suppress(*REFUSALS):
                start = clock()
                pipeline.ask(query)
                spent.append(clock() - start)
        return spent

    pipeline.warm_up()
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "room.camcue")
        write_keyframes(keyframes, saved, settings.world_frame)
        start = clock()
        load_memory(memory, saved, settings.world_frame)
        pipeline.index()
        reopening = clock() - start
    _idle(pipeline)

    pairs = [seconds(*pair) for pair in progress(queries, f"Asking {len(keyframes):,} keyframes")]
    pairs = [pair for pair in pairs if pair]
    gc.collect()
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()

    def arrive(number: int) -> None:
        memory.judge(replace(keyframes[-1 - number], camera=f"another {number}"))  # new, and detected already

    firsts = [query for query, _ in queries]
    before = median(seconds(*firsts))
    arrive(0)
    after = median(seconds(*firsts))
    for number in range(1, PACE.ignored + 1):
        arrive(number)
    catching_up = max(seconds(*firsts))
    pipeline.close()
    first, second = ([pair[n] for pair in pairs if len(pair) > n] for n in (0, 1))
    return _Trial(reopening, median(first), max(first), median(second), after / before, catching_up, resident)


def _idle(pipeline: Pipeline) -> None:
    """What the node does while nobody asks."""
    while pipeline.index_one():
        pass


def _help(_: int) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "camcue_ros", "--help"], check=True, capture_output=True)
    return time.perf_counter() - start
