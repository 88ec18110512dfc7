"""Names and phrases as the detector or the verifier encodes them, each computed once."""

import json
from collections import OrderedDict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors import safe_open

from camcue_ros.geometry.arrays import Array
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.models.detector import Detector
from camcue_ros.models.hub import REVISIONS
from camcue_ros.models.matcher import Matcher
from camcue_ros.object_map.kinds import PROMPTS
from camcue_ros.perception.objects.vocabulary import COMMON, Vocabulary

SHIPPED = Path(__file__).with_name("common_names.safetensors")
_TEXT_BATCH = 8  # so that a step is short
_MOST_TEXTS = 2048


def caption(phrase: str) -> str:
    return f"a photo of {'an' if phrase[0] in 'aeiou' else 'a'} {phrase}"


def shipped_key(model: str) -> str:
    return f"{model}@{REVISIONS.get(model)}"


class TextVectors:
    """One model's, for names and phrases."""

    def __init__(self, model: Detector | Matcher, cache: AttachmentCache, lasting: AttachmentCache) -> None:
        """The common names take seconds: the default models' are shipped, and others' go in `lasting`."""
        self._model, self._cache, self._lasting = model, cache, lasting
        self._common = _shipped(model.name)
        self._others: OrderedDict[str, Array] = OrderedDict()
        self._stacked: tuple[Vocabulary, Array] | None = None

    @property
    def is_prepared(self) -> bool:
        return len(self._common) == len(PROMPTS)

    def prepare_some(self) -> bool:
        """Encode a few more of the common names. False when none was left."""
        names = list(PROMPTS)[len(self._common) :][:_TEXT_BATCH]
        self._common.update(zip(names, self._encoded(names, self._lasting), strict=True) if names else ())
        return bool(names)

    @cached_property
    def common(self) -> Array:
        while self.prepare_some():
            pass
        return np.stack(list(self._common.values()))

    def of(self, vocabulary: Vocabulary) -> Array:
        """The rows that `by_name` takes."""
        if self._stacked is None or self._stacked[0] is not vocabulary:
            self._stacked = (
                vocabulary,
                np.vstack([self.common, *(self[name] for name in vocabulary.names[COMMON:])]),
            )
        return self._stacked[1]

    def __getitem__(self, phrase: str) -> Array:
        if phrase in self._common:
            return self._common[phrase]
        if phrase not in self._others:
            self._others[phrase] = self._encoded([phrase], self._cache)[0]
            if len(self._others) > _MOST_TEXTS:
                self._others.popitem(last=False)
        return self._others[phrase]

    def _encoded(self, phrases: Sequence[str], store: AttachmentCache) -> Array:
        model = self._model
        texts = list(map(caption, phrases))
        inputs = model.cache_tag + repr(texts).encode()
        return store.stored(model.name, inputs, lambda: {"vectors": model.encode_text(texts)})["vectors"]


def _shipped(model: str) -> dict[str, Array]:
    with safe_open(SHIPPED, "numpy") as file:
        keys, names = file.keys(), json.loads(file.metadata()["names"])
        if shipped_key(model) not in keys or names != list(PROMPTS):
            return {}
        return dict(zip(names, file.get_tensor(shipped_key(model)).astype(np.float32), strict=True))
