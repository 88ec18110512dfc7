"""LVSM learns to draw each group's target from its context views."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.optim import Adam, Optimizer

from camcue_ros.models.lvsm.inputs import network_inputs, square_image
from camcue_ros.models.lvsm.network import LvsmNetwork
from camcue_ros.offline.datasets.examples import Example
from camcue_ros.offline.training.data import TrainingData
from camcue_ros.offline.training.draws import Deck
from camcue_ros.offline.training.recipe import Recipe
from camcue_ros.offline.training.stage import Part, Schedule, Stage


@dataclass(frozen=True, eq=False)
class Views:
    images: Tensor
    rays: Tensor
    target: Tensor


class LvsmStage(Stage[Views]):
    name = "LVSM"

    def __init__(self, network: LvsmNetwork, data: TrainingData, recipe: Recipe) -> None:
        super().__init__()
        self.network, self._recipe = network, recipe.lvsm
        self.schedule = Schedule(recipe.steps, recipe.batch_size, recipe.device_batch, recipe.warmup)
        self.validation = [partial(self._views, example) for example in data.validation]
        self._deck = Deck(data.train, [recipe.seed], recipe.mixed_context)

    def optimizers(self) -> list[Optimizer]:
        return [Adam(self.network.named_parameters(), self._recipe.rate, fused=True)]

    def draw(self, index: int) -> Views:
        return self._views(self._deck.deal(index)[0])

    def parts(self, items: Sequence[Views]) -> dict[str, Part]:
        return {"colour": Part(1, len(items))}

    def forward(self, items: Sequence[Views]) -> dict[str, Tensor]:
        return {"colour": self._errors(items).mean()}

    def measure(self, items: Sequence[Views]) -> dict[str, list[float]]:
        errors = self._errors(items)
        return {"colour loss": errors.tolist(), "PSNR": (-10 * errors.log10()).tolist()}

    def _errors(self, items: Sequence[Views]) -> Tensor:
        return torch.stack([F.mse_loss(self.network(v.images, v.rays).float(), v.target) for v in items])

    def _views(self, example: Example) -> Views:
        assert example.target
        size, patch = self._recipe.resolution, self.network.shape.patch
        target = example.target.posed_frame()
        frames = [shot.posed_frame() for shot in example.context[: self._recipe.views]]
        images, rays = network_inputs(frames, target.camera_pose, target.intrinsics, size, patch)
        tensor = partial(torch.tensor, device=next(self.network.parameters()).device)
        return Views(
            tensor(images) / 255, tensor(rays), tensor(square_image(target.image, size, patch)) / 255
        )
