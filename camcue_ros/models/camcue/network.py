"""CamCue around a backbone: figure 2 of the paper."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from camcue_ros.errors import ModelError
from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.poses import invert
from camcue_ros.models.backbones.base import Backbone
from camcue_ros.models.backbones.conversation import Conversation
from camcue_ros.models.camcue.first_pass import FirstPass, second_turn
from camcue_ros.models.camcue.fusion import Fusion
from camcue_ros.models.camcue.lora import add_lora, lora_parameters
from camcue_ros.models.camcue.loss import Loss, pose_loss
from camcue_ros.models.camcue.pose_adapter import PoseAdapter
from camcue_ros.models.camcue.ray_encoder import RayEncoder
from camcue_ros.models.camcue.rigid import certainty, nearest_rigid
from camcue_ros.models.camcue.sample import Sample
from camcue_ros.models.camcue.shape import CamCueShape


class CamCue(nn.Module):
    """Adds LoRA to `backbone` in place. What it adds is float32, whatever the backbone's precision."""

    def __init__(self, backbone: Backbone, shape: CamCueShape) -> None:
        super().__init__()
        self.backbone, self.shape, width = backbone, shape, backbone.width
        self.ray_encoder = RayEncoder(backbone.patch_size, backbone.merge_size, shape.ray_patch_width, width)
        self.fusion = Fusion(width)
        self.slots = nn.Parameter(0.02 * torch.randn(shape.slots, width))
        self.pose_adapter = PoseAdapter(width, shape.heads, shape.query_width)
        add_lora(backbone.language_model, shape.lora_rank, shape.lora_alpha, 0.1)
        self.to(backbone.device).eval()

    def pose_parameters(self) -> dict[str, nn.Parameter]:
        """With `lora_parameters`, all that is trained. The paper gives the two different learning rates."""
        return {name: value for name, value in self.named_parameters() if not name.startswith("backbone.")}

    def lora_parameters(self) -> dict[str, nn.Parameter]:
        named = lora_parameters(self.backbone.language_model)
        return {f"lora.{name}": value for name, value in named.items()}

    def prompt(self, sample: Sample) -> list[Tensor]:
        """The views, the words, and the pose slots that open the reply."""
        with torch.no_grad():
            views = [self.backbone.see(image).float() for image in sample.images]
        for index, camera in enumerate(sample.cameras):
            rows, columns, _ = views[index].shape
            camera_pose = _relative(camera.camera_pose, sample)
            rays = self.ray_encoder(self.ray_encoder.ray_map(camera_pose, camera.intrinsics, rows, columns))
            views[index] = self.fusion(views[index], rays)
        return [*self.backbone.user_turn(views, sample.prompt), self.backbone.assistant_turn(), self.slots]

    @torch.no_grad()
    def first_pass(self, sample: Sample) -> FirstPass:
        """Without cameras, the pose is relative to the first image's camera, and untrained for that."""
        prompt, conversation = self.prompt(sample), Conversation(self.backbone)
        matrix = self._regress_pose(prompt, conversation.read(prompt)).double().cpu().numpy()
        if not np.isfinite(matrix).all():
            raise ModelError("CamCue's pose is not finite. Check grounding.checkpoint: did training diverge?")
        origin = sample.cameras[0].camera_pose if sample.cameras else np.eye(4)
        return FirstPass(sample, origin @ nearest_rigid(matrix), certainty(matrix), conversation)

    def forward(self, batch: Sequence[Sample]) -> Loss:
        """Samples may differ in length, in their views, and in having a pose or an answer."""
        prompts = [self.prompt(sample) for sample in batch]
        endings, replies = zip(*map(self._ending, batch), strict=True)
        hidden = self._read([prompt + ending for prompt, ending in zip(prompts, endings, strict=True)])

        # The state before each token of a reply predicts it.
        states = [row[-1 - len(reply) : -1] for row, reply in zip(hidden, replies, strict=True)]
        ids = torch.tensor([token for reply in replies for token in reply], device=self.slots.device).long()
        language = F.cross_entropy(self.backbone.logits(torch.cat(states)), ids, reduction="sum")

        errors = []
        for sample, prompt, row in zip(batch, prompts, hidden, strict=True):
            if sample.camera_pose is not None:
                true = torch.from_numpy(_relative(sample.camera_pose, sample)).to(self.slots)
                errors.append(pose_loss(self._regress_pose(prompt, row).float(), true))
        pose = torch.stack(errors).mean() if errors else language.new_zeros(())
        return Loss(language / max(len(ids), 1), pose)

    def _ending(self, sample: Sample) -> tuple[list[Tensor], list[int]]:
        """What follows the slots in training, and the ids of the reply with which it ends."""
        if not sample.answer:
            return [], []
        reply = [*self.backbone.reply_ids(sample.reply), self.backbone.end_of_turn]
        turn = [] if sample.target_image is None else second_turn(self.backbone, sample.target_image)
        return [*turn, self.backbone.embed(reply)], reply

    def _read(self, sequences: list[list[Tensor]]) -> list[Tensor]:
        """Each sequence's hidden states, from one batch padded on the right."""
        embeddings, positions = zip(*map(self.backbone.join, sequences), strict=True)
        padded_positions = pad_sequence([each.movedim(-1, 0) for each in positions]).transpose(0, -1)
        hidden = self.backbone(pad_sequence(list(embeddings), batch_first=True), padded_positions)
        return [row[: len(tokens)] for row, tokens in zip(hidden, embeddings, strict=True)]

    def _regress_pose(self, prompt: list[Tensor], hidden: Tensor) -> Tensor:
        """Reads the states of the prompt alone. Attention is causal, so they know nothing of any answer."""
        lengths = [piece.shape[:-1].numel() for piece in prompt]
        states = hidden[: sum(lengths)].split(lengths)
        text = [state for state, piece in zip(states, prompt, strict=True) if piece.ndim == 2]
        visual = [piece.flatten(0, 1) for piece in prompt if piece.ndim == 3]
        return self.pose_adapter(torch.cat(text).float(), torch.cat(visual))


def _relative(camera_pose: Pose, sample: Sample) -> Pose:
    """In the first context camera's frame, so that the map's origin does not matter."""
    return invert(sample.cameras[0].camera_pose) @ camera_pose
