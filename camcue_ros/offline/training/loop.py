"""One stage's steps, on any number of processes.

A step's samples and dropout follow from the seed and the step's number, and each loss is a mean over the
whole step. So neither a break nor the number of processes changes the result.
"""

import logging
import time
import zlib
from collections import defaultdict
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from torch import nn

from camcue_ros.errors import TrainingError
from camcue_ros.offline.training.recipe import Recipe
from camcue_ros.offline.training.run import Run
from camcue_ros.offline.training.stage import Stage
from camcue_ros.progress import Progress

_MOST_GRADIENT = 1.0
_log = logging.getLogger(__name__)


class Loop:
    def __init__(self, stage: Stage[Any], first: int, recipe: Recipe, accelerator: Accelerator) -> None:
        """`first` is the number of steps in the stages before."""
        self._stage, self._first, self._recipe, self._accelerator = stage, first, recipe, accelerator
        self._pass_size = stage.schedule.pass_size(accelerator.num_processes)
        self._optimizers = stage.requires_grad_(False).optimizers()
        self._peaks = [(group, group["lr"]) for each in self._optimizers for group in each.param_groups]
        self._trained = [value.requires_grad_() for group, _ in self._peaks for value in group["params"]]
        self._model: nn.Module = accelerator.prepare(stage.train())

    def run(self, run: Run, progress: Progress) -> None:
        stage, steps = self._stage, self._stage.schedule.steps
        done = run.step - self._first
        if done:
            run.restore_optimizers(self._optimizers)
        elif not self._first:
            self._validate(0)
        saved = time.monotonic()
        for step in progress(range(done, steps), stage.title):
            figures = self._step(step)
            self._accelerator.log(
                {f"{stage.name}/{k}": v for k, v in figures.items()}, self._first + step + 1
            )
            if (step + 1) % self._recipe.validate_every == 0 or step + 1 == steps:
                self._validate(step + 1)
            if step + 1 == steps or time.monotonic() - saved >= self._recipe.save_every:
                run.save(self._first + step + 1, self._optimizers, write=self._accelerator.is_main_process)
                saved = time.monotonic()

    def _step(self, step: int) -> dict[str, float]:
        stage, schedule, accelerator = self._stage, self._stage.schedule, self._accelerator
        starts = range(step * schedule.batch_size, (step + 1) * schedule.batch_size, self._pass_size)
        starts = starts[accelerator.process_index :: accelerator.num_processes]
        passes = [[stage.draw(start + offset) for offset in range(self._pass_size)] for start in starts]
        parts = [stage.parts(items) for items in passes]
        totals = self._summed({name: sum(own[name].count for own in parts) for name in parts[0]})

        losses = dict.fromkeys(totals, 0.0)
        for start, items, own in zip(starts, passes, parts, strict=True):
            torch.manual_seed(zlib.crc32(f"{self._recipe.seed} {stage.name} {start}".encode()))
            with nullcontext() if start == starts[-1] else accelerator.no_sync(self._model):
                means = self._model(items)
                shares = {name: means[name] * own[name].count / max(totals[name], 1) for name in totals}
                loss = sum(own[name].weight * share for name, share in shares.items())
                # The processes' gradients are averaged, and these shares must add up.
                accelerator.backward(loss * accelerator.num_processes)
            losses = {name: losses[name] + share.item() for name, share in shares.items()}

        gradient = float(accelerator.clip_grad_norm_(self._trained, _MOST_GRADIENT))
        if not np.isfinite(gradient):
            raise TrainingError(
                f"Training diverged at step {step + 1} of the {stage.name} stage. The last save is intact. "
                "Start again with lower learning rates, or with precision=float32."
            )
        for group, peak in self._peaks:
            group["lr"] = peak * schedule.rate(step)
        for optimizer in self._optimizers:
            optimizer.step()
            optimizer.zero_grad()
        figures = {f"{name} loss": loss for name, loss in self._summed(losses).items() if totals[name]}
        return figures | {"gradient norm": gradient, "rate": self._peaks[0][0]["lr"]}

    def _summed(self, values: dict[str, Any]) -> dict[str, float]:
        """Over the processes."""
        own = torch.tensor(list(values.values()), dtype=torch.float32, device=self._accelerator.device)
        return dict(zip(values, self._accelerator.reduce(own, "sum").tolist(), strict=True))

    @torch.no_grad()
    def _validate(self, step: int) -> None:
        stage, accelerator, size = self._stage.eval(), self._accelerator, self._pass_size
        own = stage.validation[accelerator.process_index :: accelerator.num_processes]
        with accelerator.autocast():
            measured = [
                stage.measure([make() for make in own[at : at + size]]) for at in range(0, len(own), size)
            ]
        stage.train()
        values: dict[str, list[float]] = defaultdict(list)
        for batch in gather_object(measured):
            for name, some in batch.items():
                values[name] += some
        figures = {
            name: float((np.median if name.endswith("error") else np.mean)(some))
            for name, some in values.items()
            if some
        }
        accelerator.log({f"validation/{name}": value for name, value in figures.items()}, self._first + step)
        if figures and accelerator.is_main_process:
            listed = ", ".join(f"{name} {value:.3g}" for name, value in figures.items())
            _log.info("%s, step %d: %s", stage.title, step, listed)
