"""ScanNet's labelled boxes (Dai et al., CVPR 2017), as Transcrib3D computed them (Fang et al., 2024).

ScanNet has terms of use of its own. The boxes are for measuring only: ship no weights fitted to them.
"""

import io
import pickle
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from benchmarks.convert.snapshot import Snapshot
from benchmarks.records import Record
from camcue_ros.geometry.arrays import Array

TRANSCRIB3D = "593968ccbf155e42b2e40368a44332d9a40f12d2"
_NUMPY_MAKERS = {
    ("numpy", "ndarray"): np.ndarray,
    ("numpy", "dtype"): np.dtype,
    ("numpy.core.multiarray", "_reconstruct"): np.empty(0).__reduce__()[0],
    ("numpy.core.multiarray", "scalar"): np.float64(0).__reduce__()[0],
}


class ArraysOnly(pickle.Unpickler):
    """The object lists are pickled. This lets them make NumPy values, and nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _NUMPY_MAKERS:
            raise pickle.UnpicklingError(f"refused {module}.{name}")
        return _NUMPY_MAKERS[module, name]


def rounded(values: Iterable[float]) -> list[float]:
    return [round(float(value), 3) for value in values]


def read_boxes(source: Snapshot, scene: str) -> dict[int, Record]:
    """A scene's boxes, by ids that start at 1."""
    file = io.BytesIO(source.blob(f"data/scannet_object_info/objects_info/objects_info_{scene}.npy"))
    np.lib.format.read_magic(file)
    np.lib.format.read_array_header_1_0(file)
    return {
        int(item["id"]) + 1: {
            "name": item["label"],
            "centre": rounded(item["center_position"]),
            "size": rounded(item["size"]),
            "rgb": [int(value) for value in item["avg_rgba"][:3]],
        }
        for item in ArraysOnly(file).load()
    }


def read_alignment(source: Snapshot, scene: str) -> tuple[Array, Array]:
    """The rotation and the shift, on the floor plan, from the scan's frame to that of the boxes."""
    (numbers,) = re.findall(
        "axisAlignment = (.*)", source.blob(f"data/scannet_scene_info/{scene}.txt").decode()
    )
    matrix = np.array(numbers.split(), float).reshape(4, 4)
    return matrix[:2, :2], matrix[:2, 3]


def floor_height(boxes: list[Record]) -> float:
    floors = [box for box in boxes if box["name"] == "floor"]
    if not floors:
        return 0.0  # ScanNet's alignment puts the floor there
    largest = max(floors, key=lambda box: box["size"][0] * box["size"][1])
    # A floor's box is swollen upward by skirting and furniture feet, so its underside is the better guide.
    return round(largest["centre"][2] - largest["size"][2] / 2 + min(largest["size"][2] / 2, 0.05), 3)
