"""A run's folder: the weights to use, and the state to resume from.

The state is one safetensors file. Accelerate's own would pickle the optimiser and repeat the frozen backbone.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.optim import Optimizer

from camcue_ros.config.fields import entries
from camcue_ros.errors import TrainingError
from camcue_ros.files import PARTIAL, replacing
from camcue_ros.offline.training.recipe import FREE_SETTINGS, Recipe

STATE, LOGS = "state.safetensors", "tensorboard"
_VERSION = "1"
_WEIGHTS = "weights"


class Run:
    def __init__(self, folder: Path, recipe: Recipe, data_digest: str) -> None:
        """Raises TrainingError if the folder holds anything but an earlier part of this same run."""
        self.folder, self.step, self._data_digest = folder, 0, data_digest
        self._settings = {e.name: e.value for e in entries(recipe) if e.name not in FREE_SETTINGS}
        self._stored: dict[str, Tensor] = {}
        self._parameters: Mapping[str, nn.Parameter] = {}
        self._export: Callable[[Path], None] | None = None
        if (folder / STATE).exists():
            self._read(folder / STATE)
        elif folder.exists() and any(
            entry.name != LOGS and entry.suffix != PARTIAL for entry in folder.iterdir()
        ):
            raise TrainingError(f"{folder} holds other files. Give --out a new or empty folder.")

    def follow(self, parameters: Mapping[str, nn.Parameter], export: Callable[[Path], None]) -> None:
        """Restores the parameters. Each save stores them, and has `export` write them for use."""
        self._parameters, self._export = parameters, export
        if self.step:
            for name, parameter in parameters.items():
                parameter.data.copy_(self._stored.pop(f"{_WEIGHTS}/{name}"))

    def restore_optimizers(self, optimizers: Sequence[Optimizer]) -> None:
        states = {name: (optimizer.state, value) for optimizer, name, value in _named(optimizers)}
        while self._stored:
            key, value = self._stored.popitem()
            kind, name = key.split("/")
            state, parameter = states[name]
            state[parameter][kind] = value.to(parameter.device, copy=True)

    def save(self, step: int, optimizers: Sequence[Optimizer], write: bool) -> None:
        """Each file is replaced whole or not at all."""
        self.step = step
        if not write:
            return
        tensors = {f"{_WEIGHTS}/{name}": value.detach() for name, value in self._parameters.items()}
        for optimizer, name, parameter in _named(optimizers):
            tensors |= {f"{kind}/{name}": value for kind, value in optimizer.state.get(parameter, {}).items()}
        described = {"step": step, "data": self._data_digest, "settings": self._settings}
        try:
            with replacing(self.folder / STATE) as partial:
                save_file(tensors, partial, {"version": _VERSION, "run": json.dumps(described)})
            self.export()
        except (OSError, SafetensorError) as error:
            raise TrainingError(
                f"Could not write to {self.folder}: {error}. Free space, and run the same command to go on."
            ) from error

    def export(self) -> None:
        assert self._export
        self._export(self.folder)

    def _read(self, path: Path) -> None:
        try:
            with safe_open(path, "pt") as file:
                metadata = file.metadata() or {}
                if metadata["version"] != _VERSION:
                    raise TrainingError(
                        f"{path} has format version {metadata['version']}. Upgrade camcue_ros."
                    )
                described = json.loads(metadata["run"])
                self._stored = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118 (no dict)
        except (OSError, SafetensorError, KeyError, ValueError) as error:
            raise TrainingError(f"{path} is damaged ({error}). Restore it, or give another --out.") from None
        remedy = "Give the same to carry on, or another --out."
        for name, value in self._settings.items():
            if (earlier := described["settings"].get(name, value)) != value:
                raise TrainingError(f"{self.folder} was begun with {name}={earlier}, not {value}. {remedy}")
        if described["data"] != self._data_digest:
            raise TrainingError(f"{self.folder} was begun with other examples. {remedy}")
        self.step = described["step"]


def _named(optimizers: Sequence[Optimizer]) -> Iterator[tuple[Optimizer, str, Tensor]]:
    for optimizer in optimizers:
        for group in optimizer.param_groups:
            for name, parameter in zip(group["param_names"], group["params"], strict=True):
                yield optimizer, name, parameter
