"""One evaluation, from the examples to the files that report it."""

import json
from collections.abc import Sequence
from pathlib import Path

from camcue_ros.errors import DatasetError
from camcue_ros.files import write_whole
from camcue_ros.offline.evaluation.data import Data
from camcue_ros.offline.evaluation.page import as_page
from camcue_ros.offline.evaluation.passes import run_passes
from camcue_ros.offline.evaluation.results import Results, collect
from camcue_ros.offline.evaluation.rows import PIPELINE
from camcue_ros.offline.evaluation.setups import Setups
from camcue_ros.offline.evaluation.tours import run_tours
from camcue_ros.offline.evaluation.trials import Trials
from camcue_ros.progress import Progress, silent

RESULTS, REPORT = "results.json", "report.html"


def evaluate(
    data: Data,
    setups: Setups,
    out: Path,
    methods: Sequence[str] = (),
    contexts: Sequence[str] = (),
    progress: Progress = silent,
) -> Results:
    """Run whatever `out` does not hold yet, and report all that it holds for these setups."""
    trials = Trials(data, setups, out)
    rows = trials.rows(methods, contexts)
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DatasetError(f"Cannot make {out}: {error.strerror}. Give --out a writable folder.") from None

    if PIPELINE in rows:
        run_tours(trials, progress)
    run_passes(trials, rows, progress)

    results = collect(trials)
    if not any(split.cases for split in results.splits):
        raise DatasetError(
            "These methods have nothing to do here: the examples have no questions, or no scene has a second "
            "target to shuffle with. Choose other methods."
        )
    write_whole(out / RESULTS, [json.dumps(results.to_json(), indent=2, allow_nan=False), "\n"])
    write_whole(out / REPORT, [as_page(results)])
    return results
