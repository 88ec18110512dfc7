"""The page's HTML. Names and questions reach it only through a template that escapes them."""

import base64
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import jinja2

from camcue_ros.backend.interface import Reply
from camcue_ros.backend.thread import explain
from camcue_ros.errors import CamCueError, ErrorCode
from camcue_ros.geometry.arrays import Image, Pose
from camcue_ros.geometry.poses import to_camera_pose, yaw_of
from camcue_ros.object_map.objects import MapObject
from camcue_ros.report.picture import encode, hatched

_WIDTH, _THUMBNAIL_WIDTH = 720, 240
_SURE = 0.5  # as in the result picture
_TITLES = {
    ErrorCode.NO_FRAMES: "Too little is remembered",
    ErrorCode.NOT_FOUND: "Not found",
    ErrorCode.NOT_UNDERSTOOD: "Not understood",
    ErrorCode.CANNOT_TELL: "I cannot tell",
}
_macros: Any = jinja2.Template(Path(__file__).with_suffix(".html").read_text("utf-8"), autoescape=True).module


def style() -> str:
    return str(_macros.style())


def note(text: str = "", problems: Sequence[str] = ()) -> str:
    return str(_macros.note(text, problems))


def refusal(asked: str, error: Exception) -> str:
    code = error.code if isinstance(error, CamCueError) else ErrorCode.UNKNOWN
    return str(_macros.refusal(asked, _TITLES.get(code, "No answer"), explain(error)))


def reply(asked: str, reply: Reply, frames: Sequence[Image]) -> str:
    evidence, view, goal = reply.evidence, reply.view, reply.nav_goal
    caption = f"The imagined view, trusted {evidence.view_trust:.0%}."
    if view is not None and reply.seen is not None and not reply.seen.all():
        view, caption = hatched(view, ~reply.seen), f"{caption} Hatched: never seen."
    if licence := evidence.details.get("view_licence"):
        caption = f"{caption} {licence}"
    facts = {
        "pose": f"{_place(reply.camera_pose)}, confidence {evidence.pose_confidence:.0%}",
        "or else": "; ".join(f"{_place(o.camera_pose)}, {o.confidence:.0%}" for o in evidence.alternatives),
        "goal": "none: no free floor is known there" if goal is None else _place(to_camera_pose(goal)),
        "understood": evidence.understood,
        "not used": ", ".join(evidence.unused_words),
        "not indexed": evidence.details.get("not_indexed"),
    }
    return str(
        _macros.reply(
            asked,
            reply.answer,
            f"{reply.confidence:.0%}",
            reply.confidence >= _SURE,
            _address(view, _WIDTH),
            caption,
            [_address(frame, _THUMBNAIL_WIDTH) for frame in frames],
            facts,
        )
    )


def entry(item: MapObject, frame: Image | None) -> str:
    facts = {
        "is": f"{item.name}, confidence {item.confidence:.0%}",
        "your names": ", ".join(item.own_names),
        "centre": ", ".join(f"{value:.2f}" for value in item.centre) + " m",
        "size": " x ".join(f"{value:.2f}" for value in item.size) + " m",
    }
    return str(_macros.entry(_address(frame, _WIDTH), facts))


def _place(camera_pose: Pose) -> str:
    x, y, z = camera_pose[:3, 3].round(2) + 0.0  # never -0.00
    return f"({x:.2f}, {y:.2f}, {z:.2f}) m, {round(math.degrees(yaw_of(camera_pose)))}°"


def _address(image: Image | None, width: int) -> str:
    if image is None:
        return ""
    if (scale := width / image.shape[1]) < 1:
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return "data:image/jpeg;base64," + base64.b64encode(encode(image, "JPEG")).decode()
