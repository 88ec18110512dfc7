"""The VLM's outputs, kept on disk. It takes seconds a question, and would dominate a second run."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from unittest.mock import patch

import numpy as np

from camcue_ros import models
from camcue_ros.geometry.arrays import Array, Image
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.memory.keyframe import Attachment
from camcue_ros.models.vlm import Vlm


@contextmanager
def cached_vlm(folder: Path | None) -> Iterator[None]:
    """An output is used again only for the same model, code, words and pixels."""
    store, plain_reply, plain_choose = AttachmentCache(folder), Vlm.reply, Vlm.choose

    def stored(vlm: Vlm, words: object, images: Sequence[Image], run: Callable[[], Attachment]) -> Attachment:
        key = repr((_code_digest(), vlm.dtype, vlm.on_gpu, words, [image.shape for image in images]))
        return store.stored(vlm.load().name, key.encode() + b"".join(map(np.ndarray.tobytes, images)), run)

    def reply(vlm: Vlm, prompt: str, images: Sequence[Image] = (), max_tokens: int = 64) -> tuple[str, float]:
        def run() -> Attachment:
            text, probability = plain_reply(vlm, prompt, images, max_tokens)
            return {"text": np.array(text), "probability": np.array(probability)}

        output = stored(vlm, (prompt, max_tokens), images, run)
        return str(output["text"]), float(output["probability"])

    def choose(vlm: Vlm, prompt: str, options: Sequence[str], images: Sequence[Image]) -> Array:
        def run() -> Attachment:
            return {"probabilities": plain_choose(vlm, prompt, options, images)}

        return stored(vlm, (prompt, tuple(options)), images, run)["probabilities"]

    with patch.multiple(Vlm, reply=reply, choose=choose):
        yield


@cache
def _code_digest() -> str:
    """A digest of the code that runs the VLM, so that a change to it shows in the score."""
    folder = Path(models.__file__).parent
    sources = [folder / "vlm.py", folder / "hub.py", *sorted(folder.glob("backbones/*.py"))]
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest() + version("transformers")
