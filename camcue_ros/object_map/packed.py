"""A map as the arrays that a saved memory holds."""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.memory.keyframe import Attachment
from camcue_ros.object_map.file import from_fields, to_fields
from camcue_ros.object_map.floor_plan import FloorPlan, Wall
from camcue_ros.object_map.map import Level, ObjectMap
from camcue_ros.object_map.objects import MapObject, Sighting

MAP = "object-map/1"
_GRIDS = ("inside", "free", "wall", "height")


def pack_map(object_map: ObjectMap, notes: dict[str, Any]) -> Attachment:
    """`notes` are the maker's, as JSON."""
    objects, arrays = object_map.objects, {}
    offsets = [np.empty((0, 3)) if o.seen_points is None else o.seen_points - o.centre for o in objects]
    embeddings = [np.empty(0) if item.embedding is None else item.embedding for item in objects]
    for name, parts in (("points", offsets), ("embeddings", embeddings)):
        arrays[name] = np.concatenate([np.empty(0), *(part.ravel() for part in parts)]).astype(np.float32)
        arrays[f"{name} ends"] = np.cumsum([part.size for part in parts], dtype=int)
    plans = []
    for index, level in enumerate(object_map.levels):
        plan = level.floor_plan
        assert level.points is not None and level.colours is not None
        arrays |= {f"{name} {index}": getattr(plan, name) for name in _GRIDS}
        arrays[f"points {index}"] = (level.points - [*plan.origin, plan.floor_z]).astype(np.float32)
        arrays[f"colours {index}"] = level.colours
        walls = [[*wall.centre, *wall.normal, wall.length, wall.area] for wall in plan.walls]
        plans.append([plan.origin.tolist(), plan.resolution, plan.floor_z, walls])
    content = {"objects": list(map(to_record, objects)), "searched": sorted(object_map.searched or ())}
    return arrays | {"json": _encoded(content | {"plans": plans, "notes": notes})}


def unpack_map(attachment: Attachment) -> tuple[ObjectMap, dict[str, Any]]:
    content = json.loads(attachment["json"].tobytes())
    offsets, embeddings = (np.split(attachment[n], attachment[f"{n} ends"]) for n in ("points", "embeddings"))
    objects = tuple(
        replace(
            item,
            seen_points=item.centre + points.reshape(-1, 3) if len(points) else None,
            embedding=embedding if len(embedding) else None,
        )
        for item, points, embedding in zip(
            map(from_record, content["objects"]), offsets, embeddings, strict=False
        )
    )
    levels = []
    for index, (origin, resolution, floor_z, rows) in enumerate(content["plans"]):
        walls = tuple(Wall(np.array(row[:2]), np.array(row[2:4]), *row[4:]) for row in rows)
        inside, free, wall, height = (attachment[f"{name} {index}"] for name in _GRIDS)
        plan = FloorPlan(np.array(origin), resolution, floor_z, inside, free, wall, height, walls)
        points = attachment[f"points {index}"] + np.array([*origin, floor_z])
        levels.append(Level(plan, points, attachment[f"colours {index}"]))
    return ObjectMap(objects, tuple(levels), frozenset(content["searched"])), content["notes"]


def to_record(item: MapObject) -> dict[str, Any]:
    sightings = [[*seen.frame, seen.box.tolist(), seen.score] for seen in item.sightings]
    return to_fields(item) | {"level": item.level, "sightings": sightings}


def from_record(record: dict[str, Any]) -> MapObject:
    rows = record["sightings"]
    sightings = tuple(Sighting((camera, stamp), np.array(box), score) for camera, stamp, box, score in rows)
    return replace(from_fields(record), level=record["level"], sightings=sightings)


def _encoded(content: object) -> Array:
    return np.frombuffer(json.dumps(content).encode(), np.uint8)
