"""What one pass leaves behind: the pose, and a cache from which both answers are read."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from camcue_ros.geometry.arrays import Image, Pose
from camcue_ros.models.backbones.base import Backbone
from camcue_ros.models.backbones.choices import ANSWER_TOKENS, weigh_letters
from camcue_ros.models.backbones.conversation import Conversation
from camcue_ros.models.camcue.sample import SECOND_PROMPT, Sample
from camcue_ros.models.runtime import model_errors


@dataclass(frozen=True, eq=False)
class FirstPass:
    sample: Sample
    camera_pose: Pose  # in the frame of the sample's cameras
    certainty: float
    conversation: Conversation  # read as far as the pose slots
    see: Callable[[Image], Tensor]

    def answer(self, imagined: Image | None = None) -> tuple[str, float]:
        """The first answer and its probability; with the imagined view, the second."""
        conversation, options = self.conversation, self.sample.listed_options
        with model_errors("run CamCue", "grounding.checkpoint"), torch.no_grad(), conversation.aside():
            if imagined is not None:
                conversation.read(second_turn(conversation.backbone, self.see(imagined)))
            if not options:
                return conversation.generate(ANSWER_TOKENS)
            probability, place = weigh_letters(conversation, len(options)).max(0)
            return options[int(place)], float(probability)


def second_turn(backbone: Backbone, view: Tensor) -> list[Tensor]:
    """What follows the pose slots in the second pass. The first answer is left out, lest it be repeated."""
    turn = backbone.user_turn([view], SECOND_PROMPT, first=False)
    return [*turn, backbone.assistant_turn()]
