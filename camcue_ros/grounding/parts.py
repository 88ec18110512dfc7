"""The ends, edges, corners and middle of a landmark."""

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.language.schema import ROOM, Part
from camcue_ros.object_map.objects import MapObject, box

_SQUARISH = 1.3  # below this ratio of its sides, any side may be called an end


def parts_of(whole: MapObject, part: Part) -> list[MapObject]:
    """Each candidate as a small box whose front points out of an object, or into a room."""
    ends, sides = [(1, 0), (-1, 0)], [(0, 1), (0, -1)]
    if part is Part.MIDDLE:
        size = np.append(np.minimum(whole.size[:2], np.maximum(0.3, whole.size[:2] / 6)), whole.size[2])
        return [
            box(
                f"middle of the {whole.name}",
                whole.confidence,
                whole.centre,
                size,
                whole.yaw,
                whole.front,
                whole.kind,
            )
        ]
    if part is Part.CORNER:
        signs = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
    elif part is Part.END:
        signs = ends if whole.size[0] > _SQUARISH * whole.size[1] else ends + sides
    elif part is Part.FRONT:
        signs = [max(sides + ends, key=lambda sign: float(np.array(sign) @ whole.axes @ whole.front))]
    else:
        signs = ends if whole.size[1] < 0.2 else ends + sides
    return [_piece(whole, part, np.array(sign)) for sign in signs]


def _piece(whole: MapObject, part: Part, signs: Array) -> MapObject:
    depth = np.minimum(whole.size[:2] / 4, 0.5 if whole.name == ROOM else 0.25)
    footprint = np.where(signs == 0, whole.size[:2], depth)
    centre = whole.centre + np.append(signs * (whole.size[:2] - footprint) / 2 @ whole.axes, 0)
    outward = signs @ whole.axes / np.linalg.norm(signs)
    return box(
        f"{part.value} of the {whole.name}",
        whole.confidence,
        centre,
        np.append(footprint, whole.size[2]),
        whole.yaw,
        -outward if whole.name == ROOM else outward,
        whole.kind,
    )
