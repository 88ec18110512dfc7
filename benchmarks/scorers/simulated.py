"""Simulated rooms with a sensor's noise. They need no data, so they are always scored."""

import tempfile
from pathlib import Path

from benchmarks.figures import Tally
from benchmarks.product import Product
from benchmarks.records import read_json
from benchmarks.scorers import boxes, cases
from camcue_ros.offline.benchmark.system_rooms import CAMERA, noisy_tour
from camcue_ros.recordings.tum import write_tum
from camcue_ros.sim.room import furnish
from camcue_ros.sim.truth import write_truth

_FRAMES = 32
_CASES = 15
_HEIGHT = 1.0  # of the tour's camera, in metres


def score_simulated(product: Product, seed: int, kind: str) -> Tally:
    """One room's cases, and its map against the true boxes."""
    room = furnish(seed, first=kind)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, kind)
        write_tum(folder, noisy_tour(room, _FRAMES))
        write_truth(folder, room, CAMERA, _HEIGHT, _CASES, seed)
        tally = cases.score_cases(product, folder)
        tally.add(boxes.judge(read_json(folder / "objects.json")["objects"], product.objects(folder)))
    return tally
