"""`detector.precision`, and that outputs of one precision never stand in for another's unnoticed."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from camcue_ros.config import Settings, override
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.memory.memory import Memory
from camcue_ros.models import encoder
from camcue_ros.models.detector import Detector
from camcue_ros.perception.objects.detections import Candidates
from camcue_ros.perception.objects.recogniser import Recogniser
from camcue_ros.sim.drive import drive
from camcue_ros.sim.room import furnish

DETECTOR = Settings().detector.model


@pytest.fixture(scope="module")
def frame():
    return next(iter(drive(furnish(0), Intrinsics.from_field_of_view(160, 120, 1.2), 1.0, 1)))


def keyframe_of(frame, **attachments):
    keyframe = Memory(Settings().memory).restore([frame]).keyframes[0]
    return replace(keyframe, attachments=attachments)


def recogniser(precision, folder=None):
    settings = override(Settings(), {"detector.precision": precision, "device": "cpu", "cache_folder": ""})
    return Recogniser(settings, AttachmentCache(folder))


@pytest.mark.slow
def test_each_precision_has_outputs_of_its_own_in_the_cache_and_on_a_keyframe(frame, tmp_path, monkeypatch):
    keyframe = keyframe_of(frame)

    def outputs(precision, keyframe):
        models = recogniser(precision, tmp_path)
        models.detect([keyframe])
        return models.candidates(keyframe).shift, models.verifier_texts["a teapot"]

    full, half = outputs("float32", keyframe), outputs("bfloat16", keyframe)
    assert not np.array_equal(full[0], half[0])
    assert np.array_equal(full[1], half[1])
    monkeypatch.delattr(Detector, "encode_images")
    assert np.array_equal(outputs("bfloat16", keyframe_of(frame))[0], half[0])


@pytest.mark.slow
def test_the_detector_s_scores_in_bfloat16_are_nearer_float32_s_than_those_of_a_model_cast_whole():
    image = next(iter(drive(furnish(0), Intrinsics.from_field_of_view(640, 480, 1.2), 1.0, 1))).image

    def logits(detector):
        return Candidates(**detector.encode_images([image])[0]).logits(detector.encode_text(["a chair"]))

    full, mixed, whole = (Detector(DETECTOR, "cpu", each) for each in ("float32", "bfloat16", "bfloat16"))
    tower = whole._model.owlvit.vision_model.bfloat16()
    tower.post_layernorm.float().register_forward_pre_hook(lambda module, inputs: inputs[0].float())
    # How much either rounds depends on the CPU's kernels, so they are compared with each other.
    exact = logits(full)
    ours, theirs = (np.abs(logits(each) - exact).mean() for each in (mixed, whole))
    assert 0 < ours < theirs / 1.5


@pytest.mark.parametrize("mark", ["", " in float16"], ids=["an earlier release", "another machine"])
def test_saved_detections_serve_auto_but_no_named_precision(frame, mark, caplog):
    keyframe = keyframe_of(frame, **{f"candidates/2/{DETECTOR}{mark}": {"boxes": np.zeros((0, 4))}})
    assert recogniser("auto").has_detected(keyframe)
    assert ("float16" in caplog.text) == bool(mark)
    assert not recogniser("float32").has_detected(keyframe)
    assert not recogniser("bfloat16").has_detected(keyframe)


def test_an_earlier_cache_is_not_read_where_it_was_written_in_bfloat16(monkeypatch):
    monkeypatch.setattr(encoder, "fastest_dtype", lambda device: torch.bfloat16)
    tags = [Detector(DETECTOR, "cpu", precision).cache_tag for precision in ("auto", "bfloat16", "float32")]
    assert tags == [b"mixed bfloat16", b"mixed bfloat16", b"float32"]


@pytest.mark.slow
def test_a_gpu_sees_each_picture_of_a_batch_at_the_size_that_a_cpu_does(frame, monkeypatch):
    monkeypatch.setattr(Detector, "on_gpu", True)
    wide, square = Detector(DETECTOR, "cpu").encode_images([frame.image, frame.image[:, :120]])
    assert (len(wide["boxes"]), len(square["boxes"])) == (20 * 15, 17 * 18)
