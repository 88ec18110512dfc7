"""What lowers a pose's confidence below the scorer's probability."""

from collections.abc import Iterable

import numpy as np

from camcue_ros.language.schema import Description
from camcue_ros.object_map.objects import MapObject

# Each pair is a range, and the share of a confidence that it leaves.
_BY_LANDMARK = (0.3, 0.9), (0.6, 1.0)  # the confidence of the least sure one
_BY_FIT = (-3.0, -1.0), (0.6, 1.0)  # the log likelihood ratio of the worst fitting constraint
# Confidences before and after allowing for unused words, as measured in SQA3D's training rooms.
_WITH_UNUSED_WORDS = (0.0, 0.7, 1.0), (0.0, 0.7, 0.88)


def credit_for(detected: Iterable[MapObject], fits: Iterable[float]) -> float:
    """Where a detected thing is doubtful, or the pose contradicts the words, something else was meant."""
    least_sure = min((item.confidence for item in detected), default=1.0)
    return float(np.interp(least_sure, *_BY_LANDMARK) * np.interp(min(fits, default=0.0), *_BY_FIT))


def allowing_for_unused(description: Description, confidence: float) -> float:
    """A word that was not used may have moved the pose, however well the others fix it."""
    return float(np.interp(confidence, *_WITH_UNUSED_WORDS)) if description.unused_words else confidence
