"""CamCue's stages: the paper's training, and an optional head start for the pose parts before it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor, nn
from torch.optim import Adam, Optimizer

from camcue_ros.geometry.arrays import Image, Pose
from camcue_ros.geometry.poses import angle_between, distance_between, mean_pose
from camcue_ros.models.camcue.network import CamCue
from camcue_ros.models.camcue.rigid import nearest_rigid
from camcue_ros.models.camcue.sample import Sample
from camcue_ros.offline.datasets.examples import Example
from camcue_ros.offline.training.data import TrainingData
from camcue_ros.offline.training.draws import Deck
from camcue_ros.offline.training.frozen import FrozenStates
from camcue_ros.offline.training.imagined import ImaginedViews, as_shown
from camcue_ros.offline.training.recipe import Recipe
from camcue_ros.offline.training.stage import Part, Schedule, Stage

_SETTLING_RATE = 0.15  # of the head start's
_ROTATION_WEIGHT = 4  # 5 degrees then cost as much as half a metre


class Main(Stage[Sample]):
    """Equations 7 and 8, through the whole network."""

    name = "main"

    def __init__(
        self,
        network: CamCue,
        frozen: FrozenStates,
        imagined: ImaginedViews,
        data: TrainingData,
        recipe: Recipe,
    ) -> None:
        super().__init__()
        self.network, self._frozen, self._imagined, self._recipe = network, frozen, imagined, recipe
        self.schedule = Schedule(recipe.steps, recipe.batch_size, recipe.device_batch, recipe.warmup)
        self.validation = [partial(self._sample, example, second_pass=False) for example in data.validation]
        self._posed = Deck(data.train, [recipe.seed, 1], recipe.mixed_context)
        self._unposed = Deck(data.unposed, [recipe.seed, 2])

    def optimizers(self) -> list[Optimizer]:
        return [
            Adam(self.network.pose_parameters().items(), self._recipe.pose_rate, fused=True),
            Adam(self.network.lora_parameters().items(), self._recipe.lora_rate, fused=True),
        ]

    def draw(self, index: int) -> Sample:
        deck = self._posed
        if self._unposed.examples:
            rounds, place = divmod(index, self._recipe.unposed_every + 1)
            is_unposed = place == self._recipe.unposed_every
            deck, index = (self._unposed, rounds) if is_unposed else (deck, index - rounds)
        example, rng = deck.deal(index)
        return self._sample(example, second_pass=rng.random() < self._recipe.second_pass)

    def parts(self, items: Sequence[Sample]) -> dict[str, Part]:
        tokens = sum(len(self.network.reply_ids(sample)) for sample in items)
        posed = sum(sample.camera_pose is not None for sample in items)
        return {"language": Part(1, tokens), "pose": Part(self._recipe.pose_weight, posed)}

    def forward(self, items: Sequence[Sample]) -> dict[str, Tensor]:
        loss = self.network(items)
        return {"language": loss.language, "pose": loss.pose}

    def measure(self, items: Sequence[Sample]) -> dict[str, list[float]]:
        passes = [self.network.first_pass(sample) for sample in items]
        right = [100.0 * (each.answer()[0] == each.sample.answer) for each in passes if each.sample.options]
        return _pose_errors(items, [each.camera_pose for each in passes]) | {"first answers right": right}

    def _sample(self, example: Example, second_pass: bool) -> Sample:
        sample = replace(example.sample(self._frozen.view), answer=example.answer)
        if not (self._recipe.poses and example.target and example.target.camera):
            return replace(sample, cameras=())
        shown = self._imagine(example, sample) if second_pass and example.answer else None
        return replace(sample, camera_pose=example.target.camera.camera_pose, target_image=shown)

    def _imagine(self, example: Example, sample: Sample) -> Image:
        """At the network's own pose, so that it learns how far to trust the views that it will be given."""
        self.network.eval()  # as at a query: no dropout
        camera_pose = self.network.first_pass(sample).camera_pose
        self.network.train(self.training)
        # To the millimetre, or pixels would magnify the rounding that differs with the number of processes.
        return as_shown(self._imagined.draw(example, nearest_rigid(camera_pose.round(3))))


class HeadStart(Stage[Sample]):
    """The ray encoder and the pose adapter alone, on the frozen backbone's states.

    No step runs the backbone, so a sample costs under a hundredth of one in the main stage. The slots'
    states would need it, so their share in the queries starts at zero, and the main stage grows it.
    """

    def __init__(
        self, network: CamCue, frozen: FrozenStates, data: TrainingData, recipe: Recipe, settling: bool
    ) -> None:
        """Redrawn context teaches it to read the words. In `settling`, it learns to weigh the views too."""
        super().__init__()
        own = recipe.head_start
        self.name = "settling" if settling else "head start"
        if settling:
            own = replace(own, steps=own.settling, rate=_SETTLING_RATE * own.rate, mixed_context=0)
        self.network, self._frozen, self._rate = network, frozen, own.rate
        self.schedule = Schedule(own.steps, own.batch_size, own.batch_size, recipe.warmup)
        self.validation = [partial(self._sample, example) for example in data.validation]
        self._deck = Deck(data.train, [recipe.seed, 0], own.mixed_context)
        nn.init.zeros_(network.pose_adapter.slot_shares)

    def optimizers(self) -> list[Optimizer]:
        named = self.network.pose_parameters().items()
        trained = {name: value for name, value in named if "slot" not in name and "fusion" not in name}
        matrices = {name: value for name, value in trained.items() if value.ndim == 2 and "weight" in name}
        return [
            torch.optim.Muon(matrices.items(), self._rate, adjust_lr_fn="match_rms_adamw"),
            Adam([each for each in trained.items() if each[0] not in matrices], self._rate / 2, fused=True),
        ]

    def draw(self, index: int) -> Sample:
        return self._sample(self._deck.deal(index)[0])

    def parts(self, items: Sequence[Sample]) -> dict[str, Part]:
        return {"pose": Part(1, len(items))}

    def forward(self, items: Sequence[Sample]) -> dict[str, Tensor]:
        # Squared errors, as in equation 8, would leave the rotation a twentieth of the loss.
        error = (self._regress(items) - self.network.true_poses(items))[:, :3]
        metres, turn = error[..., 3].norm(dim=1), error[..., :3].flatten(1).norm(dim=1)
        return {"pose": (metres + _ROTATION_WEIGHT * turn).mean()}

    def measure(self, items: Sequence[Sample]) -> dict[str, list[float]]:
        matrices = zip(items, self._regress(items).double().cpu().numpy(), strict=True)
        return _pose_errors(
            items, [s.cameras[0].camera_pose @ nearest_rigid(matrix) for s, matrix in matrices]
        )

    def _regress(self, items: Sequence[Sample]) -> Tensor:
        words = [self._frozen.words(sample.viewpoint_text).to(self.network.slots) for sample in items]
        views = [[self.network.see(tokens) for tokens in sample.images] for sample in items]
        return self.network.regress_poses(items, words, views)

    def _sample(self, example: Example) -> Sample:
        assert example.target and example.target.camera
        return replace(example.sample(self._frozen.view), camera_pose=example.target.camera.camera_pose)


def _pose_errors(samples: Sequence[Sample], poses: Sequence[Pose]) -> dict[str, list[float]]:
    """In degrees and metres, beside those of the mean of the context poses."""
    posed = [
        (s.camera_pose, pose, s) for s, pose in zip(samples, poses, strict=True) if s.camera_pose is not None
    ]
    found = [(true, pose) for true, pose, _ in posed]
    guessed = [(true, mean_pose([camera.camera_pose for camera in s.cameras])) for true, _, s in posed]
    errors = {}
    for whose, pairs in (("", found), ("baseline ", guessed)):
        errors[f"{whose}rotation error"] = [math.degrees(angle_between(*pair)) for pair in pairs]
        errors[f"{whose}translation error"] = [distance_between(*pair) for pair in pairs]
    return errors
