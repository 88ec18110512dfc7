"""From what a thing is wanted for, such as "to wash my hands", to the things that serve."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.models.sentences import SentenceEncoder


@dataclass(frozen=True)
class Matching:
    """In cosine similarity of the sentence encoder."""

    least: float = 0.45
    temperature: float = 0.08
    least_weight: float = 0.1
    most_nouns: int = 12


MATCHING = Matching()


@dataclass(frozen=True)
class Use:
    names: tuple[str, ...]
    actions: tuple[str, ...]
    traits: tuple[str, ...]


@cache
def read_uses() -> tuple[Use, ...]:
    lines = Path(__file__).with_name("uses.txt").read_text(encoding="utf-8").splitlines()
    rows = (line.replace(":", ";").split(";") for line in lines if not line.startswith("#"))
    return tuple(Use(*(tuple(map(str.strip, part.split(","))) for part in row)) for row in rows)


@lru_cache(256)
def nouns_for(purpose: str) -> tuple[tuple[str, float], ...]:
    """Each with how well it serves, from 0 to 1, best first. None where nothing known does."""
    encoder, vectors, owners = _index()
    similarity = np.zeros(len(read_uses()))
    np.maximum.at(similarity, owners, vectors @ encoder.encode([purpose])[0])
    weights = np.exp((similarity - similarity.max()) / MATCHING.temperature) * (similarity >= MATCHING.least)
    nouns: dict[str, float] = {}
    for index in np.argsort(-weights, kind="stable"):
        if weights[index] >= MATCHING.least_weight:
            for name in read_uses()[index].names:
                nouns.setdefault(name, round(float(weights[index]), 2))
    return tuple(nouns.items())[: MATCHING.most_nouns]


@cache
def _index() -> tuple[SentenceEncoder, Array, list[int]]:
    phrases = [
        (phrase, index)
        for index, use in enumerate(read_uses())
        for phrase in (*use.names, *use.actions, *use.traits)
    ]
    encoder = SentenceEncoder()
    return encoder, encoder.encode([phrase for phrase, _ in phrases]), [index for _, index in phrases]
