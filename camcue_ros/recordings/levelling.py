"""Which way is up in a capture that does not say, from how the camera was held."""

import numpy as np

from camcue_ros.geometry.arrays import Array

_Y, _Z = np.array([0.0, 1.0, 0.0]), np.array([0.0, 0.0, 1.0])
_PLAUSIBLE = 0.5  # the mean upward part of an image's axis: within 60 degrees of vertical
_CLEAR = 0.85  # and within about 30 degrees
_TURNED = 0.03  # the variance of the camera's x axis as it pans through about 35 degrees


def tracked_up(rotations: Array) -> Array | None:
    """Return z or y, since a phone's tracker aligns one of them with gravity. None if that is unclear.

    `rotations` is (n, 3, 3), from the optical frame. A phone held in portrait may store its images sideways.
    """
    right, down, _ = rotations.mean(0).T
    upright = max((_Z, _Y), key=lambda axis: -down @ axis)
    sideways = max((_Z, _Y), key=lambda axis: abs(right @ axis))
    top_part, side_part = -down @ upright, abs(right @ sideways)
    if top_part > _PLAUSIBLE:
        return upright if top_part >= min(side_part, _CLEAR) else None
    # A camera that is upside down has the wrong axes, whichever way its side points.
    is_upside_down = max(down @ _Z, down @ _Y) > _PLAUSIBLE
    return sideways if side_part > _PLAUSIBLE and not is_upside_down else None


def reconstructed_up(rotations: Array) -> Array | None:
    """Return the up of a world that may lie any way, given upright images. None if that is unclear.

    People tilt a camera but seldom roll it, so up is at right angles to all of its x axes.
    """
    rights, top = rotations[:, :, 0], -rotations[:, :, 1].mean(0)
    variances, axes = np.linalg.eigh(rights.T @ rights / len(rights))
    has_panned = variances[1] > max(_TURNED, 2 * variances[0])
    return (
        axes[:, 0] * np.sign(axes[:, 0] @ top) if has_panned and abs(axes[:, 0] @ top) > _PLAUSIBLE else None
    )
