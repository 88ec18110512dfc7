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
from camcue_ros.models.camcue.sample import Picture, Sample
from camcue_ros.models.camcue.shape import CamCueShape
from camcue_ros.models.runtime import upload


class CamCue(nn.Module):
    """Adds LoRA to `backbone` in place. What it adds is float32, whatever the backbone's precision."""

    def __init__(self, backbone: Backbone, shape: CamCueShape, lora_dropout: float = 0.0) -> None:
        super().__init__()
        self.backbone, self.shape, width = backbone, shape, backbone.width
        self.ray_encoder = RayEncoder(backbone.merge_size, shape.ray_patch_width, width)
        self.fusion = Fusion(width)
        self.slots = nn.Parameter(0.02 * torch.randn(shape.slots, width))
        self.pose_adapter = PoseAdapter(width, shape)
        add_lora(backbone.language_model, shape.lora_rank, shape.lora_alpha, lora_dropout)
        self.to(backbone.device).eval()

    def pose_parameters(self) -> dict[str, nn.Parameter]:
        """With `lora_parameters`, all that is trained. The paper gives the two different learning rates."""
        return {name: value for name, value in self.named_parameters() if not name.startswith("backbone.")}

    def lora_parameters(self) -> dict[str, nn.Parameter]:
        named = lora_parameters(self.backbone.language_model)
        return {f"lora.{name}": value for name, value in named.items()}

    @torch.no_grad()
    def see(self, picture: Picture) -> Tensor:
        """(rows, columns, width) visual tokens, at the size that this network is trained on."""
        tokens = (
            picture if isinstance(picture, Tensor) else self.backbone.see(picture, self.shape.view_tokens)
        )
        return tokens.to(self.slots)

    def prompt(self, sample: Sample) -> list[Tensor]:
        """The viewpoint's words, the views, the question, and the pose slots that open the reply."""
        views = [self.see(picture) for picture in sample.images]
        if sample.cameras:
            rays = self._rays([sample], [views]).split([view.shape[:2].numel() for view in views])
            views = [self.fusion(view, own.view_as(view)) for view, own in zip(views, rays, strict=True)]
        turn = self.backbone.user_turn(views, sample.question_text, lead=sample.viewpoint_text)
        return [*turn, self.backbone.assistant_turn(), self.slots]

    @torch.no_grad()
    def first_pass(self, sample: Sample) -> FirstPass:
        """Without cameras, the pose is relative to the first image's camera, and untrained for that."""
        prompt, conversation = self.prompt(sample), Conversation(self.backbone)
        matrix = self._read_poses([sample], [prompt], [conversation.read(prompt)])[0].double().cpu().numpy()
        if not np.isfinite(matrix).all():
            raise ModelError("CamCue's pose is not finite. Check grounding.checkpoint: did training diverge?")
        origin = sample.cameras[0].camera_pose if sample.cameras else np.eye(4)
        return FirstPass(sample, origin @ nearest_rigid(matrix), certainty(matrix), conversation, self.see)

    def forward(self, batch: Sequence[Sample]) -> Loss:
        """Samples may differ in length, in their views, and in having a pose or an answer."""
        prompts = [self.prompt(sample) for sample in batch]
        replies = [self.reply_ids(sample) for sample in batch]
        hidden = self._read([p + self._ending(s, r) for p, s, r in zip(prompts, batch, replies, strict=True)])

        # The state before each token of a reply predicts it.
        states = [row[-1 - len(reply) : -1] for row, reply in zip(hidden, replies, strict=True)]
        ids = torch.tensor([token for reply in replies for token in reply], device=self.slots.device).long()
        language = F.cross_entropy(self.backbone.logits(torch.cat(states)), ids, reduction="sum")

        pose = language.new_zeros(())
        if posed := [
            row for row in zip(batch, prompts, hidden, strict=True) if row[0].camera_pose is not None
        ]:
            samples, posed_prompts, posed_hidden = zip(*posed, strict=True)
            pose = pose_loss(self._read_poses(samples, posed_prompts, posed_hidden), self.true_poses(samples))
        return Loss(language / max(len(ids), 1), pose)

    def regress_poses(
        self,
        batch: Sequence[Sample],
        words: Sequence[Tensor],
        views: Sequence[Sequence[Tensor]],
        slots: Tensor | None = None,
    ) -> Tensor:
        """(batch, 4, 4) in each first camera's frame, from the words' states and the views' fused tokens."""
        visual = [torch.cat([view.flatten(0, 1) for view in own]) for own in views]
        return self.pose_adapter([each.float() for each in words], visual, self._rays(batch, views), slots)

    def true_poses(self, batch: Sequence[Sample]) -> Tensor:
        """What `regress_poses` should give."""
        poses = [_relative(sample.camera_pose, sample) for sample in batch if sample.camera_pose is not None]
        return torch.from_numpy(np.stack(poses)).to(self.slots)

    def reply_ids(self, sample: Sample) -> list[int]:
        """The tokens that the language loss covers."""
        return [*self.backbone.reply_ids(sample.reply), self.backbone.end_of_turn] if sample.answer else []

    def _rays(self, batch: Sequence[Sample], views: Sequence[Sequence[Tensor]]) -> Tensor:
        """(tokens, width) for all the views in order; zero for a lone sample without cameras."""
        patches = [
            self.ray_encoder.patches(
                _relative(camera.camera_pose, sample), camera.intrinsics, *view.shape[:2]
            )
            for sample, own in zip(batch, views, strict=True)
            for camera, view in zip(sample.cameras, own, strict=False)
        ]
        if not patches:
            return torch.zeros_like(torch.cat([view.flatten(0, 1) for view in views[0]]))
        return self.ray_encoder(upload(torch.from_numpy(np.concatenate(patches)).float(), self.slots.device))

    def _ending(self, sample: Sample, reply: list[int]) -> list[Tensor]:
        """What follows the slots in training."""
        if not reply or sample.target_image is None:
            return [self.backbone.embed(reply)]
        return [*second_turn(self.backbone, self.see(sample.target_image)), self.backbone.embed(reply)]

    def _read(self, sequences: list[list[Tensor]]) -> list[Tensor]:
        """Each sequence's hidden states, from one batch padded on the right."""
        embeddings, positions = zip(*map(self.backbone.join, sequences), strict=True)
        padded_positions = pad_sequence([each.movedim(-1, 0) for each in positions]).transpose(0, -1)
        hidden = self.backbone(pad_sequence(list(embeddings), batch_first=True), padded_positions)
        return [row[: len(tokens)] for row, tokens in zip(hidden, embeddings, strict=True)]

    def _read_poses(
        self, batch: Sequence[Sample], prompts: Sequence[list[Tensor]], hidden: Sequence[Tensor]
    ) -> Tensor:
        """Reads the states of the prompts alone. Attention is causal, so they know nothing of any answer."""
        words, slots = [], []
        for prompt, row in zip(prompts, hidden, strict=True):
            end = sum(piece.shape[:-1].numel() for piece in prompt)
            words.append(row[: len(prompt[0])])
            slots.append(row[end - len(self.slots) : end])
        views = [[piece for piece in prompt if piece.ndim == 3] for prompt in prompts]
        return self.regress_poses(batch, words, views, torch.stack(slots).float())


def _relative(camera_pose: Pose, sample: Sample) -> Pose:
    """In the first context camera's frame, so that the map's origin does not matter."""
    return invert(sample.cameras[0].camera_pose) @ camera_pose
