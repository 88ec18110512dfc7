"""What the frozen backbone makes of a picture or of a viewpoint's words, worked out once."""

from collections.abc import Callable, Hashable
from pathlib import Path

import torch
from torch import Tensor

from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.models.backbones.base import Backbone
from camcue_ros.models.camcue.checkpoint import fingerprint
from camcue_ros.offline.datasets.examples import Shot

_MOST_BYTES = 2**31  # in memory. Samples come in random order, so evicting would gain nothing


class FrozenStates:
    """Rounded to 16 bits whether new or stored, so that a run does not depend on what is stored."""

    def __init__(self, backbone: Backbone, view_tokens: int, folder: Path | None) -> None:
        self._backbone, self._view_tokens, self._disk = backbone, view_tokens, AttachmentCache(folder)
        self._kept: dict[Hashable, Tensor] = {}
        self._bytes = 0
        self._model = f"{backbone.name} {backbone.model.dtype} {fingerprint(backbone).tolist()}"

    def view(self, shot: Shot) -> Tensor:
        """(rows, columns, width) visual tokens."""
        kind = f"{self._view_tokens} visual tokens"
        return self._get(shot, kind, shot.content, lambda: self._backbone.see(shot.read(), self._view_tokens))

    def words(self, text: str) -> Tensor:
        """(tokens, width) hidden states of a prompt's first piece. Only for as long as LoRA is untrained."""
        return self._get(text, "word states", text.encode, lambda: self._read(text))

    def _read(self, text: str) -> Tensor:
        backbone = self._backbone
        embeddings, positions = backbone.join(backbone.user_turn([], "", lead=text)[:1])
        return backbone(embeddings[None], positions.unsqueeze(-2))[0]

    def _get(
        self, key: Hashable, kind: str, content: Callable[[], bytes], compute: Callable[[], Tensor]
    ) -> Tensor:
        if key in self._kept:
            return self._kept[key]
        with torch.no_grad(), torch.autocast(self._backbone.device.type, enabled=False):
            stored = self._disk.stored(
                f"{kind} of {self._model}", content(), lambda: {"states": compute().half().cpu().numpy()}
            )
        states = torch.from_numpy(stored["states"])
        if self._bytes < _MOST_BYTES:
            self._kept[key], self._bytes = states, self._bytes + states.nbytes
        return states
