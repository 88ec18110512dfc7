"""A result as one picture: the words and the answer, over the floor plan and the imagined view."""

import io
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from PIL import Image as PillowImage
from PIL import ImageDraw

from camcue_ros.geometry.arrays import Image, Mask
from camcue_ros.query import ImaginedView, Result
from camcue_ros.report.plan import draw_plan
from camcue_ros.report.style import (
    GOAL,
    INK,
    LANDMARK,
    MUTED,
    PANEL,
    PAPER,
    POSE,
    RULE,
    UNSURE,
    Colour,
    font,
    wrap,
)
from camcue_ros.views.scene import Scene
from camcue_ros.views.view import View

_MARGIN, _GAP, _TITLE = 32, 8, 28
_PLAN_WIDTH, _VIEW_WIDTH, _VIEW_HEIGHT, _FRAME_HEIGHT = 704, 640, 480, 116
_RIGHT = 2 * _MARGIN + _PLAN_WIDTH
_WIDTH = _RIGHT + _VIEW_WIDTH + _MARGIN
_PANELS_HEIGHT = _VIEW_HEIGHT + _GAP + _TITLE + _FRAME_HEIGHT
_MAX_FRAMES = 4


@dataclass(frozen=True)
class _Line:
    text: str
    size: int
    colour: Colour = INK
    bold: bool = False

    @property
    def height(self) -> int:
        return round(1.25 * self.size) + 4


def draw_result(result: Result, scene: Scene) -> Image:
    result = result.moved(scene.from_world)
    scene = scene.on_level(scene.object_map.level_at(result.camera_pose[:3, 3]))
    columns = {_MARGIN: _viewpoint_lines(result), _RIGHT: _answer_lines(result)}
    rule = _MARGIN + max(sum(line.height for line in lines) for lines in columns.values())
    top = rule + 16 + _TITLE
    canvas = PillowImage.new("RGB", (_WIDTH, top + _PANELS_HEIGHT + 48), PAPER)
    draw = ImageDraw.Draw(canvas)
    for left, lines in columns.items():
        y = _MARGIN - 10
        for line in lines:
            draw.text((left, y), line.text, line.colour, font(line.size, line.bold))
            y += line.height
    draw.line([(_MARGIN, rule), (_WIDTH - _MARGIN, rule)], RULE)

    by_stamp = {view.keyframe.stamp_ns: view for view in scene.views}
    context = [by_stamp[stamp] for stamp in result.evidence.context_stamps_ns if stamp in by_stamp][
        :_MAX_FRAMES
    ]
    _title(draw, _MARGIN, top, "Floor plan")
    _meter(draw, _MARGIN + _PLAN_WIDTH, top, "pose confidence", result.evidence.pose_confidence)
    _paste(canvas, draw_plan(result, scene, context, (_PLAN_WIDTH, _PANELS_HEIGHT)), _MARGIN, top)
    _title(draw, _RIGHT, top, "Imagined view")
    if result.view is None:
        draw.text((_RIGHT, top), "None: a map file holds no frames.", MUTED, font(16))
    else:
        _meter(draw, _RIGHT + _VIEW_WIDTH, top, "trust", result.evidence.view_trust)
        _paste(canvas, _marked_view(result.view), _RIGHT, top)
        _context_frames(canvas, context, top + _PANELS_HEIGHT - _FRAME_HEIGHT)
    _footer(draw, result, top + _PANELS_HEIGHT + 22)
    return np.array(canvas)


def encode(image: Image, kind: Literal["PNG", "JPEG"]) -> bytes:
    """The contents of an image file, compressed quickly."""
    buffer = io.BytesIO()
    options = {"compress_level": 1} if kind == "PNG" else {"quality": 88, "subsampling": 0}
    PillowImage.fromarray(image).save(buffer, kind, **options)
    return buffer.getvalue()


def _lines(
    text: str, width: int, most: int, size: int, colour: Colour = INK, bold: bool = False
) -> list[_Line]:
    return [_Line(line, size, colour, bold) for line in wrap(text, font(size, bold), width, most)]


def _viewpoint_lines(result: Result) -> list[_Line]:
    query, evidence = result.query, result.evidence
    words = query.viewpoint if query.camera_pose is None else "Given as a pose"
    lines = [_Line("VIEWPOINT", 13, MUTED, True), *_lines(words, _PLAN_WIDTH, 3, 23)]
    if evidence.understood:
        lines += _lines(f"Understood as: {evidence.understood}", _PLAN_WIDTH, 3, 16, MUTED)
    if evidence.unused_words:
        lines += _lines(f"Not used: {', '.join(evidence.unused_words)}", _PLAN_WIDTH, 1, 16, UNSURE)
    return lines


def _answer_lines(result: Result) -> list[_Line]:
    query, title = result.query, _Line("QUESTION", 13, MUTED, True)
    if not query.question.strip():
        return [title, _Line("None was asked", 23, MUTED)]
    note = f"Confidence {result.confidence:.0%}"
    if query.options:
        note += f". Options: {' / '.join(query.options)}"
    return [
        title,
        *_lines(query.question, _VIEW_WIDTH, 3, 23),
        *_lines(
            result.answer,
            _VIEW_WIDTH,
            3,
            30 if len(result.answer) < 34 else 20,
            _tone(result.confidence),
            True,
        ),
        *_lines(note, _VIEW_WIDTH, 1, 16, MUTED),
    ]


def _tone(confidence: float) -> Colour:
    return GOAL if confidence >= 0.5 else UNSURE


def _title(draw: ImageDraw.ImageDraw, left: int, panel_top: int, text: str) -> None:
    draw.text((left, panel_top - 14), text.upper(), MUTED, font(13, bold=True), "lm")


def _meter(draw: ImageDraw.ImageDraw, right: int, panel_top: int, name: str, share: float) -> None:
    y, left = panel_top - 14, right - 90
    draw.text((left - 10, y), f"{name} {share:.0%}", INK, font(14), "rm")
    draw.rectangle((left, y - 3, right - 1, y + 3), RULE)
    if share > 0:
        draw.rectangle((left, y - 3, left + 89 * min(share, 1), y + 3), _tone(share))


def _paste(canvas: PillowImage.Image, image: Image, left: int, top: int) -> None:
    canvas.paste(PillowImage.fromarray(image), (left, top))


def _letterboxed(image: Image, width: int, height: int, background: Colour) -> Image:
    scale = min(width / image.shape[1], height / image.shape[0])
    columns, rows = (max(1, round(scale * side)) for side in image.shape[1::-1])
    fitted = cv2.resize(
        image, (columns, rows), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    )
    left, top = (width - columns) // 2, (height - rows) // 2
    borders = top, height - rows - top, left, width - columns - left
    return cv2.copyMakeBorder(fitted, *borders, cv2.BORDER_CONSTANT, value=background)


def _marked_view(view: ImaginedView) -> Image:
    """Hatched wherever no frame saw the surface."""
    image = _letterboxed(view.image, _VIEW_WIDTH, _VIEW_HEIGHT, PANEL)
    unseen = _letterboxed(~view.seen * np.uint8(255), _VIEW_WIDTH, _VIEW_HEIGHT, (0, 0, 0)) > 127
    return _with_notice(hatched(image, unseen), view.licence)


def _with_notice(image: Image, notice: str) -> Image:
    """Write a notice, if there is one, over the bottom of the image."""
    if not notice:
        return image
    canvas = PillowImage.fromarray(image)
    draw, (width, height) = ImageDraw.Draw(canvas), canvas.size
    draw.rectangle((0, height - 24, width, height), INK)
    draw.text((_GAP, height - 12), notice, PAPER, font(14), "lm")
    return np.array(canvas)


def hatched(image: Image, mask: Mask) -> Image:
    image, (rows, columns) = image.copy(), np.nonzero(mask)
    stripes = np.where(((rows + columns) % 10 < 2)[:, None], MUTED, PAPER)
    image[rows, columns] = 0.55 * image[rows, columns] + 0.45 * stripes
    return image


def _context_frames(canvas: PillowImage.Image, context: list[View], top: int) -> None:
    draw = ImageDraw.Draw(canvas)
    _title(draw, _RIGHT, top, "Context frames")
    draw.text((_RIGHT + _VIEW_WIDTH, top - 14), "hatched above: never seen", MUTED, font(14), "rm")
    pitch = (_VIEW_WIDTH + _GAP) // _MAX_FRAMES
    for index, view in enumerate(context):
        left = _RIGHT + index * pitch
        _paste(canvas, _letterboxed(view.image, pitch - _GAP, _FRAME_HEIGHT, PANEL), left, top)
        draw.rectangle((left, top, left + 20, top + 20), INK)
        draw.text((left + 11, top + 11), str(index + 1), PAPER, font(12, bold=True), "mm")


def _footer(draw: ImageDraw.ImageDraw, result: Result, y: int) -> None:
    keys = [
        ("viewpoint", POSE, POSE, True),
        ("alternative", POSE, PAPER, result.evidence.alternatives),
        ("landmark", LANDMARK, PAPER, result.evidence.landmarks),
        ("context frame", INK, INK, result.evidence.context_stamps_ns),
        ("navigation goal", GOAL, GOAL, result.nav_goal is not None),
    ]
    x = float(_MARGIN)
    for name, edge, fill, _ in (key for key in keys if key[3]):
        draw.rounded_rectangle((x, y - 6, x + 12, y + 6), 0 if edge == LANDMARK else 6, fill, edge, 2)
        draw.text((x + 19, y), name, MUTED, font(14), "lm")
        x += 42 + font(14).getlength(name)
    stages = [stage for stage in result.evidence.stages if stage.name in ("ground", "imagine", "answer")]
    methods = ", ".join(f"{stage.name}: {stage.method}" for stage in stages)
    for line in wrap(methods, font(14), _VIEW_WIDTH):
        draw.text((_RIGHT, y), line, MUTED, font(14), "lm")
