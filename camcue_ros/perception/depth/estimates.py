"""Estimated depth, kept on its keyframe so that a saved memory opens with this work done."""

import zlib

import numpy as np

from camcue_ros.geometry.arrays import Depth
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.memory.packed import Packed

_ATTACHMENT = "estimated-depth/1"


def keep_estimated(keyframe: Keyframe, makers: str, depth: Depth | Packed) -> None:
    """`makers` says which settings gave it."""
    if isinstance(depth, Packed):
        inputs = np.array(zlib.crc32(makers.encode()))
        keyframe.attachments[_ATTACHMENT] = {
            "inputs": inputs,
            "data": depth.data,
            "step": np.array(depth.step),
        }


def estimated_before(keyframe: Keyframe, makers: str) -> Packed | None:
    kept, camera = keyframe.attachments.get(_ATTACHMENT), keyframe.intrinsics
    if not kept or kept["inputs"] != zlib.crc32(makers.encode()):
        return None
    return Packed(kept["data"], (camera.height, camera.width), float(kept["step"]))
