"""From a recording to a first answer with nothing cached, against the stock detector over the same frames.

Then come the other viewpoints of the room's cases.jsonl, each with a question and mostly new nouns.
Their times are given in passes: one pass is the stock detector's time for one frame.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.records import Record, read_lines, write_lines
from benchmarks.timing.common import CAMCUE, arguments, stock_pass_seconds


def main() -> int:
    args = arguments(
        __doc__,
        first="the first answer's time over the stock detector's",
        median="passes for the median later answer",
        p95="passes at their 95th percentile",
    )
    one_pass = stock_pass_seconds()
    seconds, later = _time_answers(args.room)
    first = seconds / (one_pass * len(list((args.room / "rgb").iterdir())))
    median, p95 = np.percentile(later, [50, 95]) / one_pass
    print(
        f"first answer {seconds:.0f} s, {first:.2f}x the stock detector ({one_pass:.2f} s a frame); "
        f"later ones {median:.2f} passes, 95th percentile {p95:.2f}; n={len(later)}"
    )
    return int(first > args.first or median > args.median or p95 > args.p95)


def _time_answers(room: Path) -> tuple[float, list[float]]:
    """The seconds until the first reply, and those of each later answer."""
    with tempfile.TemporaryDirectory() as scratch:
        batch = Path(scratch, "batch.jsonl")
        write_lines(batch, (_query(case) for case in read_lines(room / "cases.jsonl") if case["position"]))
        command = [*CAMCUE, "ask", str(room), f"--batch={batch}", f"--set=cache_folder={scratch}/cache"]
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as run:
            if run.stdout is None or not run.stdout.readline():
                sys.exit("camcue ask gave no reply.")
            first = time.perf_counter() - start
            return first, [each["seconds"] for each in map(json.loads, run.stdout) if not each["error_code"]]


def _query(case: Record) -> Record:
    """Questions on attributes are left out, since they may load the VLM."""
    item = next(item for item in case["questions"] if item["type"] != "attribute")
    return {"viewpoint": case["viewpoint"], "question": item["question"], "options": item["options"]}


if __name__ == "__main__":
    sys.exit(main())
