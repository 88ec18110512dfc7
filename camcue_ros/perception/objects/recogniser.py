"""The detector and the verifier applied to keyframes, each result computed once."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from weakref import WeakKeyDictionary

import numpy as np
import torch

from camcue_ros.config import Settings
from camcue_ros.errors import ModelError
from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.boxes import crop, suppress_overlaps
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.memory.keyframe import Keyframe
from camcue_ros.models.detector import Detector
from camcue_ros.models.matcher import Matcher
from camcue_ros.object_map.kinds import BACKGROUND, head_of, rivals, synonyms
from camcue_ros.perception.objects.detections import Detection

_CANDIDATES = 128  # boxes kept for each keyframe: those most like anything at all
_NAMES = 16  # more than any noun has kin, so its best rival is among them
_MIN_SCORE = 0.004
_PER_VIEW = 8
_SORT_LEEWAY = 2.0
_WARM_UP_TEXT = "a photo"
_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class _Candidates:
    boxes: Array
    embeddings: Array  # float16; a phrase's logits are `(embeddings @ phrase + shift) * scale`
    shift: Array
    scale: Array
    names: Array  # (boxes, _NAMES) indices into BACKGROUND of those that fit each box best, best first
    logits: Array  # and theirs


class _Phrases:
    """A model's text vectors."""

    def __init__(self, model: Detector | Matcher, cache: AttachmentCache, lasting: AttachmentCache) -> None:
        """The background goes in the `lasting` cache, since it takes seconds and never changes."""

        def encode(phrases: Sequence[str], store: AttachmentCache) -> Array:
            texts = [f"a photo of {'an' if phrase[0] in 'aeiou' else 'a'} {phrase}" for phrase in phrases]
            stored = store.stored(
                model.name, repr(texts).encode(), lambda: {"vectors": model.encode_text(texts)}
            )
            return stored["vectors"]

        self.background = encode(BACKGROUND, lasting)
        known = dict(zip(BACKGROUND, self.background, strict=True))
        self.vector = lru_cache(2048)(lambda text: known[text] if text in known else encode([text], cache)[0])

    def of(self, phrases: Sequence[str]) -> Array:
        return np.stack([self.vector(phrase) for phrase in phrases])


class Recogniser:
    def __init__(self, settings: Settings, cache: AttachmentCache) -> None:
        self._cache = cache
        self._lasting = AttachmentCache(settings.cache_path)
        self._detector = Detector(settings.detector.model, settings.device)
        self._matcher = Matcher(settings.detector.verifier, settings.device)
        self._candidates: WeakKeyDictionary[Keyframe, _Candidates] = WeakKeyDictionary()
        self._sought: tuple[str, Array, Array] | None = None

    def has_encoded(self, keyframe: Keyframe) -> bool:
        return self._detector.name in keyframe.attachments

    def encode(self, keyframe: Keyframe) -> _Candidates:
        if keyframe not in self._candidates:
            detector = self._detector
            found = self._cache.get(keyframe, detector.name, lambda: detector.encode_image(keyframe.image))
            background = _widened(found["embeddings"]) @ self._detector_phrases.background.T
            background = (background + found["shift"][:, None]) * found["scale"][:, None]
            if len(background) > _CANDIDATES:  # the rest would be most of a keyframe's memory
                best = np.argsort(-background.max(1))[:_CANDIDATES]
                found = keyframe.attachments[detector.name] = {key: rows[best] for key, rows in found.items()}
                background = background[best]
            names = np.argsort(-background, axis=1)[:, :_NAMES]
            logits = np.take_along_axis(background, names, 1)
            self._candidates[keyframe] = _Candidates(**found, names=names.astype(np.int16), logits=logits)
        return self._candidates[keyframe]

    def detect(self, keyframe: Keyframe, noun: str) -> tuple[Array, Array]:
        """(n, 4) boxes that may hold a `noun`, and their scores, best first.

        The detector's score is discounted where it likes another name for the box better.
        """
        found = self.encode(keyframe)
        if self._sought is None or self._sought[0] != noun:  # a noun is sought in every keyframe in turn
            phrases = self._detector_phrases.of((*synonyms(head_of(noun) or noun), noun))
            self._sought = noun, phrases, np.array(rivals(noun))
        _, phrases, is_rival = self._sought
        logits = ((phrases @ _widened(found.embeddings).T).max(0) + found.shift) * found.scale
        rival = found.logits[np.arange(len(logits)), is_rival.take(found.names).argmax(1)]
        scores = 2 / (1 + np.exp(-logits)) / (1 + np.exp(rival - logits))
        likely = np.flatnonzero(scores > _MIN_SCORE)
        kept = likely[suppress_overlaps(found.boxes[likely], scores[likely], _PER_VIEW)]
        return found.boxes[kept], scores[kept].clip(max=1)

    def common_nouns(self, keyframe: Keyframe, min_logit: float) -> set[str]:
        """The background names that win some box clearly."""
        found = self.encode(keyframe)
        return {BACKGROUND[best] for best in found.names[found.logits[:, 0] > min_logit, 0]}

    def warm_up(self) -> None:
        """Load both models and their tokenisers, and run the parts that a query runs."""
        self._detector.encode_text([_WARM_UP_TEXT])
        if self.can_verify:
            self._matcher.encode_text([_WARM_UP_TEXT])
            self._matcher.encode_image(np.zeros((8, 8, 3), np.uint8))

    @property
    def can_verify(self) -> bool:
        return self._matcher_phrases is not None

    def verify(self, sighting: Detection, noun: str) -> float:
        """How many logits the verifier prefers `noun` by, over the best other name for the sighting."""
        assert self._matcher_phrases is not None
        logits = self._matcher_phrases.background @ self.appearance(sighting)
        own, rival = self.match(sighting, synonyms(noun)).max(), logits[np.array(rivals(noun))].max()
        if head := head_of(noun):  # it must be such a thing, and not plainly another sort
            plain = self.match(sighting, synonyms(head)).max()
            return float(min(max(own, plain) - rival, own - plain + _SORT_LEEWAY))
        return float(own - rival)

    def match(self, sighting: Detection, phrases: Sequence[str]) -> Array:
        """The verifier's logit for each phrase, up to a constant."""
        assert self._matcher_phrases is not None
        return self._matcher_phrases.of(phrases) @ self.appearance(sighting)

    def phrase_vectors(self, phrases: Sequence[str]) -> dict[str, Array]:
        """The product of each with an `appearance` is its logit, up to a constant."""
        known = self._matcher_phrases if phrases else None
        return {phrase: known.vector(phrase) for phrase in phrases} if known else {}

    def appearance(self, sighting: Detection) -> Array:
        box, matcher = sighting.box, self._matcher
        return self._cache.get(
            sighting.view.keyframe,
            f"{matcher.name} {np.round(box, 3).tolist()}",
            lambda: {"vector": matcher.encode_image(crop(sighting.view.image, box, margin=0.1))},
        )["vector"]

    @cached_property
    def _detector_phrases(self) -> _Phrases:
        return _Phrases(self._detector, self._cache, self._lasting)

    @cached_property
    def _matcher_phrases(self) -> _Phrases | None:
        if not self._matcher.name:
            return None
        try:
            self._matcher.load()
            return _Phrases(self._matcher, self._cache, self._lasting)
        except ModelError as error:
            _log.warning("%s Without it, absent objects are refused less reliably.", error)
            return None


def _widened(halves: Array) -> Array:
    """As float32. NumPy takes ten times as long over it."""
    return torch.from_numpy(halves).float().numpy()
