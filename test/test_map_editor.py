"""Listing and correcting the map, with true boxes in place of the detector."""

import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.true_scene import TrueBoxes

from camcue_ros.backend.local import open_pipeline
from camcue_ros.config import Settings, override
from camcue_ros.errors import InvalidQueryError, NotFoundError
from camcue_ros.geometry.poses import camera_at, make_pose, transform
from camcue_ros.memory.memory import Memory
from camcue_ros.memory.store import load_memory, save_memory
from camcue_ros.object_map.file import to_json
from camcue_ros.perception import indexer, mapper
from camcue_ros.pipeline import Pipeline
from camcue_ros.query import Query
from camcue_ros.sim import furniture
from camcue_ros.sim.drive import camera_mount, tour
from camcue_ros.sim.room import furnish
from camcue_ros.sim.solids import planar_pose

pytestmark = pytest.mark.slow
SETTINGS = override(Settings(), {"answering.method": "geometry"})
ROOM, BOXES = furnish(5), TrueBoxes()


@pytest.fixture(scope="module")
def frames():
    return [BOXES.look(ROOM, base @ camera_mount(1.0)).keyframe for base in tour(ROOM, 20)]


@pytest.fixture(autouse=True)
def true_boxes(monkeypatch):
    monkeypatch.setattr(indexer, "Recogniser", lambda *_: BOXES)


def opened(frames=(), settings=SETTINGS):
    memory = Memory(settings.memory)
    memory.restore(frames)
    return memory, Pipeline(settings, memory)


def edit(objects):
    """One edit of each sort. Returns the ids of the sofa, the armchair and the added object."""
    sofa, armchair, television = (objects.find(noun)[0] for noun in ("sofa", "armchair", "television"))
    objects.remove(television.id)
    objects.rename(armchair.id, "Rocking Chair")
    objects.name(sofa.id, "Nan's <b>corner</b>")
    objects.name_place("the charging spot", armchair.centre + np.append(armchair.front, 0))
    return (
        sofa.id,
        armchair.id,
        objects.add("kettle", sofa.centre + np.array([0, 0, 0.6]), (0.2, 0.2, 0.2)).id,
    )


def assert_edited(objects, ids):
    assert (
        tuple(objects.find(name)[0].id for name in ("nans <b>corner</b>", "rocking chair", "kettle")) == ids
    )
    assert objects.find("charging spot")[0].own_names == ("the charging spot",)
    for gone in ("television", "armchair"):
        with pytest.raises(NotFoundError):
            objects.find(gone)


def test_ids_and_edits_outlast_new_frames_and_a_loop_closure(frames):
    memory, pipeline = opened(frames)
    ids = edit(pipeline.objects)
    shelf, kettle = (pipeline.objects.find(noun)[0] for noun in ("bookshelf", "kettle"))
    assert all(memory.add(replace(frame, camera="second")) for frame in frames[1::4])
    motion = planar_pose(1.5, -1.0, 0.4)
    memory.move({each.id: motion @ each.camera_pose for each in memory.snapshot().keyframes})
    pipeline.index()
    assert_edited(pipeline.objects, ids)
    now = pipeline.objects.find("bookshelf")[0]
    assert now.id == shelf.id and now.centre == pytest.approx(transform(motion, shelf.centre), abs=0.3)
    assert now.first_seen_ns <= shelf.first_seen_ns <= shelf.last_seen_ns <= now.last_seen_ns
    assert pipeline.objects.find("kettle")[0].centre == pytest.approx(transform(motion, kettle.centre))


def test_edits_outlast_the_keyframes_that_they_were_made_in(frames):
    memory, pipeline = opened(frames, override(SETTINGS, {"memory.max_keyframes": len(frames)}))
    ids, first = edit(pipeline.objects), {each.id for each in memory.snapshot().keyframes}
    for number in range(2 * len(frames)):
        sky = BOXES.look(ROOM, camera_at([*ROOM.grid()[20, 20], ROOM.floor_z + 1], number, 1.5)).keyframe
        memory.add(replace(sky, camera=f"sky {number}"))
        if number % 10 == 0:
            pipeline.scene()
    assert len(first & {each.id for each in memory.snapshot().keyframes}) <= 1
    pipeline.index()
    assert_edited(pipeline.objects, ids)


def test_a_saved_memory_opens_with_its_map_and_its_edits(frames, tmp_path, monkeypatch):
    memory, pipeline = opened(frames)
    pipeline.index()
    ids = edit(pipeline.objects)
    save_memory(memory, tmp_path / "home.camcue", "map")
    again, reopened = opened()
    load_memory(again, tmp_path / "home.camcue", "map")
    with monkeypatch.context() as patch:
        patch.delattr(mapper, "lay_out")
        reopened.index()
        assert to_json(reopened.objects.map()) == to_json(pipeline.objects.map())
    assert_edited(reopened.objects, ids)

    result = reopened.ask(Query("sitting on Nan's <b>corner</b>", "Is the charging spot above me?"))
    assert ROOM.named("sofa")[0].gap(result.camera_pose[:2, 3]) < 0.2
    assert "Nan's <b>corner</b>" in result.evidence.understood and result.answer.startswith("No")
    assert reopened.objects.add("cup", (0, 0, 0), (0.1, 0.1, 0.1)).id > max(ids)


def test_edits_saved_in_version_3_open_for_ever():
    memory, pipeline = opened()
    load_memory(memory, Path(__file__).parent / "memory" / "version_3.camcue", "map")
    added = [item for item in pipeline.scene().object_map.objects if item.own_names]
    assert [(item.name, *item.own_names) for item in added] == [
        ("kettle", "my kettle"),
        ("place", "the dock"),
    ]
    assert added[0].centre == pytest.approx([3, 2, 0.9])


def test_version_3_files_of_the_same_frames_keep_their_own_edits(tmp_path):
    original, other = Path(__file__).parent / "memory" / "version_3.camcue", tmp_path / "other.camcue"
    with zipfile.ZipFile(original) as source, zipfile.ZipFile(other, "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(b"my kettle", b"my teapot"))
    first, second = (open_pipeline(Path(path), SETTINGS) for path in (shutil.copy(original, tmp_path), other))
    first.objects.name_place("the bay", (1, 1, 0))
    names = {name for item in second.scene().object_map.objects for name in item.own_names}
    assert names == {"my teapot", "the dock"}


def test_version_4_and_its_journal_open_for_ever(tmp_path):
    """The memory holds the kettle and the dock. Only the journal has the bay, and has the dock undone."""
    folder = shutil.copytree(Path(__file__).parent / "memory" / "version_4", tmp_path / "copy")
    objects = open_pipeline(folder / "home.camcue", SETTINGS).scene().object_map.objects
    named = {item.own_names[0]: item for item in objects if item.own_names}
    assert set(named) == {"my kettle", "the bay"} and named["the bay"].yaw == pytest.approx(0.5)
    assert named["my kettle"].centre == pytest.approx([3, 2, 0.9])


def test_an_object_added_before_any_search_takes_no_neighbours_place(frames):
    cushions = opened(frames)[1].objects.find("cushion")
    objects = opened(frames)[1].objects
    objects.add("cushion", cushions[0].centre + np.array([0.1, 0.1, 0]), cushions[0].size)
    assert len(objects.find("cushion")) == len(cushions) + 1


def test_a_second_program_leaves_the_saved_maps_ids_alone(frames, tmp_path):
    save_memory(opened(frames)[0], path := tmp_path / "home.camcue", "map")
    first, second = (open_pipeline(path, SETTINGS).objects for _ in range(2))
    first.name(first.find("sofa")[0].id, "Nan's seat")
    for name in ("dock", "bay"):
        second.name_place(name, (1, 1, 0))
    ids = [
        {item.id: item.name for item in each.find()}
        for each in (first, open_pipeline(path, SETTINGS).objects)
    ]
    assert ids[0] == ids[1]


def test_clearing_the_memory_drops_its_edits(frames):
    memory, pipeline = opened(frames[::4])
    pipeline.objects.add("kettle", ROOM.items[0].centre, (0.2, 0.2, 0.2))
    memory.clear()
    memory.restore(frames[::4])
    with pytest.raises(NotFoundError):
        pipeline.objects.find("kettle")


def test_a_name_means_one_thing_and_a_common_noun_stays_common(frames):
    objects = opened(frames[::2])[1].objects
    first, second, *_ = plants = objects.find("plants")
    objects.name(first.id, "my plant")
    objects.name(second.id, "My plant")
    assert [item.id for item in objects.find("my plant")] == [second.id]
    assert len(objects.find("the plant")) == len(plants)


def test_a_wrong_edit_is_refused_and_changes_nothing(frames):
    objects = opened(frames[::4])[1].objects
    before, known = to_json(objects.map()), objects.find()[0].id
    for error, wrong in [
        (NotFoundError, lambda: objects.remove(10**6)),
        (InvalidQueryError, lambda: objects.rename(known, " ")),
        (InvalidQueryError, lambda: objects.name(known, "x" * 101)),
        (InvalidQueryError, lambda: objects.add("cup", (0, 0, np.nan), (1, 1, 1))),
        (InvalidQueryError, lambda: objects.add("cup", (0, 0, 0), (0, 0, 0))),
    ]:
        with pytest.raises(error):
            wrong()
    assert to_json(objects.map()) == before


@pytest.mark.parametrize("offset", [(0, 0, 3.0), (45.0, 0, 0)])
def test_the_goal_is_on_the_storey_and_in_the_place_that_has_the_object(frames, offset):
    bedroom, motion = furnish(0, first="bedroom"), make_pose(np.eye(3), offset)
    if offset[2]:
        motion = ROOM.pose @ motion
    others = [BOXES.look(bedroom, base @ camera_mount(1.0)).keyframe for base in tour(bedroom, 10)]
    _, pipeline = opened([*frames, *(each.moved(motion @ each.camera_pose) for each in others)])
    for noun, centre, floor_z in (
        ("bed", transform(motion, bedroom.named("bed")[0].centre), motion[2, 3]),
        ("sofa", ROOM.named("sofa")[0].centre, ROOM.floor_z),
    ):
        goal = pipeline.ask(Query(f"standing next to the {noun}")).nav_goal[:3, 3]
        assert np.linalg.norm(goal[:2] - centre[:2]) < 2.2 and goal[2] == pytest.approx(floor_z, abs=0.1)


@pytest.mark.parametrize("offset", [(0, 0, 3.0), (0, 0, -3.0), (20.0, 0, 0)])
def test_a_pose_where_nothing_was_seen_has_no_goal(frames, offset):
    pose = make_pose(np.eye(3), offset) @ frames[0].camera_pose
    assert opened(frames[::4])[1].ask(Query(camera_pose=pose)).nav_goal is None


def visit(memory, room):
    for base in tour(room, 20):
        memory.add(replace(BOXES.look(room, base @ camera_mount(1.0)).keyframe, camera=f"{len(BOXES.shown)}"))


def elsewhere(item):
    places = ROOM.grid()[ROOM.drivable()]
    return places[np.argmax(np.minimum(ROOM.clearance(places), 0.8) * (item.gap(places) > 1.5))]


def test_a_named_thing_keeps_its_name_and_its_id_when_it_is_moved(frames):
    (memory, pipeline), (armchair,) = opened(frames), ROOM.named("armchair")
    identity = pipeline.objects.find("armchair")[0].id
    pipeline.objects.name(identity, "Nan's seat")
    visit(memory, ROOM.moved(armchair, elsewhere(armchair), 0.0))
    (found,) = pipeline.objects.find("Nan's seat")
    assert found.id == identity and found.centre[:2] == pytest.approx(elsewhere(armchair), abs=0.3)
    assert [item.id for item in pipeline.objects.find("armchair")] == [identity]


@pytest.mark.parametrize("successor", [None, "of another colour"])
def test_a_name_leaves_with_its_thing_and_passes_to_no_other(frames, successor):
    (memory, pipeline), (armchair,) = opened(frames), ROOM.named("armchair")
    pipeline.objects.name(pipeline.objects.find("armchair")[0].id, "Nan's seat")
    other = furniture.armchair("green" if armchair.colour == "red" else "red")
    others = [other.at(*elsewhere(armchair), 0.0, ROOM.floor_z)] if successor else []
    visit(memory, replace(ROOM, items=(*(item for item in ROOM.items if item is not armchair), *others)))
    listed = pipeline.objects.find()
    assert sum(item.name == "armchair" for item in listed) == len(others)
    assert not any(item.own_names for item in listed)


def test_the_map_is_the_same_whether_frames_came_one_by_one_or_at_once(frames):
    memory, live = opened()
    for frame in frames:
        memory.add(frame)
        for _ in range(7):  # so that frames arrive in the middle of every stage
            live.index_one()
    recorded = opened(memory.snapshot().keyframes)[1]
    live.index()
    recorded.index()
    ours, theirs = (
        sorted((item.name, item.confidence, *item.centre, *item.size) for item in each.objects.find())
        for each in (live, recorded)
    )
    assert ours == theirs and len(ours) > 15
