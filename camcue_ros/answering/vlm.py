"""Answering with a vision-language model, from the best pictures at hand."""

from collections.abc import Sequence

import numpy as np

from camcue_ros.config import Settings
from camcue_ros.geometry.arrays import Image
from camcue_ros.models.backbones.choices import ANSWER_TOKENS, BE_BRIEF
from camcue_ros.models.camcue.first_pass import FirstPass
from camcue_ros.models.vlm import Vlm
from camcue_ros.query import ImaginedView
from camcue_ros.stages import Answer, Imagination, Situation

_GPU_IMAGES = 4


class VlmAnswerer:
    """Always answers. `details["answered_from"]` says what the model was shown."""

    def __init__(self, settings: Settings, vlm: Vlm) -> None:
        self._min_trust = settings.synthesis.min_trust
        self._vlm = vlm

    def answer(self, situation: Situation) -> Answer:
        query, first_pass = situation.request.spoken, situation.grounding.first_pass
        imagination = situation.imagination
        assert imagination is not None
        if isinstance(first_pass, FirstPass) and not situation.focus:
            return self._camcue_answer(first_pass, imagination)
        question, options = query.question.strip(), situation.request.replies
        count = _GPU_IMAGES if self._vlm.on_gpu else 1
        images: Sequence[Image]
        if len(situation.focus):
            source, images = "object crops", situation.focus[:count]
        elif self._is_trusted(imagination):
            source, images = "imagined view", [without_filler(imagination.view)]
        else:
            views = imagination.context_views
            source, images = "real frames", [view.image for view in views[:count]]
            if len(images) > 1 and query.viewpoint.strip():
                question = f"Answer from this viewpoint: {query.viewpoint.strip()}\n{question}"
        details = {"answered_from": source, **self._vlm.evidence()}
        if not options:
            return Answer(
                *self._vlm.reply(question + BE_BRIEF, images, ANSWER_TOKENS), "vlm", details=details
            )
        probabilities = self._vlm.choose(question, options, images)
        return Answer(
            options[int(probabilities.argmax())], float(probabilities.max()), "vlm", details=details
        )

    def _camcue_answer(self, first_pass: FirstPass, imagination: Imagination) -> Answer:
        if not self._is_trusted(imagination):
            return Answer(*first_pass.answer(), "vlm first pass", details={"answered_from": "real frames"})
        first, second = first_pass.answers([None, without_filler(imagination.view)])
        details = {"answered_from": "imagined view", "first_answer": first[0]}
        return Answer(*second, "vlm second pass", details=details)

    def _is_trusted(self, imagination: Imagination) -> bool:
        return imagination.trust >= self._min_trust and bool(imagination.view.seen.any())


def without_filler(view: ImaginedView) -> Image:
    """The view with one flat colour wherever no keyframe saw the surface."""
    return np.where(view.seen[..., None], view.image, view.image[view.seen].mean(0).astype(np.uint8))
