"""The colours of an object, by name, from its own pixels in the real frames."""

from collections.abc import Sequence

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.poses import invert, transform
from camcue_ros.object_map.colours import name_pixels, with_lookalikes
from camcue_ros.perception.objects.detections import Detection

_SIGHTINGS = 5


def colours_of(sightings: Sequence[Detection]) -> tuple[tuple[int, int, int], Array]:
    """The object's usual RGB, and how much of it each colour's name fits. Several may fit one pixel."""
    best = sightings[:_SIGHTINGS]
    pixels = list(map(_pixels, best))
    shares = np.average([name_pixels(each).mean(0) for each in pixels], 0, [seen.score for seen in best])
    red, green, blue = np.rint(255 * np.median(np.concatenate(pixels), 0)).astype(int).tolist()
    return (red, green, blue), with_lookalikes(shares)


def _pixels(sighting: Detection) -> Array:
    """(n, 3) RGB from 0 to 1, from the middle of the box and as if well lit by white lamps."""
    view = sighting.view
    size = np.array([view.intrinsics.width, view.intrinsics.height])
    at = view.intrinsics.project(transform(invert(view.camera_pose), sighting.points)).clip(0, size - 1)
    off_centre = np.linalg.norm(
        (at / size - sighting.box[:2]) / (sighting.box[2:] - sighting.box[:2]) - 0.5, axis=1
    )
    column, row = np.rint(at[off_centre <= np.quantile(off_centre, 0.7)]).astype(int).T
    frame = view.coarse_image.reshape(-1, 3) / 255
    brightness = frame.sum(1)
    white = frame[brightness >= np.quantile(brightness, 0.7)].mean(0) + 1e-3
    gain = np.clip(0.7 / white.mean(), 1, 1.5)
    return (view.image[row, column] / 255 * gain * (white.mean() / white) ** 0.7).clip(0, 1)
