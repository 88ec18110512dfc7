"""Results and failures as the fields that the service's response and the action's result share."""

import math
from typing import Any

from diagnostic_msgs.msg import KeyValue
from geometry_msgs.msg import Vector3
from scipy.spatial.transform import Rotation
from std_msgs.msg import Header

import camcue_ros.msg as msg
from camcue_ros.errors import CamCueError, ErrorCode
from camcue_ros.geometry.poses import make_pose, to_camera_pose, to_target_pose
from camcue_ros.query import Alternative, Evidence, LandmarkUsed, Result, StageRecord
from camcue_ros.ros.messages import from_pose, from_time, to_goal, to_pose, to_pose_stamped, to_time

STILL_INDEXING = "The node is still indexing its keyframes"  # clients tell this BUSY from the others by it


def explain(error: Exception) -> tuple[ErrorCode, str]:
    """The one place where a failure becomes an `error_code` and an `error_msg`."""
    if isinstance(error, CamCueError):
        return error.code, str(error)
    return ErrorCode.UNKNOWN, f"Unexpected {type(error).__name__}: {error}. The node's log has the traceback."


def result_fields(header: Header, result: Result) -> dict[str, Any]:
    fields = {
        "answer": result.answer,
        "confidence": float(result.confidence),
        "target_pose": to_pose_stamped(header, to_target_pose(result.camera_pose)),
        "evidence": to_evidence(result.evidence),
    }
    if result.nav_goal is not None:
        fields["nav_goal"] = to_goal(header, result.nav_goal)
    return fields


def to_evidence(evidence: Evidence) -> Any:
    return msg.Evidence(
        pose_confidence=float(evidence.pose_confidence),
        alternatives=[
            msg.Alternative(
                target_pose=to_pose(to_target_pose(a.camera_pose)), confidence=float(a.confidence)
            )
            for a in evidence.alternatives
        ],
        view_trust=float(evidence.view_trust),
        understood=evidence.understood,
        unused_words=list(evidence.unused_words),
        landmarks=[to_landmark(landmark) for landmark in evidence.landmarks],
        context_stamps=[to_time(stamp_ns) for stamp_ns in evidence.context_stamps_ns],
        stages=[msg.Stage(name=s.name, method=s.method, seconds=float(s.seconds)) for s in evidence.stages],
        details=[KeyValue(key=key, value=value) for key, value in evidence.details.items()],
    )


def from_evidence(message: Any) -> Evidence:
    return Evidence(
        pose_confidence=message.pose_confidence,
        alternatives=tuple(
            Alternative(to_camera_pose(from_pose(a.target_pose)), a.confidence) for a in message.alternatives
        ),
        view_trust=message.view_trust,
        understood=message.understood,
        unused_words=tuple(message.unused_words),
        landmarks=tuple(map(from_landmark, message.landmarks)),
        context_stamps_ns=tuple(map(from_time, message.context_stamps)),
        stages=tuple(StageRecord(s.name, s.method, s.seconds) for s in message.stages),
        details={detail.key: detail.value for detail in message.details},
    )


def to_landmark(landmark: LandmarkUsed) -> Any:
    pose = make_pose(Rotation.from_rotvec([0, 0, landmark.yaw]).as_matrix(), landmark.centre)
    x, y, z = map(float, landmark.size)
    size = Vector3(x=x, y=y, z=z)
    return msg.Landmark(
        name=landmark.name, confidence=float(landmark.confidence), pose=to_pose(pose), size=size
    )


def from_landmark(message: Any) -> LandmarkUsed:
    pose = from_pose(message.pose)
    centre, size = message.pose.position, message.size
    yaw = math.atan2(pose[1, 0], pose[0, 0])
    return LandmarkUsed(
        message.name, message.confidence, (centre.x, centre.y, centre.z), (size.x, size.y, size.z), yaw
    )
