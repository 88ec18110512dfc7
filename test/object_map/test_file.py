"""Map files as people and other tools write them."""

import json

import numpy as np
import pytest

from camcue_ros.errors import MapError
from camcue_ros.object_map.colours import NAMES
from camcue_ros.object_map.file import MAX_BYTES, MAX_OBJECTS, parse_map, read_map, to_json
from camcue_ros.object_map.objects import Kind

SOFA = {"name": "sofa", "centre": [1.0, 0.5, 0.4], "size": [1.9, 0.9, 0.8], "rgb": [170, 30, 35]}
TABLE = {"name": "café table", "centre": [4.0, 3.0, 0.35], "size": [0.8, 1.2, 0.7]}
CUP = {"name": "cup", "centre": [4.1, 3.1, 0.75], "size": [0.1, 0.1, 0.1]}
CLEAN = {"floor_z": 0.0, "objects": [SOFA, TABLE, CUP]}


def parsed(*objects, **fields):
    return parse_map(json.dumps({"objects": objects, **fields}))


def slab(name, low, high):
    return {"name": name, "centre": np.mean([low, high], 0).tolist(), "size": np.subtract(high, low).tolist()}


def test_three_fields_are_enough():
    found = parsed(SOFA, TABLE, CUP)
    (sofa,), (table,), (cup,) = (found.find(noun) for noun in ("couch", "table", "mug"))
    assert (sofa.confidence, NAMES[sofa.colours.argmax()], cup.rests_on) == (1, "red", table.id)
    assert table.size.tolist() == [1.2, 0.8, 0.7] and abs(table.axes[0, 1]) == pytest.approx(1)
    assert len({item.id for item in found.objects}) == len(found.objects) == 7  # with four walls
    assert found.floor_plan.floor_z == 0 and sofa.front @ (0, 1) > 0.5


def test_without_walls_the_room_is_the_extent_of_the_boxes():
    plan = parsed(SOFA, TABLE).floor_plan
    places = np.array([[2.5, 2.0], [1.0, 0.5], [4.8, 2.0]])
    assert plan.inside[plan.cells(places)].tolist() == [True, True, False]
    assert plan.free[plan.cells(places)].tolist() == [True, False, False]


def test_walls_and_a_floor_give_the_structure_and_a_ceiling_is_ignored():
    floor, ceiling = slab("Floor", (0, 0, 1.9), (6, 4, 2)), slab("ceiling", (0, 0, 3), (6, 4, 3.1))
    found = parsed(floor, ceiling, slab("wall", (6, 0, 2), (6.1, 4, 4.4)))
    (wall,) = found.floor_plan.walls
    assert [*wall.centre, *wall.normal] == pytest.approx([6, 2, -1, 0])
    assert found.floor_plan.floor_z == 2 and [item.kind for item in found.objects] == [Kind.AREA, Kind.WALL]
    assert found.floor_plan.free.sum() == pytest.approx(2400, rel=0.05)


def test_storeys_and_far_places_are_levels():
    floors = [slab("floor", (x, 0, z - 0.1), (x + 6, 4, z)) for x, z in ((0, 0), (0, 3), (90, 0))]
    found = parsed(*floors, SOFA, TABLE | {"centre": [4, 3, 3.35]}, CUP | {"centre": [92, 1, 0.05]})
    levels = [found.levels[found.find(noun)[0].level].floor_plan for noun in ("sofa", "table", "cup")]
    assert [(plan.floor_z, plan.origin[0] > 80) for plan in levels] == [(0, False), (3, False), (0, True)]


@pytest.mark.parametrize("seed", range(5))
def test_what_is_written_reads_back_the_same(seed):
    rng = np.random.default_rng(seed)
    boxes = [
        {
            "name": f'thing "{n}"',
            "centre": rng.uniform(0, 5, 3).tolist(),
            "size": rng.uniform(0.1, 2, 3).tolist(),
        }
        | {
            "yaw": rng.uniform(-3, 3),
            "front": [0.6, -0.8],
            "own_names": [f"<My {n}>"],
            "last_seen_ns": 2**62 + n,
        }
        for n in range(6)
    ]
    written = to_json(parsed(*boxes))
    assert to_json(parse_map(written)) == written
    assert json.loads(written)["version"] == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_editors_encodings_and_line_ends(encoding, tmp_path):
    path = tmp_path / "map.json"
    path.write_bytes(
        json.dumps(CLEAN, indent="\t", ensure_ascii=False).replace("\n", "\r\n").encode(encoding)
    )
    assert to_json(read_map(path)) == to_json(parse_map(json.dumps(CLEAN)))


@pytest.mark.parametrize(
    "sofa",
    [
        SOFA | {"name": " SOFA "},
        SOFA | {"mesh": "sofa.ply", "yaw": None, "id": "sofa_a", "kind": "furniture"},
        {"Name": "Sofa", "Center": ["1.0", "0.5", "0.4"], "SIZE": SOFA["size"], "rgb": SOFA["rgb"]},
        SOFA | {"rgb": [170 / 255, 30 / 255, 35 / 255]},
    ],
)
def test_other_tools_habits(sofa):
    assert to_json(parsed(sofa, TABLE, source="scan")) == to_json(parse_map(json.dumps([SOFA, TABLE])))


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"centre": None}, r"Object 2 \('sofa'\), centre: it is missing"),
        ({"centre": [1, 2]}, "Object 2.*centre: it has too few numbers"),
        ({"centre": [1, 2, float("nan")]}, "Object 2.*centre"),
        ({"size": [1, -1, 1]}, "Object 2.*size.*greater than or equal to 0"),
        ({"size": [190, 90, 80]}, "Object 2.*in metres"),
        ({"yaw": 90}, "Object 2.*radians"),
        ({"confidence": 95}, "Object 2.*confidence"),
        ({"name": "?!"}, "Object 2.*no letter or digit"),
        ({"name": 7}, "Object 2, name"),
        ({"id": 1}, "Objects 1 and 2 have the id 1"),
    ],
)
def test_a_wrong_entry_is_named_with_its_cause(wrong, cause):
    with pytest.raises(MapError, match=cause):
        parsed(TABLE | {"id": 1}, SOFA | wrong)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"objects": [\n{"name": "sofa",}]}', "not JSON.*line 2"),
        ('{"objects": "café"}'.encode("cp1252"), "UTF-8"),
        (b'{"things": []}', "objects: it is missing"),
        (b'{"objects": []}', "at least 1"),
        (json.dumps(CLEAN | {"version": 2}).encode(), "Upgrade"),
        (json.dumps([SOFA] * (MAX_OBJECTS + 1)).encode(), "at most 5000"),
        (b" " * (MAX_BYTES + 1), "over 10 MB"),
    ],
    ids=range(7),
)
def test_a_wrong_file_is_named_with_its_cause(content, cause, tmp_path):
    (path := tmp_path / "map.json").write_bytes(content)
    with pytest.raises(MapError, match=f"map.json.*{cause}"):
        read_map(path)
