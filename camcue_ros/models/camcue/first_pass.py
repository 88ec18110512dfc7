"""What one pass leaves behind: the pose, and a cache from which both answers are read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from camcue_ros.geometry.arrays import Pose
from camcue_ros.models.backbones.base import Backbone
from camcue_ros.models.backbones.choices import ANSWER_TOKENS, weigh_letters
from camcue_ros.models.backbones.conversation import Conversation
from camcue_ros.models.camcue.sample import SECOND_PROMPT, Picture, Sample
from camcue_ros.models.runtime import model_errors


@dataclass(frozen=True, eq=False)
class FirstPass:
    sample: Sample
    camera_pose: Pose  # in the frame of the sample's cameras
    certainty: float
    conversation: Conversation  # read as far as the pose slots
    see: Callable[[Picture], Tensor]  # at the size that the network is trained on

    def answer(self, imagined: Picture | None = None) -> tuple[str, float]:
        """The first answer and its probability; with the imagined view, the second."""
        return self.answers([imagined])[0]

    def answers(self, imagined: Sequence[Picture | None]) -> list[tuple[str, float]]:
        """`answer` for each. With options, they share one pass."""
        backbone, options = self.conversation.backbone, self.sample.listed_options
        with model_errors("run CamCue", "grounding.checkpoint"), torch.no_grad():
            turns = [[] if view is None else second_turn(backbone, self.see(view)) for view in imagined]
            if not options:
                return [self._generate(turn) for turn in turns]
            weights = weigh_letters(self.conversation, len(options), turns)
            return [(options[int(row.argmax())], float(row.max())) for row in weights]

    def _generate(self, turn: list[Tensor]) -> tuple[str, float]:
        with self.conversation.aside():
            if turn:
                self.conversation.read(turn)
            return self.conversation.generate(ANSWER_TOKENS)


def second_turn(backbone: Backbone, imagined: Tensor) -> list[Tensor]:
    """What follows the pose slots in the second pass. The first answer is left out, lest it be repeated."""
    return [*backbone.user_turn([imagined], SECOND_PROMPT, first=False), backbone.assistant_turn()]
