"""Train CamCue, or fine-tune LVSM, on what `camcue curate` wrote.

Run it again to carry on after an interruption. For several GPUs: accelerate launch -m camcue_ros train ...
"""

import argparse
from pathlib import Path

from camcue_ros.cli.options import assigned
from camcue_ros.cli.setting_files import read_nested
from camcue_ros.config import Settings, override
from camcue_ros.errors import SettingError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="a folder that `camcue curate` wrote")
    add("--out", required=True, type=Path, metavar="DIR", help="for the weights, the state and TensorBoard")
    add("--unposed", type=Path, metavar="FILE", help="samples without poses to mix in, in MindCube's format")
    add("--recipe", type=Path, metavar="FILE", help="YAML with changes to the paper's recipe")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="one such change; wins over --recipe")
    add("--cache", default=Settings.cache_folder, metavar="DIR", help="for frozen tokens (%(default)s)")


def run(args: argparse.Namespace) -> int:
    from tqdm.contrib.logging import logging_redirect_tqdm

    from camcue_ros.cli.bars import progress_bar
    from camcue_ros.offline.training.recipe import Recipe
    from camcue_ros.offline.training.train import train

    try:
        recipe = override(Recipe(), read_nested(args.recipe) if args.recipe else {})
    except SettingError as error:
        raise SettingError(f"{args.recipe}: {error}") from None
    recipe = assigned(recipe, args.set)
    cache = Path(args.cache).expanduser() if args.cache else None
    with logging_redirect_tqdm():
        train(args.data, args.out, recipe, args.unposed, cache, progress_bar)
    return 0
