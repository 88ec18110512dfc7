"""Answering with a vision-language model, from the best pictures at hand."""

from collections.abc import Sequence

import numpy as np

from camcue_ros.config import Settings
from camcue_ros.geometry.arrays import Image
from camcue_ros.models.backbones.choices import ANSWER_TOKENS, BE_BRIEF
from camcue_ros.models.camcue.first_pass import FirstPass
from camcue_ros.models.vlm import Vlm
from camcue_ros.query import ImaginedView
from camcue_ros.stages import Answer, Grounding, Imagination, QueryContext

_GPU_IMAGES = 4


class VlmAnswerer:
    """Always answers. `details["answered_from"]` says what the model was shown."""

    def __init__(self, settings: Settings, vlm: Vlm) -> None:
        self._min_trust = settings.synthesis.min_trust
        self._vlm = vlm

    def answer(self, context: QueryContext, grounding: Grounding, imagination: Imagination) -> Answer:
        if isinstance(context.first_pass, FirstPass) and not context.focus:
            return self._camcue_answer(context, context.first_pass, imagination)
        question, options = context.query.question.strip(), context.query.options
        count = _GPU_IMAGES if self._vlm.on_gpu else 1
        images: Sequence[Image]
        if len(context.focus):
            source, images = "object crops", context.focus[:count]
        elif self._is_trusted(imagination):
            source, images = "imagined view", [without_filler(imagination.view)]
        else:
            views = imagination.context_views or context.scene.best_views(question, count)
            source, images = "real frames", [view.image for view in views[:count]]
            if len(images) > 1 and context.query.viewpoint.strip():
                question = f"Answer from this viewpoint: {context.query.viewpoint.strip()}\n{question}"
        context.details["answered_from"] = source
        if not options:
            return Answer(*self._vlm.reply(question + BE_BRIEF, images, ANSWER_TOKENS), "vlm")
        probabilities = self._vlm.choose(question, options, images)
        return Answer(options[int(probabilities.argmax())], float(probabilities.max()), "vlm")

    def _camcue_answer(
        self, context: QueryContext, first_pass: FirstPass, imagination: Imagination
    ) -> Answer:
        if not self._is_trusted(imagination):
            context.details["answered_from"] = "real frames"
            return Answer(*first_pass.answer(), "vlm first pass")
        first, second = first_pass.answers([None, without_filler(imagination.view)])
        context.details.update(answered_from="imagined view", first_answer=first[0])
        return Answer(*second, "vlm second pass")

    def _is_trusted(self, imagination: Imagination) -> bool:
        return imagination.trust >= self._min_trust and bool(imagination.view.seen.any())


def without_filler(view: ImaginedView) -> Image:
    """The view with one flat colour wherever no keyframe saw the surface."""
    return np.where(view.seen[..., None], view.image, view.image[view.seen].mean(0).astype(np.uint8))
