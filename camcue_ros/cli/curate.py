"""Make examples to train on, from recordings and simulated rooms.

Run it again to carry on after an interruption, or with more sources to add them.
"""

import argparse
from collections import Counter
from pathlib import Path

from camcue_ros.cli.options import add_setting_arguments, number_within, settings_from
from camcue_ros.errors import DatasetError, SettingError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, share, seeds = parser.add_argument, number_within(0.0, 1.0), number_within(0, 10**9)
    add("sources", nargs="*", type=Path, metavar="SOURCE", help="anything that `camcue ask` reads: one scene")
    add("--out", required=True, type=Path, metavar="DIR", help="for samples.jsonl and the images")
    add(
        "--simulate",
        default=0,
        type=number_within(0, 10**5),
        metavar="N",
        help="add this many simulated rooms",
    )
    add("--frames", default=300, type=number_within(5, 5000), metavar="N", help="of each of those (300)")
    add("--seed", default=0, type=seeds, help="of the first room, the wording and the held-out frames (0)")
    add("--writer", default="geometry", choices=("geometry", "vlm"), help="vlm is the model at server.url")
    add("--per-group", default=6, type=number_within(1, 50), metavar="N", help="examples for each target (6)")
    add(
        "--test-share",
        default=0.2,
        type=share,
        metavar="SHARE",
        help="of the scenes, the last, kept for testing (0.2)",
    )
    add("--held-out", default=0.15, type=share, metavar="SHARE", help="of the other scenes' frames (0.15)")
    add("--dense", action="store_true", help="keep targets that the paper drops as redundant: for few scenes")
    add("--camera-info", type=Path, metavar="FILE", help="calibration YAML, for recordings that have none")
    add_setting_arguments(parser)


def run(args: argparse.Namespace) -> int:
    settings = settings_from(args)
    if not args.sources and not args.simulate:
        raise DatasetError("There is nothing to curate. Give recordings, or --simulate N.")
    if args.writer == "vlm" and not settings.server.url:
        raise SettingError("--writer vlm needs a server. Add --set server.url=URL --set server.model=NAME.")

    from tqdm.contrib.logging import logging_redirect_tqdm

    from camcue_ros.cli.bars import progress_bar
    from camcue_ros.models.server import ServerModel
    from camcue_ros.offline.curation.curate import curate
    from camcue_ros.offline.curation.plan import Options
    from camcue_ros.offline.curation.sources import Recording, Simulation, Source
    from camcue_ros.offline.curation.writers import ModelWriter
    from camcue_ros.offline.datasets.curated import SAMPLES, SPLITS, read_examples

    sources: list[Source] = [Recording(path, settings, args.camera_info) for path in args.sources]
    sources += [Simulation(args.seed + number, args.frames) for number in range(args.simulate)]
    options = Options(args.writer, args.per_group, args.held_out, args.frames, args.seed, args.dense)
    writer = ModelWriter(ServerModel(settings.server)) if args.writer == "vlm" else None
    with logging_redirect_tqdm():
        curate(sources, args.out, options, args.test_share, writer, progress_bar)

    examples = read_examples(args.out)
    if not examples:
        raise DatasetError("No examples came of these sources. The warnings above say why.")
    counts = Counter((example.scene, example.split) for example in examples)
    groups = Counter(group[1:] for group in {(each.target, each.scene, each.split) for each in examples})
    width = max(len("scene"), *(len(scene) for scene, _ in counts))
    print(f"{'scene':<{width}}  split  groups  examples")
    for scene, split in sorted(counts, key=lambda key: (key[0], SPLITS.index(key[1]))):
        print(f"{scene:<{width}}  {split:<5}  {groups[scene, split]:>6}  {counts[scene, split]:>8}")
    print(f"Wrote {args.out / SAMPLES}")
    return 0
