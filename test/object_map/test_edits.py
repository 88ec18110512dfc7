"""Edits to a map file, through the backend that the commands, the page and the agents' tools use."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from camcue_ros.backend.local import open_pipeline
from camcue_ros.config import Settings, override
from camcue_ros.errors import InvalidQueryError, RecordingError
from camcue_ros.object_map import history
from camcue_ros.object_map.file import to_fields

CROWDED = [
    {"name": "floor", "centre": [3, 3, -0.02], "size": [6, 6, 0.04]},
    {"name": "desk", "centre": [1, 1, 0.37], "size": [1.1, 0.7, 0.74]},
    {"name": "chair", "centre": [1, 1.1, 0.43], "size": [0.7, 0.7, 0.86]},
    {"name": "chair", "centre": [1.15, 1.1, 0.43], "size": [0.7, 0.7, 0.86]},
    {"name": "book", "centre": [4, 4, 0.02], "size": [0.2, 0.15, 0.04]},
    {"name": "book", "centre": [4, 4, 0.02], "size": [0.2, 0.15, 0.04]},
    {"name": "bed", "centre": [4, 1.5, 0.25], "size": [2, 1, 0.5], "own_names": ["my nest"]},
]


@pytest.fixture
def reopen(tmp_path):
    settings = override(Settings(), {"node.memory_folder": str(tmp_path / "kept")})

    def objects(boxes=CROWDED):
        (tmp_path / "home.json").write_text(json.dumps({"floor_z": 0, "objects": boxes}))
        return open_pipeline(tmp_path / "home.json", settings).objects

    return objects


def entries(objects):
    """What a thing rests on follows from the others, so it is left out."""
    return {item.id: to_fields(item) | {"rests_on": None} for item in objects.find()}


def test_an_edit_touches_one_object_and_undo_takes_it_back(reopen):
    objects = reopen()
    before = entries(objects)
    for item in objects.find():
        for edit in (
            lambda item: objects.name(item.id, "the favourite"),
            lambda item: objects.rename(item.id, "chair"),
            lambda item: objects.remove(item.id),
            lambda item: objects.add(item.name, item.centre, item.size, item.yaw),
            lambda item: objects.add("blanket", item.centre, item.size, item.yaw),
        ):
            edited, after = edit(item).id, entries(objects)
            assert {n for n in before | after if before.get(n) != after.get(n)} <= {edited}
            assert objects.undo().id == edited and entries(objects) == before
    with pytest.raises(InvalidQueryError, match="no edit to undo"):
        objects.undo()


def test_names_that_differ_at_all_are_different_names(reopen):
    objects, names = reopen(), ["station 1", "station 2", "station", "stations", "my dock", "our dock"]
    for number, name in enumerate(names):
        objects.name_place(name, (1 + number / 2, 3, 0))
    objects.name_place("The  Station 1", (5, 5, 0))
    places = {item.own_names[0]: item.centre[0] for item in objects.find() if item.name == "place"}
    assert list(places) == [*names[1:], "The Station 1"] and places["The Station 1"] == 5
    objects.undo()
    assert [item.own_names[0] for item in objects.find() if item.name == "place"] == names


def test_a_name_that_the_file_gave_moves_too(reopen):
    objects = reopen()
    objects.name(2, "My nest")
    assert [item.id for item in objects.find() if item.own_names] == [2]


def test_no_id_is_given_twice(reopen):
    ids = []
    for take_back in (lambda objects: objects.undo(), lambda objects: objects.remove(ids[-1])) * 2:
        ids.append((objects := reopen()).add("cup", (2, 2, 0.05), (0.1, 0.1, 0.1)).id)
        take_back(objects)
    assert len(set(ids)) == 4


def test_edits_find_their_objects_after_the_file_is_numbered_afresh(reopen):
    objects = reopen()
    objects.name(2, "my work desk")
    objects.remove(3)
    now = reopen([{"name": "lamp", "centre": [5, 5, 0.8], "size": [0.3, 0.3, 1.6]}, *CROWDED]).find()
    assert len({item.id for item in now}) == len(now) == len(objects.find()) + 1
    assert [(item.id, item.name) for item in now if "my work desk" in item.own_names] == [(2, "desk")]
    assert [item.centre[0] for item in now if item.name == "chair"] == [1.15]


def test_programs_that_edit_at_once_keep_each_other_s_edits(reopen):
    editors = [reopen(), reopen(), reopen()]

    def add_cups(objects):
        return [objects.add("cup", (2, 2, 0.05), (0.1, 0.1, 0.1)).id for _ in range(5)]

    with ThreadPoolExecutor(3) as pool:
        ids = sorted(np.ravel(list(pool.map(add_cups, editors))))
    for objects in (*editors, reopen()):
        assert sorted(item.id for item in objects.find("cups")) == ids and len(ids) == 15


def test_an_edit_that_cannot_be_written_is_refused_and_not_made(reopen, tmp_path):
    (tmp_path / "kept").write_text("a file, where the folder should be")
    before = entries(objects := reopen())
    with pytest.raises(RecordingError, match=r"node\.memory_folder"):
        objects.remove(2)
    assert entries(objects) == before


def test_a_damaged_journal_is_named_and_left_alone(reopen, tmp_path):
    reopen().remove(2)
    (path,) = tmp_path.glob("kept/camcue-edits/*.json")
    path.write_text("{")
    with pytest.raises(RecordingError, match=path.name):
        reopen().remove(3)
    assert path.read_text() == "{"


@pytest.mark.parametrize("seed", range(5))
def test_dropping_old_steps_changes_nothing_that_can_still_be_undone(reopen, monkeypatch, seed):
    monkeypatch.setattr(history, "MAX_UNDOS", 4)
    objects, chance = reopen(), random.Random(seed)
    states = [entries(objects)]
    for _ in range(30):
        identity, name = chance.choice(list(states[-1])), chance.choice(["here", "there"])
        if chance.random() < 0.6:
            objects.name_place(name, (chance.uniform(1, 5), 3, 0))
        elif states[-1][identity]["name"] == "place":
            objects.remove(identity)
        else:
            objects.rename(identity, f"{name} thing")
        states.append(entries(objects))
    for _ in range(5):
        assert entries(reopen()) == states.pop()
        objects.undo()
    assert int(objects.revision.partition("-")[0]) < 15


def box(name, x, **more):
    return {"name": name, "centre": [x, 1, 0.45], "size": [0.5, 0.5, 0.9], **more}


def things(objects):
    listed = (item for item in objects.find() if item.name != "wall")
    return sorted((item.name, round(item.centre[0], 1), *item.own_names) for item in listed)


@pytest.mark.parametrize(
    "edit", [lambda objects: objects.remove(1), lambda objects: objects.name(1, "Nan's")]
)
def test_an_edit_does_not_pass_to_the_next_entry_when_its_own_leaves_the_file(reopen, edit):
    edit(reopen([box("chair", 1), box("chair", 1.7)]))
    assert things(reopen([box("chair", 1.7)])) == [("chair", 1.7)]


def test_a_name_stays_when_the_files_author_moves_or_corrects_its_object(reopen):
    objects = reopen([box("desk", 1, id=7), box("bench", 5, id=8)])
    objects.name(7, "mine")
    objects.name(8, "hers")
    objects = reopen([box("desk", 3, id=7), box("table", 5, id=8)])
    assert things(objects) == [("desk", 3, "mine"), ("table", 5, "hers")]
    assert objects.find("mine")[0].id == 7


def test_a_name_that_was_moved_from_the_files_own_entry_does_not_return_to_it(reopen):
    dock = box("place", 2, kind="area", own_names=["dock"])
    objects = reopen([box("desk", 1, own_names=["mine"]), box("sofa", 4), dock])
    objects.remove(objects.name(2, "mine").id)
    objects.name_place("dock", (3, 1, 0))
    assert things(objects) == [("desk", 1), ("place", 3, "dock")]
