"""Warped views to one picture: at one exposure, and moved onto each other so that no edge is doubled."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from camcue_ros.geometry.arrays import Array, Image
from camcue_ros.synthesis.exposure import exposed, exposure_gains
from camcue_ros.synthesis.fill import fill_smoothly


@dataclass(frozen=True)
class Blending:
    """Lengths are shares of the picture's width."""

    exposure_stride: int = 3
    flow_width: int = 160  # pixels
    least_flow_size: int = 48  # below which OpenCV's patches do not fit
    longest_flow: float = 0.035
    flow_blur: float = 0.012
    least_share: float = 0.02  # of the picture, for a view to be worth aligning
    aligned: float = 3.0  # grey levels by which a view differs from the blend, below which it is left alone
    torn: float = 40.0  # and by which the views differ, where half of the picture's detail is kept
    torn_blur: float = 0.005


BLENDING = Blending()


def blend(colours: Sequence[Image], shares: Array, anchors: Array) -> tuple[Image, Array]:
    """The picture, and the variance among the views at each of the `shares`' pixels.

    `shares` are (views, height, width), and sum to 1 or 0. `anchors` say whose exposure counts most.
    """
    size, grid = colours[0].shape[1::-1], shares.shape[:0:-1]
    small = np.stack([cv2.resize(image, grid) for image in colours])
    every = np.s_[:, :: BLENDING.exposure_stride, :: BLENDING.exposure_stride]
    visible = (shares[every] > 0).reshape(len(shares), -1)
    gains = exposure_gains(small[every].reshape(len(shares), -1, 3), visible, visible.mean(1) * anchors)
    greys = np.stack(
        [cv2.cvtColor(exposed(*each), cv2.COLOR_RGB2GRAY) for each in zip(small, gains, strict=True)]
    )
    consensus = (greys * shares).sum(0)

    total = np.zeros((*size[::-1], 3), np.float32)
    for index, (image, share, gain) in enumerate(zip(colours, shares, gains, strict=True)):
        if (flow := _flow(consensus, greys[index], share)) is not None:
            image, greys[index] = _shifted(image, flow), _shifted(greys[index], flow)
        cv2.accumulateProduct(exposed(image, gain), cv2.merge([cv2.resize(share, size)] * 3), total)
    covered = cv2.resize(shares.sum(0), size)
    total /= np.maximum(covered, 1e-6)[..., None]
    picture = fill_smoothly(total, np.minimum(covered, 1), 128)

    variance = (shares * (greys - (greys * shares).sum(0)) ** 2).sum(0)
    torn = cv2.resize(cv2.blur(variance, (5, 5)), size)
    torn /= torn + BLENDING.torn**2
    quiet = cv2.GaussianBlur(picture, (0, 0), BLENDING.torn_blur * size[0])
    return cv2.convertScaleAbs(cv2.blendLinear(picture, quiet, 1 - torn, torn)), variance


def _flow(consensus: Array, grey: Array, share: Array) -> Array | None:
    """Where each pixel of the consensus is in one view, in widths. None if that is not worth knowing."""
    height, width = grey.shape
    size = (min(width, BLENDING.flow_width), height * min(width, BLENDING.flow_width) // width)
    if share.mean() < BLENDING.least_share or min(size) < BLENDING.least_flow_size:
        return None
    if np.abs(grey - consensus)[share > 0].mean() < BLENDING.aligned:
        return None
    pair = (cv2.resize(each, size) for each in (consensus, np.where(share > 0, grey, consensus)))
    matcher = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    matcher.setFinestScale(1)
    flow = matcher.calc(*map(cv2.convertScaleAbs, pair), None) / size[0]
    return cv2.GaussianBlur(
        flow.clip(-BLENDING.longest_flow, BLENDING.longest_flow), (0, 0), BLENDING.flow_blur * size[0]
    )


def _shifted(image: Array, flow: Array) -> Array:
    height, width = image.shape[:2]
    across, down = (cv2.resize(each * width, (width, height)) for each in cv2.split(flow))
    across += np.arange(width, dtype=np.float32)
    down += np.arange(height, dtype=np.float32)[:, None]
    return cv2.remap(image, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
