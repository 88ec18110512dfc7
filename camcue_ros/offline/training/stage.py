"""What the training loop needs to know of a network and its data."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from torch import Tensor, nn
from torch.optim import Optimizer

Item = TypeVar("Item")


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int
    device_batch: int
    warmup: float

    def pass_size(self, processes: int) -> int:
        """The most samples, up to `device_batch`, that divide each process's share of a step."""
        share = self.batch_size // processes
        return max(size for size in range(1, self.device_batch + 1) if share % size == 0)

    def rate(self, step: int) -> float:
        """The share of the peak learning rate, at a step counted from 0."""
        rising = math.ceil(self.warmup * self.steps)
        if step < rising:
            return (step + 1) / rising
        return (1 + math.cos(math.pi * (step - rising) / (self.steps - rising))) / 2


@dataclass(frozen=True, eq=False)
class Part:
    """One term of the loss."""

    weight: float
    count: int  # of what it is the mean over: samples, or tokens


class Stage(nn.Module, ABC, Generic[Item]):
    """A stretch of training with one loss and one schedule."""

    name: str
    schedule: Schedule
    validation: Sequence[Callable[[], Item]]  # made when needed, as they may be large

    @property
    def title(self) -> str:
        return self.name[0].upper() + self.name[1:]

    @abstractmethod
    def optimizers(self) -> list[Optimizer]:
        """New ones, at their peak learning rates, over the named parameters that it trains."""

    @abstractmethod
    def draw(self, index: int) -> Item:
        """The sample of that number. It depends on that and the weights, so any process can draw any."""

    @abstractmethod
    def parts(self, items: Sequence[Item]) -> dict[str, Part]: ...

    @abstractmethod
    def forward(self, items: Sequence[Item]) -> dict[str, Tensor]:
        """Each part's mean over the items."""

    @abstractmethod
    def measure(self, items: Sequence[Item]) -> dict[str, list[float]]:
        """Figures of validation items. Those named "... error" are reported as medians, others as means."""
