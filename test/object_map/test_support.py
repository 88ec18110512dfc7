import json

import pytest

from camcue_ros.object_map.file import parse_map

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
