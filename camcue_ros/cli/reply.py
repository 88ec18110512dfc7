"""A query's reply, as JSON and for people."""

import json
import math
from dataclasses import asdict
from typing import Any

from camcue_ros.backend.interface import Reply
from camcue_ros.errors import CamCueError, ErrorCode
from camcue_ros.geometry.poses import pose_from_values, pose_to_values, yaw_of
from camcue_ros.query import Evidence

Fields = dict[str, Any]


def refusal(identity: str | int, error: Exception) -> Fields:
    if isinstance(error, CamCueError):
        return _blank(identity) | {"error_code": int(error.code), "error_msg": str(error)}
    return _blank(identity) | {"error_code": int(ErrorCode.UNKNOWN), "error_msg": repr(error)}


def success(identity: str | int, result: Reply) -> Fields:
    return _blank(identity) | {
        "answer": result.answer,
        "confidence": float(result.confidence),
        "seconds": result.seconds,
        "camera_pose": pose_to_values(result.camera_pose),
        "nav_goal": None if result.nav_goal is None else pose_to_values(result.nav_goal),
        "evidence": _evidence(result.evidence),
    }


def to_json(reply: Fields) -> str:
    return json.dumps(reply, default=lambda number: number.item())  # NumPy's scalars


def describe(reply: Fields) -> str:
    """A successful reply, for people."""
    evidence, (x, y, z) = reply["evidence"], reply["camera_pose"][:3]
    heading = math.degrees(yaw_of(pose_from_values(reply["camera_pose"])))
    place = f"x {x:.2f}, y {y:.2f}, z {z:.2f} m, heading {heading:.0f} degrees"
    rows = {
        "answer": reply["answer"] and f"{reply['answer']}  (confidence {reply['confidence']:.2f})",
        "pose": f"{place}  (confidence {evidence['pose_confidence']:.2f})",
        "understood": evidence["understood"],
        "not used": ", ".join(evidence["unused_words"]),
        "view trust": evidence["context_stamps_ns"] and f"{evidence['view_trust']:.2f}",
        "licence": evidence["details"].get("view_licence"),
        "view": reply["image"],
        "picture": reply["picture"],
    }
    return "\n".join(f"{name:<11} {value}" for name, value in rows.items() if value)


def _blank(identity: str | int) -> Fields:
    """Every reply has every field."""
    fields = {
        "id": identity,
        "error_code": 0,
        "error_msg": "",
        "answer": "",
        "confidence": 0.0,
        "seconds": 0.0,
    }
    return fields | dict.fromkeys(("camera_pose", "nav_goal", "image", "picture", "evidence"))


def _evidence(evidence: Evidence) -> dict[str, Any]:
    alternatives = [
        {"camera_pose": pose_to_values(other.camera_pose), "confidence": other.confidence}
        for other in evidence.alternatives
    ]
    return asdict(evidence) | {"alternatives": alternatives}
