"""Per-keyframe work, done once: kept on the keyframe, and on disk for recordings."""

import hashlib
import logging
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from camcue_ros.memory.keyframe import Attachment, Keyframe

_FORMAT = "v1"
_log = logging.getLogger(__name__)


class AttachmentCache:
    """Files are named by the model and the pixels, so any recording of the same image shares them."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder

    def get(
        self, keyframe: Keyframe, model: str, compute: Callable[[], Attachment], depends_on: bytes = b""
    ) -> Attachment:
        """The keyframe's attachment from `model`. `depends_on` is any input beside the keyframe's image."""
        if model not in keyframe.attachments:
            inputs = b""
            if self._folder is not None:
                inputs = str(keyframe.image.shape).encode() + depends_on + keyframe.image.tobytes()
            keyframe.attachments[model] = self.stored(model, inputs, compute)
        return keyframe.attachments[model]

    def stored(self, model: str, inputs: bytes, compute: Callable[[], Attachment]) -> Attachment:
        """What `model` makes of `inputs`, from disk where it is there."""
        if self._folder is None:
            return compute()
        digest = hashlib.sha256(model.encode() + inputs)
        path = self._folder / _FORMAT / f"{digest.hexdigest()[:32]}.npz"
        with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(path) as stored:
            return dict(stored)
        attachment = compute()
        try:
            _write(path, attachment)
        except OSError as error:
            _log.warning("Caching is off: %s. Set cache_folder to a writable folder.", error)
            self._folder = None
        return attachment


def _write(path: Path, attachment: Attachment) -> None:
    """Unlike `files.replacing`, it lets processes write the same entry at once, and waits for no disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        partial = Path(scratch, path.name)
        np.savez(partial, **attachment)  # type: ignore[arg-type]
        partial.replace(path)
