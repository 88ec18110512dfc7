"""A way to draw a new view."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.query import ImaginedView
from camcue_ros.views.view import View


@dataclass(frozen=True, eq=False)
class Synthesiser:
    name: str
    view_count: int  # how many views `render` is given, at most
    render: Callable[[Sequence[View], Pose, Intrinsics], ImaginedView]
    warm_up: Callable[[], None] = lambda: None
