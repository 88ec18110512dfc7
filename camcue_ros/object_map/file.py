"""The map as a JSON file that people and other tools can write. docs/formats.md has the format."""

import json
import math
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import AliasChoices, BaseModel, Field, ValidationError, field_validator, model_validator

from camcue_ros.errors import MapError
from camcue_ros.object_map.colours import NAMES, shares_of_rgb
from camcue_ros.object_map.from_boxes import map_of_boxes
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.names import plain_name
from camcue_ros.object_map.objects import FLOOR, WALL, Kind, MapObject, box
from camcue_ros.query import MAX_COORDINATE

VERSION = 1
MAX_BYTES, MAX_OBJECTS, MAX_NAME_LENGTH = 10_000_000, 5000, 100
_LARGEST = {Kind.THING: 30.0, Kind.OPENING: 30.0, Kind.WALL: 1000.0, Kind.AREA: 1000.0}  # metres
_THINNEST = 0.01
_KIND_BY_NAME = {WALL: Kind.WALL, FLOOR: Kind.AREA, "doorway": Kind.OPENING}
_EXAMPLE = '{"name": "sofa", "centre": [1.6, 0.9, 0.4], "size": [1.9, 0.9, 0.8]}'

_Coordinate = Annotated[float, Field(gt=-MAX_COORDINATE, lt=MAX_COORDINATE)]
_Length = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_Share = Annotated[float, Field(ge=0, le=1)]
_Direction = Annotated[float, Field(ge=-1, le=1)]
_Channel = Annotated[float, Field(ge=0, le=255)]
_Name = Annotated[str, Field(max_length=MAX_NAME_LENGTH, pattern=r"[^\W_]")]
_Whole = Annotated[int, Field(ge=0, lt=2**63)]


class _Record(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _plain_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key.strip().lower(): value for key, value in given.items() if value is not None}


class _Entry(_Record):
    name: _Name
    centre: tuple[_Coordinate, _Coordinate, _Coordinate] = Field(
        validation_alias=AliasChoices("centre", "center")
    )
    size: tuple[_Length, _Length, _Length]
    yaw: float = 0.0
    id: Annotated[int, Field(ge=0, lt=2**31)] = 0
    kind: Kind | None = None
    confidence: _Share = 1.0
    front: tuple[_Direction, _Direction] = (0.0, 0.0)
    rgb: tuple[_Channel, _Channel, _Channel] | None = None
    colours: dict[str, _Share] = {}
    other_names: dict[_Name, _Share] = {}
    own_names: list[_Name] = []
    rests_on: int | None = None
    first_seen_ns: _Whole | None = None
    last_seen_ns: _Whole | None = None

    @field_validator("id", "rests_on", mode="before")
    @classmethod
    def _others_ids(cls, given: Any) -> Any:
        """An id such as "chair_3" is another tool's own, so the entry gets one of ours."""
        return 0 if isinstance(given, str) and not given.isdecimal() else given

    @field_validator("kind", mode="before")
    @classmethod
    def _others_kinds(cls, given: Any) -> Any:
        return next((kind for kind in Kind if kind.value == str(given).lower()), None)

    @field_validator("yaw")
    @classmethod
    def _radians(cls, yaw: float) -> float:
        if not abs(yaw) <= 2 * math.pi + 0.01:
            raise ValueError("it is over a full turn, so give it in radians, not degrees")
        return yaw


class _File(_Record):
    version: int = VERSION
    floor_z: _Coordinate | None = None
    objects: list[Any] = Field(min_length=1, max_length=MAX_OBJECTS)


def is_map_file(path: Path) -> bool:
    return path.suffix.lower() == ".json" and not path.is_dir()


def read_map(path: Path) -> ObjectMap:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise MapError(f"It is over {MAX_BYTES // 10**6} MB. Split it, or drop fields of your own.")
        return parse_map(data)
    except OSError as error:
        raise MapError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except MapError as error:
        raise MapError(f"{path} is not a usable map. {error}") from None


def parse_map(data: bytes | str) -> ObjectMap:
    try:
        content = json.loads(data)
    except UnicodeError:
        raise MapError("It is not Unicode text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise MapError(f"It is not JSON: {error}. Correct it there.") from None
    try:
        file = _File.model_validate({"objects": content} if isinstance(content, list) else content)
    except ValidationError as error:
        raise MapError(f'{_cause(error)}. Write it as {{"objects": [{_EXAMPLE}]}}.') from None
    if file.version > VERSION:
        raise MapError(
            f"Its version is {file.version}, and this camcue_ros reads up to {VERSION}. Upgrade it."
        )
    boxes = [_read_entry(number, given) for number, given in enumerate(file.objects, start=1)]
    first_with: dict[int, int] = {}
    for number, item in enumerate(boxes, start=1):
        if item.id and first_with.setdefault(item.id, number) != number:
            raise MapError(f"Objects {first_with[item.id]} and {number} have the id {item.id}. Change one.")
    if not (boxes := [item for item in boxes if plain_name(item.name) != "ceiling"]):
        raise MapError("It holds only a ceiling. Add the room's objects.")
    return map_of_boxes(boxes, file.floor_z)


def to_json(object_map: ObjectMap, objects: list[MapObject] | None = None) -> str:
    """The listed entries, or just `objects`, one to a line."""
    floor_z = min(level.floor_plan.floor_z for level in object_map.levels)
    chosen = object_map.listed() if objects is None else objects
    lines = ",\n".join("  " + json.dumps(to_fields(item), ensure_ascii=False) for item in chosen)
    return f'{{"version": {VERSION}, "floor_z": {floor_z:.3f}, "objects": [\n{lines}\n]}}'


def to_fields(item: MapObject) -> dict[str, Any]:
    shares = {} if item.colours is None else dict(zip(NAMES, item.colours.round(3).tolist(), strict=True))
    return {
        "id": item.id,
        "kind": item.kind.value,
        "name": item.name,
        "confidence": round(item.confidence, 3),
        "centre": item.centre.round(3).tolist(),
        "size": item.size.round(3).tolist(),
        "yaw": round(math.remainder(item.yaw, math.tau), 4),
        "front": (item.front.round(3) + 0.0).tolist(),
        "rgb": item.rgb and list(item.rgb),
        "colours": {name: share for name, share in shares.items() if share},
        "other_names": {name: round(confidence, 3) for name, confidence in item.other_names.items()},
        "own_names": list(item.own_names),
        "rests_on": item.rests_on,
        "first_seen_ns": item.first_seen_ns,
        "last_seen_ns": item.last_seen_ns,
    }


def from_fields(given: Any) -> MapObject:
    """Raises MapError, which says what is wrong but not with which entry."""
    try:
        entry = _Entry.model_validate(given)
    except ValidationError as error:
        raise MapError(f"{_cause(error)}. An entry looks like {_EXAMPLE}.") from None
    kind = entry.kind or _KIND_BY_NAME.get(plain_name(entry.name), Kind.THING)
    if max(entry.size) > _LARGEST[kind]:
        raise MapError(f"size: it is over {_LARGEST[kind]:g} m. Give every length in metres.")
    size, front = np.maximum(entry.size, _THINNEST), np.array(entry.front)
    name = " ".join(entry.name.lower().replace("_", " ").split())
    front /= max(1.0, float(np.linalg.norm(front)))
    shape = box(name, entry.confidence, np.array(entry.centre), size, entry.yaw, front, kind)
    rgb = entry.rgb and _bytes_of(entry.rgb)
    shares = np.array([entry.colours.get(colour, 0.0) for colour in NAMES])
    return MapObject(
        *(shape.name, shape.confidence, shape.centre, shape.size, shape.yaw, shape.front, kind, entry.id),
        other_names=entry.other_names,
        own_names=tuple(entry.own_names),
        rgb=rgb,
        colours=shares if shares.any() else None if rgb is None else shares_of_rgb(rgb),
        rests_on=entry.rests_on or None,
        first_seen_ns=entry.first_seen_ns,
        last_seen_ns=entry.last_seen_ns,
    )


def _read_entry(number: int, given: Any) -> MapObject:
    try:
        return from_fields(given)
    except MapError as error:
        name = given.get("name") if isinstance(given, dict) else None
        label = f" ({name[:40]!r})" if isinstance(name, str) else ""
        raise MapError(f"Object {number}{label}, {error}") from None


def _bytes_of(rgb: tuple[float, float, float]) -> tuple[int, int, int]:
    """Fractions, as graphics tools write colours, run from 0 to 1."""
    scale = 255 if max(rgb) <= 1 and any(value % 1 for value in rgb) else 1
    red, green, blue = (round(scale * value) for value in rgb)
    return red, green, blue


def _cause(error: ValidationError) -> str:
    first = error.errors()[0]
    field = first["loc"][0] if first["loc"] else "the whole"
    reasons = {
        "model_type": "it is not a JSON object",
        "string_pattern_mismatch": "it holds no letter or digit",
        "missing": "it is missing" if len(first["loc"]) == 1 else "it has too few numbers",
    }
    return f"{field}: {reasons.get(first['type'], first['msg'].removeprefix('Value error, '))}"
