"""Names for the arrays that pass between modules."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Pose: TypeAlias = Array  # (4, 4) float64 rigid transform from the named frame to its parent, in metres
Image: TypeAlias = Array  # (height, width, 3) uint8, RGB
Depth: TypeAlias = Array  # (height, width) float32 metres along the optical axis; 0 where unknown
Mask: TypeAlias = Array  # bool
