"""Dark images made bright enough for the models, which miss most things in them."""

from collections import deque
from dataclasses import replace
from statistics import median

import cv2
import numpy as np

from camcue_ros.memory.keyframe import PosedFrame

TOO_DARK = "Turn on a light, or raise the camera's exposure or gain."
_HIGHLIGHT = 95  # the percentile of pixels that stands for an image's bright parts, but not for a lamp
_NORMAL = 192  # levels; about where cameras put those parts
_DARK = 64  # a quarter of the range. In five ordinary recordings, the darkest frame had 118
_UNUSABLE = 16  # four bits, of which a sensor's noise takes one or two
_RECENT = 5  # frames; most of them must be dark, or else it is only a dark thing that fills the view


class Exposure:
    """How much light one camera has had lately."""

    def __init__(self) -> None:
        self._highlights: deque[float] = deque(maxlen=_RECENT)

    def gain_for(self, frame: PosedFrame) -> float | None:
        """Take in the camera's next frame, and return its gain: 1 unless it is dark, and None if too dark."""
        # The thumbnail has averaged the noise away.
        highlight = float(np.percentile(frame.thumbnails()[0].max(-1), _HIGHLIGHT))
        self._highlights.append(highlight)
        level = max(highlight, median(self._highlights))
        if level < _UNUSABLE:
            return None
        return _NORMAL / level if level < _DARK else 1.0


def brightened(frame: PosedFrame, gain: float) -> PosedFrame:
    """All channels get the same gain, so that hues stay."""
    return frame if gain == 1 else replace(frame, image=cv2.convertScaleAbs(frame.image, alpha=gain))
