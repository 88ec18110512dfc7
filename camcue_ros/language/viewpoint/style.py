"""Tells a person's situation from the description of a photo, by a logistic regression on the words."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from camcue_ros.language.schema import Style

WEIGHTS_FILE = Path(__file__).with_name("style.json")
BIAS = ""  # a feature of every sentence


def features(words: Sequence[str]) -> set[str]:
    return {BIAS, *words}


def find_style(words: Sequence[str]) -> Style:
    log_odds = sum(_weights().get(feature, 0.0) for feature in features(words))
    # The weights are tenths, so ties are common. Unrounded, the set's order would break them by chance.
    return Style.PHOTO if round(log_odds, 6) > 0 else Style.SITUATION


@cache
def _weights() -> dict[str, float]:
    return json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
