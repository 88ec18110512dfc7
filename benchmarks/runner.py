"""Scores runs in worker processes, each of which has one thread and keeps its imports between jobs."""

import logging
import multiprocessing
import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from pathlib import Path
from unittest.mock import patch

import cv2

from benchmarks.figures import Tally
from benchmarks.product import Product
from benchmarks.report import Conditions, Input, Outcome
from benchmarks.sets import Part, Run, locate
from benchmarks.vlm_cache import cached_vlm
from camcue_ros.config import Settings, override

# Floors hold for the CPU. The VLM's precision is fixed, so that it is the same on every one.
DEFAULTS = override(Settings(), {"device": "cpu", "vlm.precision": "float32"})
# With one thread, the order of a sum, and so its rounding, does not depend on the number of cores.
_WORKER_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "TQDM_DISABLE": "1",  # the workers' bars would overwrite each other
    "TRANSFORMERS_VERBOSITY": "error",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
}
_log = logging.getLogger(__name__)


def score(
    runs: Sequence[Run], folders: Sequence[Path], settings: Settings, workers: int
) -> Iterator[Outcome]:
    """The outcome of each run, in order."""
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))

    def submit(run: Run) -> list[Future[tuple[Tally, float]]]:
        return [
            pool.submit(_score_part, part, folders, _under(run.conditions, settings)) for part in run.parts
        ]

    try:
        with patch.dict(os.environ, _WORKER_ENVIRONMENT):  # the workers start as jobs are submitted
            jobs = [submit(run) for run in runs]
        for run, parts in zip(runs, jobs, strict=True):
            yield _pooled(run.conditions, parts)
    finally:
        pool.shutdown(cancel_futures=True)


def _under(conditions: Conditions, settings: Settings) -> Settings:
    if conditions.input is Input.RGB:
        settings = override(settings, {"input.use_depth": False})
    return override(settings, {"detector.precision": conditions.precision or "float32"})


def _score_part(part: Part, folders: Sequence[Path], settings: Settings) -> tuple[Tally, float]:
    """Its tally, and the CPU seconds that it took."""
    cv2.setNumThreads(1)
    start = time.process_time()
    with cached_vlm(settings.cache_path):
        tally = part.score(Product(settings), *(locate(name, folders) for name in part.needs))
    return tally, time.process_time() - start


def _pooled(conditions: Conditions, parts: Sequence[Future[tuple[Tally, float]]]) -> Outcome:
    pooled, cpu_seconds = Tally(), 0.0
    for part in parts:
        try:
            tally, seconds = part.result()
        except Exception as error:  # the other sets are still worth their figures
            _log.exception("Could not score %s.", conditions)
            return Outcome(conditions, error=repr(error))
        pooled.add(tally)
        cpu_seconds += seconds
    return Outcome(conditions, pooled.figures(), pooled.notes, round(cpu_seconds, 1))
