"""The room from above, with a result drawn on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image as PillowImage
from PIL import ImageDraw
from scipy import ndimage

from camcue_ros.geometry.arrays import Array, Image, Pose
from camcue_ros.geometry.poses import yaw_of
from camcue_ros.object_map.floor_plan import FloorPlan, main_direction
from camcue_ros.object_map.objects import POINT_SPACING
from camcue_ros.query import LandmarkUsed, Result
from camcue_ros.report.style import GOAL, INK, LANDMARK, MUTED, PANEL, PAPER, POSE, RULE, Colour, font, wrap
from camcue_ros.views.scene import Scene
from camcue_ros.views.view import View

_MAX_REACH = 16.0  # metres shown on each side of the pose
_CUT_HEIGHT = 1.45  # the room is sliced off here, so that the ceiling hides nothing
_MARGIN = 44
_MAX_LANDMARKS = 12
_SUBPIXEL_BITS = 4
_Box = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class _Map:
    """World positions to pixels, turned so that the walls run along the page."""

    centre: Array  # (2,) in the world
    axes: Array  # (2, 2) rows: the world directions of the page's right and down
    scale: float  # pixels per metre
    size: tuple[int, int]

    def pixels(self, places: Array) -> Array:
        return (places - self.centre) @ self.axes.T * self.scale + np.divide(self.size, 2)

    def direction(self, yaw: float | Array) -> Array:
        return np.stack([np.cos(yaw), np.sin(yaw)], -1) @ self.axes.T


def draw_plan(result: Result, scene: Scene, context: Sequence[View], size: tuple[int, int]) -> Image:
    page = _frame(scene.object_map.floor_plan, result.camera_pose[:2, 3], size)
    image = _room(scene, page)
    _walls(image, scene.object_map.floor_plan, page)
    landmarks = _distinct(result.evidence.landmarks)
    outlines = [_outline(landmark, page) for landmark in landmarks]
    _field_of_view(
        image,
        page,
        result.camera_pose,
        (result.view.intrinsics if result.view else scene.camera).horizontal_fov,
    )
    for outline in outlines:
        cv2.polylines(image, [_fixed(outline)], True, LANDMARK, 2, cv2.LINE_AA, _SUBPIXEL_BITS)
    markers = [_marker(image, page, view.camera_pose, INK, 10) for view in reversed(context)]
    for other in result.evidence.alternatives:
        markers.append(_marker(image, page, other.camera_pose, POSE, 7, fill=PAPER))
    if result.nav_goal is not None:
        yaw = np.arctan2(result.nav_goal[1, 0], result.nav_goal[0, 0])
        markers.append(_pin(image, page.pixels(result.nav_goal[:2, 3]), page.direction(yaw), GOAL, 14, GOAL))
    markers.append(_marker(image, page, result.camera_pose, POSE, 10))

    canvas = PillowImage.fromarray(image)
    draw = ImageDraw.Draw(canvas)
    for index, (x, y) in enumerate(markers[: len(context)]):
        if min(np.hypot(*(later - (x, y))) for later in markers[index + 1 :]) > 12:  # not covered
            draw.text((x, y), str(len(context) - index), PAPER, font(12, bold=True), "mm")
    taken: list[_Box] = [(x - 18, y - 18, x + 18, y + 18) for x, y in markers]
    for landmark, outline in zip(landmarks, outlines, strict=True):
        _label(draw, landmark.name, outline, taken, size)
    _scale_and_axes(draw, page)
    return np.asarray(canvas)


def _frame(plan: FloorPlan, position: Array, size: tuple[int, int]) -> _Map:
    places = plan.centres()[plan.inside | plan.wall] - position
    places = np.vstack([places[np.linalg.norm(places, axis=1) < _MAX_REACH], [0, 0]])
    yaw = main_direction(plan.walls)
    axes = np.array([[np.cos(yaw), np.sin(yaw)], [np.sin(yaw), -np.cos(yaw)]])
    if np.argmax(np.ptp(places @ axes.T, axis=0)) != np.argmax(size):
        axes = np.array([-axes[1], axes[0]])
    low, high = (places @ axes.T).min(0), (places @ axes.T).max(0)
    scale = np.min(np.subtract(size, 2 * _MARGIN) / np.maximum(high - low, 3.0))
    return _Map(position + (low + high) / 2 @ axes, axes, float(scale), size)


def _room(scene: Scene, page: _Map) -> Image:
    """The colour of the highest point over each spot, paled."""
    plan, (points, colours) = scene.object_map.floor_plan, scene.object_map.coloured_points()
    step = max(2, round(page.scale * POINT_SPACING / 2))  # pixels to a cell
    columns, rows = (-(-side // step) for side in page.size)
    cells = np.floor(page.pixels(points[:, :2]) / step).astype(int)
    shown = ((cells >= 0) & (cells < (columns, rows))).all(1) & (points[:, 2] < plan.floor_z + _CUT_HEIGHT)
    order = np.flatnonzero(shown)[np.argsort(points[shown, 2])]
    top = np.zeros((rows, columns), np.int32)
    top[cells[order, 1], cells[order, 0]] = np.arange(1, len(order) + 1)  # the last, and highest, wins
    top = ndimage.maximum_filter(top, 3)

    pixels = (np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), -1) + 0.5) * step
    places = (pixels - np.divide(page.size, 2)) / page.scale @ page.axes + page.centre
    on_grid = ((places - plan.origin) / plan.resolution).transpose(2, 0, 1)[::-1]
    indoors = ndimage.gaussian_filter((plan.inside | plan.wall).astype(np.float32), 0.7)
    image = np.vstack([RULE, 0.75 * colours[order] + 0.25 * np.array(PAPER)]).astype(np.uint8)[top]
    image[ndimage.map_coordinates(indoors, on_grid, order=1) < 0.3] = PANEL
    image = cv2.resize(cv2.medianBlur(image, 3), None, fx=step, fy=step, interpolation=cv2.INTER_LINEAR)
    return np.ascontiguousarray(image[: page.size[1], : page.size[0]])


def _walls(image: Image, plan: FloorPlan, page: _Map) -> None:
    """Straight lines, broken at doorways and wherever else nothing was seen to stand."""
    standing = ndimage.binary_dilation(plan.wall & (plan.height > 0), np.ones((3, 3)))
    thickness = max(2, round(0.11 * page.scale))
    for wall in plan.walls:
        offsets = np.linspace(-wall.length / 2, wall.length / 2, round(wall.length / POINT_SPACING) + 2)
        places = wall.centre - 0.03 * wall.normal + offsets[:, None] * wall.along
        runs = ndimage.find_objects(ndimage.label(standing[plan.cells(places)])[0])
        lines = [_fixed(page.pixels(places[run][[0, -1]])) for run in runs]
        cv2.polylines(image, lines, False, MUTED, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def _distinct(landmarks: Sequence[LandmarkUsed]) -> list[LandmarkUsed]:
    """The viewpoint and the question may call one object by two names."""
    kept: list[LandmarkUsed] = []
    for landmark in landmarks:
        box = landmark.centre + landmark.size
        if not any(np.allclose(box, other.centre + other.size, rtol=0, atol=0.15) for other in kept):
            kept.append(landmark)
    return kept[:_MAX_LANDMARKS]


def _fixed(pixels: Array) -> Array:
    return np.round(np.clip(pixels, -1e4, 1e4) * 2**_SUBPIXEL_BITS).astype(np.int32)


def _outline(landmark: LandmarkUsed, page: _Map) -> Array:
    half = np.maximum(np.array(landmark.size[:2]) * page.scale / 2, 4)
    sides = page.direction(landmark.yaw + np.array([0, np.pi / 2])) * half[:, None]
    return page.pixels(np.array(landmark.centre[:2])) + np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]]) @ sides


def _field_of_view(image: Image, page: _Map, camera_pose: Pose, angle: float) -> None:
    apex = page.pixels(camera_pose[:2, 3])
    arc = apex + 2.2 * page.scale * page.direction(yaw_of(camera_pose) + np.linspace(-angle, angle, 24) / 2)
    tinted = image.copy()
    cv2.fillPoly(tinted, [_fixed(np.vstack([apex, arc]))], POSE, cv2.LINE_AA, _SUBPIXEL_BITS)
    cv2.addWeighted(tinted, 0.2, image, 0.8, 0, dst=image)
    cv2.polylines(
        image, [_fixed(np.array([arc[0], apex, arc[-1]]))], False, POSE, 1, cv2.LINE_AA, _SUBPIXEL_BITS
    )


def _marker(
    image: Image, page: _Map, camera_pose: Pose, colour: Colour, radius: float, fill: Colour | None = None
) -> Array:
    at, heading = page.pixels(camera_pose[:2, 3]), page.direction(yaw_of(camera_pose))
    return _pin(image, at, heading, colour, radius, fill or colour)


def _pin(image: Image, at: Array, heading: Array, colour: Colour, radius: float, fill: Colour) -> Array:
    """A drop whose point shows the heading."""
    angles = np.arctan2(heading[1], heading[0]) + np.linspace(np.pi / 3, 5 * np.pi / 3, 20)
    drop = np.vstack([2 * heading, np.column_stack([np.cos(angles), np.sin(angles)])])
    for grown, paint in ((2, PAPER), (0, colour), (-2, fill)):
        cv2.fillPoly(image, [_fixed(at + (radius + grown) * drop)], paint, cv2.LINE_AA, _SUBPIXEL_BITS)
    return at.clip(-1e4, 1e4)


def _label(
    draw: ImageDraw.ImageDraw, name: str, outline: Array, taken: list[_Box], size: tuple[int, int]
) -> None:
    """Beside the outline, wherever it covers least of what is `taken`."""
    (left, top), (right, bottom), middle = outline.min(0), outline.max(0), outline.mean(0)
    if right < 0 or bottom < 0 or left > size[0] or top > size[1]:
        return
    face = font(14, bold=True)
    text = "".join(wrap(name, face, 200))
    half = np.array([face.getlength(text) / 2 + 6, 11])
    beside = [(middle[0], top - half[1]), (middle[0], bottom + half[1]), (right + half[0], middle[1])]
    spots = np.clip([*beside, (left - half[0], middle[1]), middle], half, size - half)
    boxes, others = np.hstack([spots - half, spots + half])[:, None], np.array(taken)
    overlap = np.minimum(boxes[..., 2:], others[:, 2:]) - np.maximum(boxes[..., :2], others[:, :2])
    best = overlap.clip(0).prod(-1).sum(1).argmin()
    taken.append(tuple(boxes[best, 0].round()))
    draw.rounded_rectangle(taken[-1], 4, LANDMARK)
    draw.text(tuple(spots[best]), text, PAPER, face, "mm")


def _scale_and_axes(draw: ImageDraw.ImageDraw, page: _Map) -> None:
    metres = next((length for length in (5, 2, 1) if length * page.scale < 170), 0.5)
    y, end = page.size[1] - 16, 16 + metres * page.scale
    draw.line([(16, y - 6), (16, y), (end, y), (end, y - 6)], INK, 2)
    draw.text((end + 8, y + 2), f"{metres:g} m", INK, font(14), "ls")
    origin = np.subtract(page.size, 36)
    for name, direction in zip("xy", page.direction(np.array([0, np.pi / 2])), strict=True):
        draw.line([tuple(origin), tuple(origin + 18 * direction)], MUTED, 2)
        draw.text(tuple(origin + 27 * direction), name, MUTED, font(13), "mm")
