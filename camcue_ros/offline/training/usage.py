"""Summary statistics of how people use each relation: quartiles, medians and shares, and nothing finer."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.poses import wrap_angle
from camcue_ros.grounding.habits import Habit, use_of
from camcue_ros.grounding.place import SHAPES
from camcue_ros.language.schema import Constraint, Description, Relation, ViewpointParser
from camcue_ros.object_map.file import parse_map
from camcue_ros.object_map.floor_plan import main_direction
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.names import FIT
from camcue_ros.object_map.objects import Kind, MapObject
from camcue_ros.offline.training.sqa3d import read_train_rows

SHIPPED = Path(__file__).with_name("usage.json")
_LEAST_CASES = 20
_QUARTILE = 0.72  # of `sightlines.bell`, in widths
_MEDIAN_MISS = 0.44  # of a heading's fit, in widths
_SURE_FRONT = 0.7
_ALONG_WALLS = np.radians(15)
_MEASURED = (
    *(Relation.NEAR, Relation.TOUCHING, Relation.AT, Relation.ENTERING, Relation.IN_FRONT_OF),
    *(Relation.BETWEEN, Relation.FACING, Relation.BEARING),
)


@dataclass(frozen=True, eq=False)
class Case:
    """Words, and the pose that they were said of."""

    description: Description
    object_map: ObjectMap
    place: Array
    yaw: float
    half_fov: float = 0.55  # radians


def read_cases(folder: Path, parser: ViewpointParser) -> Iterator[Case]:
    by_room = defaultdict(list)
    for row in read_train_rows(folder, "cases"):
        by_room[row["scene"]].append(row)
    for room in read_train_rows(folder, "rooms"):
        object_map = parse_map(json.dumps({"floor_z": room["floor_z"], "objects": room["objects"]}))
        for row in by_room[room["scene"]]:
            description = parser.parse(row["viewpoint"])
            yield Case(description, object_map, np.array(row["position"]), np.radians(row["heading_deg"]))


def summarise(cases: Iterable[Case]) -> dict[str, Any]:
    """Over the things that are the only one of their kind, so that there is no doubt which is meant."""
    measures, off_walls = defaultdict(list), []
    for case in cases:
        off_walls.append(
            abs(wrap_angle(4 * (case.yaw - main_direction(case.object_map.floor_plan.walls)))) / 4
        )
        for constraint in filter(_is_plain, case.description.constraints):
            found = [
                item
                for item in case.object_map.find(constraint.thing.noun)
                if item.confidence >= FIT.specific
            ]
            if len(found) == 1 and found[0].kind is Kind.THING:
                measures[use_of(constraint, case.description)].append(_measure(constraint, found[0], case))
    return {
        "along_walls": round(float(np.mean(np.array(off_walls) < _ALONG_WALLS)), 2),
        "median_off_walls": round(float(np.degrees(np.median(off_walls))), 1),
        "uses": {
            use: _summary(np.array(rows))
            for use, rows in sorted(measures.items())
            if len(rows) >= _LEAST_CASES
        },
    }


def habit_of(summary: dict[str, Any]) -> Habit:
    """The likelihood that has these statistics."""
    low, median, high = np.log(np.array(summary["gap_quartiles"]) + SHAPES.gap_offset)
    ahead, beside, behind = (summary[name] for name in ("ahead", "beside", "behind"))
    anyhow = min(ahead, beside / 2, behind)  # in each quadrant
    return Habit(
        gap=summary["gap_quartiles"][1],
        nearer=float(median - low) / _QUARTILE,
        farther=float(high - median) / _QUARTILE,
        decay=1.0,  # the quartiles are of the logarithm
        sided=max(0.0, (4 * summary["at_front"] - 1) / 3),
        ahead=ahead - anyhow,
        beside=beside - 2 * anyhow,
        behind=behind - anyhow,
        to_nearest=width_of(summary["miss_nearest"]),
        to_centre=width_of(summary["miss_centre"]),
    )


def width_of(median_miss: float) -> float:
    """Of the heading's fit whose median miss is so many degrees, in radians."""
    return float(np.radians(median_miss)) / _MEDIAN_MISS


def _is_plain(constraint: Constraint) -> bool:
    is_qualified = constraint.thing.part or constraint.metres or constraint.distant or constraint.count == 0
    return constraint.relation in _MEASURED and not is_qualified


def _measure(constraint: Constraint, item: MapObject, case: Case) -> tuple[float, float, float, float]:
    """The gap; the angles from the named direction to its nearest point and centre; whether in front."""
    named = case.yaw + np.radians(constraint.degrees or 0.0)
    gap, to_centre = float(item.distance(case.place)), item.centre[:2] - case.place
    to_nearest = item.nearest(case.place) - case.place if gap else to_centre
    nearest, centre = (
        float(wrap_angle(np.arctan2(way[1], way[0]) - named)) for way in (to_nearest, to_centre)
    )
    sureness = np.linalg.norm(item.front)
    is_at_front = -to_nearest @ item.front > np.sqrt(0.5) * sureness * np.linalg.norm(to_nearest)
    return gap, nearest, centre, float(is_at_front) if sureness > _SURE_FRONT else np.nan


def _summary(rows: Array) -> dict[str, Any]:
    gaps, nearest, centre, at_front = rows.T
    quadrants = np.round(nearest / (np.pi / 2))
    misses = np.degrees(np.abs(wrap_angle(np.stack([nearest, centre]) - quadrants * np.pi / 2)))
    shares = {
        name: np.mean(np.abs(quadrants) == turns) for turns, name in enumerate(("ahead", "beside", "behind"))
    }
    return {
        "cases": len(rows),
        "gap_quartiles": np.percentile(gaps, [25, 50, 75]).round(2).tolist(),
        **{name: round(float(share), 2) for name, share in shares.items()},
        "miss_nearest": round(float(np.median(misses[0])), 1),
        "miss_centre": round(float(np.median(misses[1])), 1),
        "at_front": round(float(np.nanmean([*at_front, 0.25])), 2),
    }
