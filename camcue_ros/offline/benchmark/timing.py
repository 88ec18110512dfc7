"""Timing the stages of several paths through the same work, and comparing them."""

import gc
import resource
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch

from camcue_ros.progress import Progress

PLAIN = "plain recipe"
_TOTAL = "total"


class Stopwatch:
    """For one run."""

    def __init__(self, device: torch.device, run: int) -> None:
        self._device, self.run = device, run
        self.seconds: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        if self._device.type == "cuda":
            torch.cuda.synchronize(self._device)
        self.seconds[name] = time.perf_counter() - start


@dataclass(frozen=True)
class Spread:
    median_ms: float
    p95_ms: float


@dataclass(frozen=True)
class Timing:
    stages: dict[str, Spread]  # the total comes last
    cpu_ms: float  # the median run's, over all threads
    peak_bytes: int  # on a GPU, reserved there; on a CPU, the process's resident peak so far
    outcome: dict[str, Any]  # of the last run


@dataclass(frozen=True)
class Timer:
    device: torch.device
    runs: int
    progress: Progress

    @torch.no_grad()
    def time(self, label: str, path: Callable[[Stopwatch], dict[str, Any]]) -> Timing:
        on_gpu = self.device.type == "cuda"
        gc.collect()
        if on_gpu:
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats(self.device)
        warm_ups = 3 if on_gpu else 1  # a CUDA graph is recorded in the second run
        seconds, cpu_seconds = [], []
        for run in self.progress(range(warm_ups + self.runs), label):
            watch, start = Stopwatch(self.device, run), time.process_time()
            outcome = path(watch)
            if run >= warm_ups:
                cpu_seconds.append(time.process_time() - start)
                seconds.append({**watch.seconds, _TOTAL: sum(watch.seconds.values())})
        stages = {name: spread([each[name] for each in seconds]) for name in seconds[0]}
        resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        peak = torch.cuda.max_memory_reserved(self.device) if on_gpu else resident
        return Timing(stages, spread(cpu_seconds).median_ms, peak, outcome)


def spread(seconds: list[float]) -> Spread:
    return Spread(*(1e3 * np.percentile(seconds, [50, 95])).tolist())


@dataclass(frozen=True)
class Comparison:
    """`str` gives a table."""

    conditions: dict[str, Any]
    paths: dict[str, Timing]  # one is PLAIN

    def speed_up(self, path: str) -> float:
        return self.paths[PLAIN].stages[_TOTAL].median_ms / self.paths[path].stages[_TOTAL].median_ms

    def as_json(self) -> dict[str, Any]:
        paths = {name: asdict(each) | {"speed_up": self.speed_up(name)} for name, each in self.paths.items()}
        return {"version": 1, "conditions": self.conditions, "paths": paths}

    def __str__(self) -> str:
        lines = [f"{name + ':':<16} {value}" for name, value in self.conditions.items()]
        lines += ["", _row("path", "stage", "median ms", "95% ms", "CPU ms", "peak GB", "speed-up")]
        for name, timing in self.paths.items():
            for place, (stage, each) in enumerate(timing.stages.items()):
                cells = [f"{each.median_ms:.1f}", f"{each.p95_ms:.1f}"]
                if stage == _TOTAL:
                    peak = timing.peak_bytes / 1e9
                    cells += [f"{timing.cpu_ms:.0f}", f"{peak:.2f}", f"{self.speed_up(name):.1f}x"]
                lines.append(_row("" if place else name, stage, *cells))
        return "\n".join(lines)


def _row(path: str, stage: str, *cells: str) -> str:
    return f"{path:<22}{stage:<12}" + "".join(f"{cell:>11}" for cell in cells)
