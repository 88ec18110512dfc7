"""Seeded sequences of edits, undos, saves, loads and queries, with the real detector and verifier."""

import random

import numpy as np
import pytest

from camcue_ros.backend.local import open_pipeline
from camcue_ros.config import Settings, override
from camcue_ros.errors import CamCueError
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.memory.memory import Memory
from camcue_ros.memory.store import load_memory, save_memory
from camcue_ros.object_map.file import to_fields
from camcue_ros.pipeline import Pipeline
from camcue_ros.query import Query
from camcue_ros.sim.drive import drive
from camcue_ros.sim.room import furnish

pytestmark = pytest.mark.slow
SETTINGS = override(Settings(), {"answering.method": "geometry", "cache_folder": ""})
NOUNS = ("houseplant stand", "bench seat", "storage unit", "throw", "fridge", "painting", "doormat")
QUERIES = [
    *(Query("", f"Where is the {noun}?") for noun in NOUNS),
    Query("sitting on the sofa", "What is on my left?"),
    Query("next to the bench seat", "How many chairs are there?"),
    Query("", "What is in this room?"),
]


@pytest.fixture(scope="module")
def keyframes():
    """They keep the models' outputs, so that each pipeline has only its own map to make."""
    memory = Memory(SETTINGS.memory)
    memory.restore(list(drive(furnish(5), Intrinsics.from_field_of_view(320, 240, np.radians(75)), 1.0, 12)))
    Pipeline(SETTINGS, memory).index()
    return memory.snapshot().keyframes


def opened(keyframes):
    memory = Memory(SETTINGS.memory)
    memory.restore(keyframes)
    return memory, Pipeline(SETTINGS, memory)


def entries(pipeline):
    """What a thing rests on follows from the others, so it is left out."""
    return {item.id: to_fields(item) | {"rests_on": None} for item in pipeline.objects.find()}


def reply(pipeline, query):
    try:
        result = pipeline.ask(query)
    except CamCueError as error:
        return str(error)
    return result.answer, result.confidence, result.camera_pose.tolist(), result.evidence.landmarks


def test_any_order_of_queries_gives_the_same_replies_and_leaves_the_map_alone(keyframes):
    (_, first), (_, second) = opened(keyframes), opened(keyframes)
    before = entries(first)
    replies = {query: reply(first, query) for query in QUERIES}
    second.scene()  # as the page does, before any object is looked for
    assert {
        query: reply(second, query) for query in random.Random(0).sample(QUERIES, len(QUERIES))
    } == replies
    assert entries(first) == entries(second) == before
    found = [replies[query] for query in QUERIES[: len(NOUNS)]]
    assert any(isinstance(each, tuple) for each in found) and any(isinstance(each, str) for each in found)


def test_any_sequence_changes_only_what_was_edited(keyframes, tmp_path):
    memory, pipeline = opened(keyframes)
    chance, path, states = random.Random(1), tmp_path / "home.camcue", [entries(pipeline)]
    ids = set(states[0])
    for step in range(150):
        objects, item = pipeline.objects, chance.choice(pipeline.objects.find())
        edits = {
            "name": lambda: objects.name(item.id, f"thing {step}"),  # noqa: B023
            "rename": lambda: objects.rename(item.id, chance.choice(["chair", "sofa", "crate"])),  # noqa: B023
            "remove": lambda: objects.remove(item.id),  # noqa: B023
            "add": lambda: objects.add(item.name, item.centre, item.size, item.yaw),  # noqa: B023
            "place": lambda: objects.name_place(f"station {step}", item.centre),  # noqa: B023
        }
        action = chance.choice([*edits, "undo", "undo", "undo", "ask", "save and load"])
        if action in edits:
            edited, before, after = edits[action]().id, states[-1], entries(pipeline)
            assert {n for n in before | after if before.get(n) != after.get(n)} <= {edited}, (step, action)
            assert (edited in after) == (action != "remove") and (edited in ids) == (edited == item.id)
            states.append(after)
            ids.add(edited)
        elif action == "undo" and len(states) > 1:
            objects.undo()
            states.pop()
        elif action == "ask":
            reply(pipeline, chance.choice(QUERIES))
        elif action == "save and load" and chance.random() < 0.3:
            save_memory(memory, path, "map")
            load_memory(memory, path, "map")
        assert entries(pipeline) == states[-1], (step, action)
    save_memory(memory, path, "map")
    reopened = open_pipeline(path, SETTINGS)
    while len(states) > 1:
        assert entries(reopened) == states.pop()
        reopened.objects.undo()
    assert entries(reopened) == states[0]
