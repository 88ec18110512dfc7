"""What the timings share: their arguments, the command under test, and a unit that suits any machine."""

import argparse
import math
import statistics
import sys
import timeit
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

CAMCUE = [sys.executable, "-m", "camcue_ros"]


def arguments(description: str | None, **limits: str) -> argparse.Namespace:
    """The room, and an optional upper limit for each of `limits`, which says what it limits."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("room", type=Path, help="a TUM RGB-D folder")
    for name, meaning in limits.items():
        parser.add_argument(
            name, type=float, nargs="?", default=math.inf, help=f"the most allowed: {meaning}"
        )
    return parser.parse_args()


def stock_pass_seconds() -> float:
    """One pass is the stock detector's time for one frame. It is timed in a process that then ends."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_time_stock_detector).result()


def _time_stock_detector() -> float:
    import torch
    from transformers import AutoModelForZeroShotObjectDetection

    model = AutoModelForZeroShotObjectDetection.from_pretrained("google/owlvit-base-patch32").eval()
    with torch.inference_mode():
        passes = timeit.repeat(lambda: model.image_embedder(torch.randn(1, 3, 768, 768)), number=1, repeat=8)
    return statistics.median(passes)
