from dataclasses import replace

import numpy as np
import pytest
from support.true_scene import TrueBoxes, furnished, scene_of

from camcue_ros.grounding.reference import Resolver
from camcue_ros.language.schema import Anchor, Link, Part, Thing
from camcue_ros.perception.objects import proposals
from camcue_ros.sim.room import furnish

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("noun", ["sofa", "armchair", "coffee table", "television", "bookshelf", "door"])
def test_sightings_merge_into_one_instance_of_the_right_extent(noun):
    room, scene = furnished()
    (item,) = room.named(noun)
    (found,) = [landmark for landmark in scene.object_map.find(noun) if landmark.confidence > 0.6]
    assert found.centre[:2] == pytest.approx(item.centre[:2], abs=0.2)
    assert found.size[0] == pytest.approx(item.size[:2].max(), abs=0.35)


@pytest.mark.parametrize("noun", ["sofa", "armchair", "television", "bookshelf", "door"])
def test_fronts_point_the_way_things_face(noun):
    room, scene = furnished()
    assert scene.object_map.find(noun)[0].front @ room.named(noun)[0].front > 0.5


def test_an_anchor_picks_among_like_things():
    room, scene = furnished()
    (sofa,) = room.named("sofa")
    plants = sorted(room.named("potted plant"), key=lambda plant: sofa.gap(plant.centre[:2]))
    assert len(plants) > 1
    for link, expected in ((Link.NEAR, plants[0]), (Link.FAR, plants[-1])):
        found = Resolver(scene.object_map).resolve(
            Thing("potted plant", anchors=(Anchor(Thing("sofa"), link),))
        )[0]
        assert found.landmark.centre == pytest.approx(expected.centre, abs=0.3)


@pytest.mark.parametrize("link, pick", [(Link.NEAR, min), (Link.FAR, max)])
def test_an_anchor_picks_an_end(link, pick):
    room, scene = furnished()
    sofa, lamp = room.named("sofa")[0], room.named("floor lamp")[0]
    ends = [sofa.centre[:2] + side * sofa.pose[:2, 1] * sofa.size[1] / 2 for side in (-1, 1)]
    found = Resolver(scene.object_map).resolve(
        Thing("sofa", part=Part.END, part_anchor=Anchor(Thing("floor lamp"), link))
    )[0]
    assert found.landmark.centre[:2] == pytest.approx(pick(ends, key=lamp.gap), abs=0.35)


def test_a_colour_picks_among_like_things():
    room, scene = furnished()
    for cushion in room.named("cushion"):
        found = Resolver(scene.object_map).resolve(Thing("cushion", (cushion.colour,)))[0]
        assert found.landmark.centre == pytest.approx(cushion.centre, abs=0.3)


def test_a_thing_that_was_moved_is_found_where_it_is_now():
    room, _ = furnished()
    (armchair,) = room.named("armchair")
    places = room.grid()[room.drivable()]
    place = places[np.argmax(np.minimum(room.clearance(places), 0.8) * (armchair.gap(places) > 1.5))]
    scene = scene_of(room, room.moved(armchair, place, 0.0))

    (found,) = [landmark for landmark in scene.object_map.find("armchair") if landmark.confidence > 0.5]
    assert found.centre[:2] == pytest.approx(place, abs=0.3)
    plan = scene.object_map.floor_plan
    assert plan.height[plan.cells(armchair.centre[:2])] == 0
    assert plan.height[found.distance(plan.centres()) == 0].max() > 0.3


def test_what_ends_well_above_the_floor_is_a_window_though_the_detector_leans_to_a_door(monkeypatch):
    room, _ = furnished()
    logits = TrueBoxes.logits

    def leaning_to_doors(self, keyframe, vocabulary, rows=slice(None)):
        scores, names = logits(self, keyframe, vocabulary, rows), vocabulary.names.tolist()
        scores[scores[:, names.index("window")] > 0, names.index("door")] = 1.1
        return scores

    monkeypatch.setattr(TrueBoxes, "logits", leaning_to_doors)
    names = [item.name for item in scene_of(room).object_map.things()]
    assert (names.count("window"), names.count("door")) == (
        len(room.named("window")),
        len(room.named("door")),
    )


def test_a_thing_never_seen_has_no_instances():
    _, scene = furnished()
    assert scene.object_map.find("canoe") == []
    assert scene.object_map.presence("canoe") == 0


@pytest.mark.parametrize("noun", ["sofa", "armchair", "coffee table", "dining table", "door"])
def test_furniture_and_doors_reach_the_floor(noun):
    room, scene = furnished()
    assert scene.object_map.find(noun)[0].bottom == pytest.approx(room.floor_z, abs=0.03)


def test_an_appliance_seen_only_from_the_front_has_its_depth_behind_that():
    room = furnish(2, first="kitchen")
    scene = scene_of(room)
    for noun in ("refrigerator", "stove"):
        (item,), found = room.named(noun), scene.object_map.find(noun)[0]
        assert found.size[:2].min() > 0.5
        assert found.centre[:2] == pytest.approx(item.centre[:2], abs=0.12)


@pytest.mark.parametrize("noun", ["rug", "coffee table"])
def test_a_level_thing_that_no_box_holds_whole_is_traced_to_its_ends(noun, monkeypatch):
    room, _ = furnished()
    found = TrueBoxes.found

    def cut_boxes_only(self, keyframe):
        """Of that thing, only boxes that the image's edge cuts are kept."""
        boxes, names = found(self, keyframe)
        is_cut = (boxes[:, :2] < 0.01).any(1) | (boxes[:, 2:] > 0.99).any(1)
        rows = [row for row, name in enumerate(names) if name != noun or is_cut[row]]
        return boxes[rows], [names[row] for row in rows]

    monkeypatch.setattr(TrueBoxes, "found", cut_boxes_only)
    (item,), best = room.named(noun), scene_of(room).object_map.find(noun)[0]
    assert best.size[:2] == pytest.approx(sorted(item.size[:2], reverse=True), abs=0.2)


def test_the_floor_that_a_loose_box_adds_to_a_rug_is_left_out_of_it(monkeypatch):
    room, _ = furnished()
    (item,), traced = room.named("rug"), proposals.traced

    def with_floor_around(instances, names, table):
        offsets, index = table.patches.centres - item.centre, names.index("rug")
        near = np.flatnonzero((np.abs(offsets[:, 2]) < 0.05) & (np.linalg.norm(offsets, axis=1) < 1.7))
        instances[index] = replace(instances[index], patches=near, agreement=np.ones(len(near)))
        return traced(instances, names, table)

    monkeypatch.setattr(proposals, "traced", with_floor_around)
    best = scene_of(room).object_map.find("rug")[0]
    assert best.size[:2] == pytest.approx(sorted(item.size[:2], reverse=True), abs=0.2)


@pytest.mark.parametrize("yaw", [np.pi / 2, -np.pi / 2])
def test_a_row_of_chairs_comes_apart(yaw):
    room = furnish(0)
    chair, (x, y) = room.named("chair")[0], room.areas[0].centre
    places = x + (chair.size[0] + 0.1) * np.arange(-2, 3)
    row = [chair.at(place, y, yaw, room.floor_z) for place in places]
    scene = scene_of(replace(room, items=(*room.named("door"), *room.named("window"), *row)))
    found = [item.centre[0] for item in scene.object_map.things() if item.name == "chair"]
    assert sorted(found) == pytest.approx(places, abs=0.15)
