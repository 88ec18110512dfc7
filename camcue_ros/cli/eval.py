"""Score methods on a curated folder, MindCube or MMSI-Bench.

Prints the paper's tables beside the trivial baselines, and writes results.json and report.html. Outcomes are
kept in the output folder as they come: the same command resumes, and other methods add to the report.
"""

import argparse
import logging
from pathlib import Path

from camcue_ros.cli.bars import progress_bar
from camcue_ros.cli.options import add_setting_arguments, number_within, settings_from
from camcue_ros.offline.evaluation.rows import CONTEXTS, METHODS

_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    whole = number_within(0, 10**9)
    parser.add_argument(
        "data", type=Path, metavar="DATA", help="a curated folder, MindCube's .jsonl or MMSI's .parquet"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for outcomes and the report")
    parser.add_argument("--checkpoint", default="", metavar="DIR", help="a trained CamCue, or its hub id")
    parser.add_argument("--qa-checkpoint", default="", metavar="DIR", help="one trained without poses")
    for flag, choices, default in (
        ("--split", ("train", "val", "test"), "val and test"),
        ("--method", tuple(METHODS), "all that the data and the checkpoints allow"),
        ("--context", tuple(CONTEXTS), "both"),
    ):
        text = f"any of {', '.join(choices)}; default: {default}"
        parser.add_argument(
            flag, action="extend", nargs="+", default=[], choices=choices, metavar="NAME", help=text
        )
    parser.add_argument(
        "--limit", type=whole, default=0, metavar="N", help="examples of each split, spread over its scenes"
    )
    parser.add_argument(
        "--seed", type=whole, default=0, metavar="N", help="of the sample, the shuffle and the intervals"
    )
    add_setting_arguments(parser)


def run(args: argparse.Namespace) -> int:
    settings = settings_from(args)
    from camcue_ros.offline.evaluation.data import Data
    from camcue_ros.offline.evaluation.evaluate import REPORT, RESULTS, evaluate
    from camcue_ros.offline.evaluation.setups import Setups
    from camcue_ros.offline.evaluation.tables import as_text

    data = Data(args.data, args.split, args.limit, args.seed)
    setups = Setups(settings, args.checkpoint, args.qa_checkpoint)
    results = evaluate(data, setups, args.out, args.method, args.context, progress_bar)
    print("\n\n\n".join(map(as_text, results.splits)), flush=True)
    _log.info("Wrote %s and %s.", args.out / RESULTS, args.out / REPORT)
    return 0
