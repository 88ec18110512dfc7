"""Download every model that the settings would use, for a robot that will be offline.

They go to the Hugging Face cache, which HF_HUB_CACHE moves. For another machine with a GPU, give its
parameter file, with device set to cuda and vlm.model named. Exits with 1 if any model is missing.
"""

import argparse
import sys
from pathlib import Path

from camcue_ros.cli.options import add_setting_arguments, settings_from
from camcue_ros.config import Settings
from camcue_ros.errors import ModelError, SettingError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_setting_arguments(parser)


def run(args: argparse.Namespace) -> int:
    settings = settings_from(args)
    from huggingface_hub import constants

    from camcue_ros.models.runtime import choose_device

    for_gpu = (choose_device("auto").type if settings.device == "auto" else settings.device) != "cpu"
    wanted = model_settings(settings, for_gpu)
    if (
        for_gpu
        and "vlm.model" in wanted
        and settings.vlm.model == "auto"
        and not settings.grounding.checkpoint
    ):
        raise SettingError(
            "On a GPU, vlm.model auto depends on the memory that is free at each start, so it might choose a "
            "model that is not there. Name one from docs/models.md, here and on the robot."
        )

    failures = 0
    for setting in wanted:
        try:
            name, path = _fetch(setting, settings)
        except ModelError as error:
            print(f"camcue download: {error}", file=sys.stderr)
            failures += 1
        else:
            size = sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))
            print(f"{setting:<25} {size / 1e6:>6.0f} MB  {name}", flush=True)
    if failures:
        return 1
    print(f"The cache is {constants.HF_HUB_CACHE}. Set HF_HUB_OFFLINE=1 on the robot.", file=sys.stderr)
    return 0


def model_settings(settings: Settings, for_gpu: bool) -> list[str]:
    """The settings whose models some query could load, by the choices that `methods.py` makes."""
    parser, answering, synthesis = (
        settings.language.parser,
        settings.answering.method,
        settings.synthesis.method,
    )
    checkpoint = bool(settings.grounding.checkpoint)
    vlm = (
        "vlm" in (parser, answering)
        or (checkpoint and settings.grounding.method != "landmarks")
        or (not settings.server.url and answering == "auto")
    )
    used = {
        "detector.model": True,
        "detector.verifier": bool(settings.detector.verifier),
        "depth.model": bool(settings.depth.model),
        "language.tagger": parser in ("auto", "tagger"),
        "language.reader": True,
        "synthesis.lvsm_checkpoint": synthesis == "lvsm" or (synthesis == "auto" and for_gpu),
        "grounding.checkpoint": vlm and checkpoint,
        "vlm.model": vlm,
    }
    return [setting for setting, is_used in used.items() if is_used]


def _fetch(setting: str, settings: Settings) -> tuple[str, Path]:
    """The name of the setting's model, and where it now is."""
    from camcue_ros.language.question import reader
    from camcue_ros.language.viewpoint.tagged import SHIPPED
    from camcue_ros.models.hub import fetch_model
    from camcue_ros.models.lvsm.checkpoint import find_checkpoint
    from camcue_ros.models.tagger import Tagger

    section, field = setting.split(".")
    name = getattr(getattr(settings, section), field)
    if setting == "synthesis.lvsm_checkpoint":
        return name, find_checkpoint(name)
    if shipped := {"language.tagger": SHIPPED, "language.reader": reader.SHIPPED}.get(setting):
        config = Tagger.load(Path(name).expanduser() if name else shipped).config
        return config.encoder, fetch_model(config.encoder, setting, config.revision)
    if setting == "vlm.model" and name == "auto":
        name = _automatic_vlm(settings.grounding.checkpoint)
    return name, fetch_model(name, setting)


def _automatic_vlm(checkpoint: str) -> str:
    import torch

    from camcue_ros.models.backbones.choosing import best_that_fits
    from camcue_ros.models.camcue.checkpoint import read_checkpoint

    return read_checkpoint(checkpoint).backbone if checkpoint else best_that_fits(torch.device("cpu")).name
