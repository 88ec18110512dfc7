import json
from dataclasses import replace

import pytest

from camcue_ros.object_map.file import parse_map
from camcue_ros.object_map.support import with_supports

TABLE, RUG, SOFA = ("table", 0, 0.75), ("rug", 0, 0.02), ("sofa", 0, 0.8)


def entry(name, bottom, top, side):
    return {"name": name, "centre": [0, 0, (bottom + top) / 2], "size": [side, side, top - bottom]}


@pytest.mark.parametrize(
    ("thing", "bearer", "rests"),
    [
        (("backpack", 0.45, 0.9), SOFA, True),
        (("picture", 0.75, 0.95), TABLE, True),
        (("chair", 0.75, 1.6), TABLE, True),
        (("floor lamp", 0.02, 1.7), RUG, True),
        (("chair", 0.4, 0.9), TABLE, False),
        (("window", 0.85, 2.0), TABLE, False),
        (("banner", 0.8, 2.4), SOFA, False),
        (("door", 0.02, 2.0), RUG, False),
    ],
)
def test_only_what_could_be_put_there_rests_on_furniture(thing, bearer, rests):
    upper, lower = parse_map(json.dumps({"objects": [entry(*thing, 0.4), entry(*bearer, 1.5)]})).objects[:2]
    assert upper.rests_on == (lower.id if rests else None)


@pytest.mark.parametrize(("x", "rests"), [(-0.5, True), (0.7, False)])
def test_a_box_that_is_too_large_bears_only_what_stands_on_its_seen_surface(x, rests):
    boxes = [entry("plant", 0.5, 0.9, 0.3) | {"centre": [x, 0, 0.7]}, entry("bed", 0, 0.5, 2.0)]
    plant, bed = parse_map(json.dumps({"objects": boxes})).objects[:2]
    seen = replace(bed, seen_points=bed.points[bed.points[:, 0] < 0])
    assert with_supports([replace(plant, rests_on=None), seen])[0].rests_on == (bed.id if rests else None)
