"""Queries from JSON Lines."""

import difflib
import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from camcue_ros.errors import InvalidQueryError
from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.poses import pose_from_values
from camcue_ros.query import Query

MAX_BYTES = 16 * 2**20
MAX_LINES = 100_000
MAX_LINE_LENGTH = 100_000  # characters; several times the longest query
_FIELDS = ("id", "viewpoint", "camera_pose", "question", "options")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    id: str | int
    query: Query | InvalidQueryError  # the error stands for a line that cannot be asked


def read_batch(path: Path) -> list[Request]:
    lines = _lines(path)
    if not any(line.strip() for line in lines):
        _log.warning("%s holds no queries.", path)
    return [_request(line, number) for number, line in enumerate(lines, start=1) if line.strip()]


def _lines(path: Path) -> list[str]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)  # a pipe has no size to ask for
    except OSError as error:
        raise InvalidQueryError(f"Cannot read {path}: {error.strerror}. Check the --batch path.") from None
    if len(content) > MAX_BYTES:
        raise InvalidQueryError(f"{path} is over {MAX_BYTES // 2**20} MiB, which is the limit. Split it up.")
    lines = content.splitlines()
    if len(lines) > MAX_LINES:
        raise InvalidQueryError(f"{path} has over {MAX_LINES:,} lines, which is the limit. Split it up.")
    try:
        return [line.decode("utf-8-sig") for line in lines]
    except UnicodeError:
        raise InvalidQueryError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _request(line: str, number: int) -> Request:
    identity: str | int = number
    try:
        fields = _fields(line)
        if type(fields.get("id", number)) not in (str, int):
            raise InvalidQueryError("The id is neither text nor a whole number. Put it in quotes.")
        identity = fields.get("id", number)
        return Request(identity, query_from(fields))
    except InvalidQueryError as error:
        return Request(identity, InvalidQueryError(f"Line {number}: {error}"))


def _fields(line: str) -> dict[str, Any]:
    remedy = 'Write one object a line, such as {"id": "a", "viewpoint": "at the desk"}.'
    if len(line) > MAX_LINE_LENGTH:
        raise InvalidQueryError(f"It has over {MAX_LINE_LENGTH:,} characters, which is the limit. {remedy}")
    try:
        fields = json.loads(line.strip())
    except (ValueError, RecursionError) as error:
        raise InvalidQueryError(f"It is not JSON ({getattr(error, 'msg', error)}). {remedy}") from None
    if not isinstance(fields, dict):
        raise InvalidQueryError(f"It is not a JSON object. {remedy}")
    return {name: value for name, value in fields.items() if value is not None}


def query_from(fields: dict[str, Any]) -> Query:
    """Other fields are the caller's own and are ignored, unless they look like a slip for one of ours."""
    for name in fields.keys() - _FIELDS:
        for meant in difflib.get_close_matches(name.lower(), _FIELDS, n=1, cutoff=0.8):
            raise InvalidQueryError(f"There is no field {name!r}. Did you mean {meant!r}?")
    options = fields.get("options", [])
    if not isinstance(options, list):
        raise InvalidQueryError('The options are not a list. Write them as ["Yes", "No"].')
    return Query(
        _text(fields.get("viewpoint", ""), "The viewpoint"),
        _text(fields.get("question", ""), "The question"),
        tuple(_text(option, "An option") for option in options),
        _pose(fields["camera_pose"]) if "camera_pose" in fields else None,
    )


def _text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise InvalidQueryError(f"{what} is not text. Put it in quotes.")
    try:
        value.encode()
    except UnicodeError:
        raise InvalidQueryError(f"{what} is not valid Unicode. Give it as UTF-8.") from None
    return value


def _pose(values: Any) -> Pose:
    try:
        return pose_from_values(values)
    except (ValueError, TypeError, OverflowError):
        raise InvalidQueryError(
            "camera_pose is not a pose. Give [x, y, z, qx, qy, qz, qw]: finite, with a non-zero quaternion."
        ) from None
