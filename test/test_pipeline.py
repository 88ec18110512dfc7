"""The stages together, with the real detector and verifier."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from camcue_ros.config import Settings, override
from camcue_ros.errors import CannotTellError, InvalidQueryError, ModelError, NoFramesError, NotFoundError
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at
from camcue_ros.grounding.landmarks import LandmarkGrounder
from camcue_ros.memory.keyframe import PosedFrame
from camcue_ros.memory.memory import Memory
from camcue_ros.models.detector import Detector
from camcue_ros.perception.objects.recogniser import Recogniser
from camcue_ros.pipeline import Pipeline
from camcue_ros.query import Query
from camcue_ros.recordings.sources import remember
from camcue_ros.sim.render import render
from camcue_ros.sim.room import furnish

pytestmark = pytest.mark.slow
CAMERA = Intrinsics.from_field_of_view(480, 360, np.radians(70))


@pytest.fixture(scope="module")
def room():
    return furnish(5)


@pytest.fixture(scope="module")
def frames(room):
    """The sofa and the television, each from in front of it and from either side."""
    shots = []
    for item in (*room.named("sofa"), *room.named("television")):
        for aside in (-0.7, 0, 0.7):
            place = item.centre[:2] + 2.4 * item.front + aside * item.pose[:2, 1]
            pose = camera_at([*place, room.floor_z + 1.4], np.arctan2(*(item.centre[:2] - place)[::-1]), -0.3)
            seen = render(room, pose, CAMERA)
            shots.append(
                PosedFrame(
                    stamp_ns=len(shots) * 10**10,
                    image=seen.image,
                    depth=seen.depth,
                    intrinsics=CAMERA,
                    camera_pose=pose,
                )
            )
    return shots


def pipeline_of(frames, **changes):
    settings = override(Settings(), changes)
    memory = Memory(settings.memory)
    memory.restore(frames)
    return Pipeline(settings, memory)


@pytest.fixture(scope="module")
def pipeline(frames):
    return pipeline_of(frames)


def test_a_viewpoint_folded_into_the_question_is_grounded_and_answered(pipeline, room):
    heard = []
    query = Query(question="If I sit on the sofa, is the TV in front of me?", options=("No", "Yes"))
    result = pipeline.ask(query, heard.append)
    (sofa,) = room.named("sofa")
    assert sofa.gap(result.camera_pose[:2, 3]) < 0.1
    assert result.camera_pose[:2, 2] @ sofa.front > 0.85
    assert result.answer == "Yes"
    assert heard == [stage.name for stage in result.evidence.stages]
    assert heard == ["scene", "ground", "select", "imagine", "answer"]


def test_an_answer_is_no_surer_than_a_guess_where_the_pose_may_be_anywhere(pipeline, monkeypatch):
    def ask(viewpoint):
        return pipeline.ask(Query(viewpoint, "Is the TV in front of me?", ("No", "Yes")))

    assert ask("sitting on the sofa").confidence > 0.7
    ground = LandmarkGrounder.ground
    monkeypatch.setattr(LandmarkGrounder, "ground", lambda *given: replace(ground(*given), astray=1.0))
    assert ask("standing beside the sofa").confidence <= 0.5


def test_a_follow_up_reuses_the_pose_and_the_view_while_nothing_changes(frames):
    memory = Memory(Settings().memory)
    memory.restore(frames[:2])
    pipeline, heard = Pipeline(override(Settings(), {"detector.verifier": ""}), memory), []
    first = pipeline.ask(Query("sitting on the sofa"))
    again = pipeline.ask(Query(" sitting on the  sofa", "Is the sofa above me?", ("Yes", "No")), heard.append)
    assert again.view is first.view and again.answer == "No" and len(heard) == 5
    assert again.evidence.details.items() > {*first.evidence.details.items(), ("reused", "pose and view")}

    def is_reused(viewpoint):
        return "reused" in pipeline.ask(Query(viewpoint)).evidence.details

    assert [is_reused("from where you are"), is_reused("from where you are")] == [False, True]
    memory.wants(0, frames[0].camera_pose)  # the robot drives back
    assert [is_reused("from where you are"), is_reused("from where you are")] == [False, True]
    assert memory.add(frames[2])
    memory.wants(0, frames[0].camera_pose)
    assert not is_reused("from where you are")


def test_idle_time_finds_the_common_objects(frames, monkeypatch):
    pipeline = pipeline_of(frames[:2])
    while pipeline.index_one():
        pass
    assert pipeline.has_scene
    monkeypatch.delattr(Recogniser, "detect")
    assert pipeline.ask(Query("sitting on the sofa")).evidence.landmarks[0].name == "sofa"


def test_while_frames_arrive_a_query_does_not_wait_for_their_depth_and_says_so(frames):
    memory = Memory(Settings().memory)
    small = replace(frames[0], image=frames[0].image[::5, ::5], depth=frames[0].depth[::5, ::5])
    small = replace(small, intrinsics=CAMERA.with_width(96))
    for number in range(100):
        memory.add(replace(small, camera=str(number)))
    pipeline = Pipeline(override(Settings(), {"detector.query_seconds": 0}), memory)
    pipeline.scene()
    for number in range(100, 120):
        memory.add(replace(small, camera=str(number)))

    def exploring(items, label, total=None):
        memory.add(replace(small, camera=label))
        return items

    with memory.held():
        first = pipeline.ask(Query(camera_pose=frames[0].camera_pose), progress=exploring)
    assert first.evidence.details["not_indexed"] == "20 of 120 keyframes"
    assert "not_indexed" not in pipeline.ask(Query(camera_pose=frames[1].camera_pose)).evidence.details


def test_while_frames_arrive_a_query_keeps_to_its_budget_and_calls_nothing_absent(frames, monkeypatch):
    monkeypatch.setattr(Recogniser, "batch_size", 1)  # or two queries might search all four frames
    memory = Memory(Settings().memory)
    memory.restore(frames[:4])
    settings = override(Settings(), {"detector.query_seconds": 0, "detector.verifier": ""})
    pipeline, arrivals = Pipeline(settings, memory), iter(range(100))

    def exploring(items, label, total=None):
        for item in items:
            if label == "Detecting objects":
                memory.add(replace(frames[0], camera=f"another {next(arrivals)}"))
            yield item

    for query in (Query("at the piano"), Query("from where you are", "Is there a piano?")):
        with memory.held(), pytest.raises(CannotTellError, match="still to be searched"):
            pipeline.ask(query, progress=exploring)
    assert pipeline.indexed < len(memory)
    with pytest.raises(NotFoundError):  # the robot has stopped, so the search is finished
        pipeline.ask(Query("at the piano"))
    assert pipeline.indexed == len(memory)


def test_the_last_keyframe_counts_as_indexed_only_when_no_object_is_left_to_check(frames, monkeypatch):
    memory = Memory(Settings().memory)
    memory.restore(frames)
    pipeline, counts, verify = Pipeline(Settings(), memory), [], Recogniser.verify
    monkeypatch.setattr(Recogniser, "verify", lambda *each: (counts.append(pipeline.indexed), verify(*each)))
    while pipeline.index_one():
        pass
    assert max(counts) == len(memory) - 1
    assert pipeline.indexed == len(memory)


def test_a_second_look_finds_a_thing_that_has_no_entry_of_its_own(pipeline, room):
    (lamp,), (shade,) = room.named("floor lamp"), pipeline.objects.find("lampshade")
    assert shade.centre[:2] == pytest.approx(lamp.centre[:2], abs=0.2)
    assert shade.bottom > lamp.centre[2]


def test_a_new_noun_costs_no_pass_over_the_frames(pipeline, monkeypatch):
    pipeline.index()
    monkeypatch.delattr(Detector, "encode_images")
    with pytest.raises(NotFoundError, match="No harpsichord was ever seen"):
        pipeline.ask(Query("sitting on the leather couch", "Where is the harpsichord?"))


def test_a_memory_that_release_0_1_0_indexed_opens_whole_and_answers():
    memory = remember(Path(__file__).parent / "memory" / "indexed_by_0.1.0.camcue", Settings())
    assert [(each.image.shape, each.depth.shape) for each in memory.snapshot().keyframes] == [
        ((240, 320, 3), (240, 320))
    ] * 2
    pose = Pipeline(Settings(), memory).ask(Query("sitting on the sofa")).camera_pose
    assert furnish(0).named("sofa")[0].gap(pose[:2, 3]) < 0.1


@pytest.mark.parametrize("viewpoint", ["sitting at the piano", "lying in the bathtub, facing the television"])
def test_an_absent_object_is_refused(pipeline, viewpoint):
    with pytest.raises(NotFoundError):
        pipeline.ask(Query(viewpoint))


def test_a_question_with_no_viewpoint_says_how_to_give_one(pipeline):
    with pytest.raises(InvalidQueryError, match="from where you are"):
        pipeline.ask(Query(question="Is the door on my left?"))


def test_a_verifier_that_cannot_load_is_reported_and_done_without(frames, room, tmp_path, caplog):
    result = pipeline_of(frames[:3], **{"detector.verifier": str(tmp_path)}).ask(Query("sitting on the sofa"))
    assert room.named("sofa")[0].gap(result.camera_pose[:2, 3]) < 0.1
    assert "detector.verifier" in caplog.text


def test_a_detector_that_cannot_load_names_its_setting(frames, tmp_path):
    with pytest.raises(ModelError, match=r"detector\.model"):
        pipeline_of(frames, **{"detector.model": str(tmp_path)}).ask(Query("on the sofa"))


def test_too_little_to_go_on_says_what_to_do(frames):
    with pytest.raises(NoFramesError, match="look around"):
        pipeline_of([]).ask(Query("on the sofa"))
    with pytest.raises(NoFramesError, match="depth_scale"):
        pipeline_of([replace(frames[0], depth=frames[0].depth * 100)]).ask(Query("on the sofa"))
    with pytest.raises(NoFramesError, match="drive a metre"):
        pipeline_of([replace(frames[0], depth=None)]).ask(Query("on the sofa"))
