"""What the answerer shows the model. The model itself is tested in test/models."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from support.backbones import noise, posed_sample, write_tiny_checkpoint

from camcue_ros.answering.vlm import VlmAnswerer
from camcue_ros.config import Settings, override
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.language.question.labels import Ask
from camcue_ros.language.question.program import Choice, Program
from camcue_ros.language.request import Request
from camcue_ros.models.vlm import Vlm
from camcue_ros.query import ImaginedView, Query
from camcue_ros.stages import Grounding, Imagination, Situation

CAMERA = Intrinsics.from_field_of_view(96, 64, 1.2)
FRAMES = tuple(SimpleNamespace(image=noise(seed)) for seed in range(1, 7))
VIEW = ImaginedView(noise(0), CAMERA, np.eye(4), np.ones((64, 96), bool))


class Spy:
    def __init__(self, on_gpu=False):
        self.on_gpu = on_gpu

    def evidence(self):
        return {"vlm_smaller_because": "of its size"}

    def choose(self, prompt, options, images):
        self.prompt, self.images = prompt, images
        return np.array([0.2, 0.8])

    def reply(self, prompt, images, max_tokens):
        self.prompt, self.images = prompt, images
        return "A lamp.", 0.6


def ask(vlm, trust=0.9, view=VIEW, options=("Left", " right "), focus=(), first_pass=None):
    program = Program(Ask.WHERE, choices=tuple(map(Choice, options)))
    request = Request(Query("at the desk", "Where is the door?", options), question=program)
    grounding = Grounding(np.eye(4), 1.0, "given", first_pass=first_pass)
    imagination = Imagination(view, trust, "reprojection", FRAMES)
    answer = VlmAnswerer(Settings(), vlm).answer(
        Situation(request, None, None, grounding, imagination, focus)
    )
    return answer, answer.details


def test_a_trusted_view_is_shown_and_the_option_comes_back_as_given():
    answer, details = ask(spy := Spy(), trust=Settings().synthesis.min_trust)
    assert (answer.text, answer.confidence, answer.method) == (" right ", 0.8, "vlm")
    assert details["answered_from"] == "imagined view" and np.array_equal(spy.images, [VIEW.image])


def test_a_free_question_gets_a_generated_answer():
    answer, details = ask(Spy(), options=())
    assert details["vlm_smaller_because"] == "of its size"
    assert (answer.text, answer.confidence) == ("A lamp.", 0.6)


@pytest.mark.parametrize(("on_gpu", "count"), [(False, 1), (True, 4)])
@pytest.mark.parametrize("poor", [{"trust": 0.3}, {"view": replace(VIEW, seen=~VIEW.seen)}])
def test_a_poor_view_gives_way_to_real_frames(on_gpu, count, poor):
    _, details = ask(spy := Spy(on_gpu), **poor)
    assert details["answered_from"] == "real frames"
    assert np.array_equal(spy.images, [frame.image for frame in FRAMES[:count]])
    assert ("at the desk" in spy.prompt) == on_gpu


@pytest.mark.parametrize(("on_gpu", "count"), [(False, 1), (True, 2)])
def test_crops_of_the_object_come_before_any_whole_frame(on_gpu, count):
    crops = (noise(8, 20, 20), noise(9, 20, 20))
    _, details = ask(spy := Spy(on_gpu), focus=crops)
    assert details["answered_from"] == "object crops" and np.array_equal(spy.images, crops[:count])


def test_the_filler_never_reaches_the_model():
    seen = VIEW.seen & (np.arange(96) < 60)
    spies = Spy(), Spy()
    for seed, spy in enumerate(spies):
        ask(spy, view=replace(VIEW, image=np.where(seen[..., None], VIEW.image, noise(10 + seed)), seen=seen))
    assert np.array_equal(spies[0].images, spies[1].images)
    assert np.array_equal(spies[0].images[0][seen], VIEW.image[seen])


@pytest.mark.slow
@pytest.mark.parametrize("options", [("Left", "Right"), ()])
def test_the_second_pass_needs_a_trusted_view_and_the_first_answer_stands_otherwise(options, tmp_path):
    vlm = Vlm(
        override(Settings(device="cpu"), write_tiny_checkpoint(tmp_path) | {"vlm.precision": "float32"})
    )
    first_pass = vlm.first_pass(posed_sample(options=options))
    second, details = ask(vlm, options=options, first_pass=first_pass)
    first, _ = ask(vlm, trust=0.1, options=options, first_pass=first_pass)
    assert (first.text, first.confidence, first.method) == (*first_pass.answer(), "vlm first pass")
    assert (second.text, second.confidence) == pytest.approx(first_pass.answer(VIEW.image))
    assert second.method == "vlm second pass"
    assert details["first_answer"] == first.text and first.confidence != second.confidence
