"""Fit the words' weights that tell a person's situation from the description of a photo."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from camcue_ros.language.viewpoint.style import features
from camcue_ros.language.vocabulary import MODIFIERS, NOUNS
from camcue_ros.object_map.names import singular

# Files of the corpus, by their style. The rest are mixed.
PHOTOS = ("accounts", "composed", "landmarks", "layout", "objects", "shots")
SITUATIONS = ("activities", "asides", "bearings", "bodies", "doings", "goals", "situated", "surroundings")
_LEAST_COUNT = 6
_PENALTY = 1.0


def fit_style(photos: Sequence[Sequence[str]], situations: Sequence[Sequence[str]]) -> dict[str, float]:
    rows = [features(words) for words in (*photos, *situations)]
    counts = Counter(feature for row in rows for feature in row)
    # What is in the room must say nothing about the style.
    furniture = (NOUNS | MODIFIERS) - {"photo", "picture", "frame", "left", "right", "far", "near"}
    names = sorted(
        name for name, n in counts.items() if n >= _LEAST_COUNT and singular(name) not in furniture
    )
    present = sparse.csr_array([[name in row for name in names] for row in rows], dtype=float)
    is_photo = np.arange(len(rows)) < len(photos)
    balance = np.where(is_photo, 1.0, len(photos) / len(situations))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = present @ weights
        value = (
            balance @ np.logaddexp(0, np.where(is_photo, -logits, logits)) + _PENALTY * weights @ weights / 2
        )
        return value, present.T @ (balance * (expit(logits) - is_photo)) + _PENALTY * weights

    fitted = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x.round(1)
    return {name: float(weight) for name, weight in zip(names, fitted, strict=True) if abs(weight) > 0.1}
