"""The settings and weights that each method runs with, and the digest that tells one setup from another."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from camcue_ros import __version__
from camcue_ros.config import Settings, entries, override
from camcue_ros.errors import CheckpointError
from camcue_ros.models.backbones.choosing import best_that_fits
from camcue_ros.models.camcue.checkpoint import Checkpoint, read_checkpoint
from camcue_ros.models.runtime import choose_device

_NO_EFFECT = ("cache_folder", "node.", "navigation.")
_NAMES_WEIGHTS = (".model", ".verifier", ".tagger", ".lvsm_checkpoint")


@dataclass(frozen=True, eq=False)
class Setup:
    settings: Settings  # vlm.model names the backbone
    checkpoint: Checkpoint | None = None  # held in memory, so training may replace its files meanwhile

    @cached_property
    def weights(self) -> str:
        """The checkpoint's digest."""
        if self.checkpoint is None:
            return ""
        content = hashlib.sha256()
        for _, tensor in sorted(self.checkpoint.tensors.items()):
            content.update(tensor.float().numpy().tobytes())
        return digest(content.hexdigest(), self.checkpoint.shape)

    @cached_property
    def key(self) -> str:
        used = [entry for entry in entries(self.settings) if not entry.name.startswith(_NO_EFFECT)]
        files = [_dates(str(entry.value)) for entry in used if entry.name.endswith(_NAMES_WEIGHTS)]
        values = [(entry.name, entry.value) for entry in used]
        return digest(__version__, self.weights, choose_device(self.settings.device).type, values, files)


class Setups:
    """Reads the checkpoints, and loads no model. Raises CheckpointError."""

    def __init__(self, settings: Settings, checkpoint: str = "", qa_checkpoint: str = "") -> None:
        self.settings = override(settings, {"grounding.checkpoint": "", "grounding.method": "auto"})
        self.camcue = self._trained(checkpoint or settings.grounding.checkpoint)
        if self.camcue and self.camcue.checkpoint and not self.camcue.checkpoint.knows_poses:
            raise CheckpointError(
                f"The checkpoint {self.camcue.checkpoint.name} was trained without poses, so it gives none. "
                "Give it as --qa-checkpoint."
            )
        self.qa_only = self._trained(qa_checkpoint)

    def of(self, method: str) -> Setup:
        if method == "pipeline":
            return self._configured
        if method == "base":
            return self._base
        setup = self.qa_only if method == "qa-only" else self.camcue
        assert setup
        return setup

    @cached_property
    def _base(self) -> Setup:
        trained = self.camcue or self.qa_only
        return Setup(trained.settings) if trained else self._configured

    @cached_property
    def _configured(self) -> Setup:
        """On a GPU, `auto` depends on the free memory, so it is settled once."""
        is_auto, device = self.settings.vlm.model == "auto", choose_device(self.settings.device)
        return Setup(self._on(best_that_fits(device).name) if is_auto else self.settings)

    def _trained(self, name: str) -> Setup | None:
        if not name:
            return None
        checkpoint, is_auto = read_checkpoint(name), self.settings.vlm.model == "auto"
        return Setup(self._on(checkpoint.backbone) if is_auto else self.settings, checkpoint)

    def _on(self, backbone: str) -> Settings:
        return override(self.settings, {"vlm.model": backbone})


def digest(*parts: object) -> str:
    """Of values whose `repr` is their whole content."""
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()[:16]


def _dates(name: str) -> list[tuple[int, int]]:
    """The sizes and times of a local model's files, which are too large to read for this."""
    path = Path(name).expanduser()
    files = sorted(path.iterdir()) if name and path.is_dir() else [path]
    return [(file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]
