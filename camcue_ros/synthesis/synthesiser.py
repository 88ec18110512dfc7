"""A way to draw a new view."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.query import ImaginedView
from camcue_ros.views.view import View

Render = Callable[[Sequence[View], Pose, Intrinsics], ImaginedView]


@dataclass(frozen=True, eq=False)
class Synthesiser:
    name: str
    view_count: int  # how many views `render` is given, at most
    render: Render
    warm_up: Callable[[], None] = lambda: None


class LastDrawn:
    """A `Render` that keeps its last view, and gives it again for the same views and camera."""

    def __init__(self, render: Render) -> None:
        self._render = render
        self._last: tuple[object, ImaginedView] | None = None

    def __call__(self, views: Sequence[View], camera_pose: Pose, intrinsics: Intrinsics) -> ImaginedView:
        asked = (tuple(views), camera_pose.tobytes(), intrinsics)
        if self._last is None or self._last[0] != asked:
            self._last = asked, self._render(views, camera_pose, intrinsics)
        return self._last[1]
