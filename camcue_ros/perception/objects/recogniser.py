"""The detector and the verifier applied to keyframes and to names, each result computed once."""

import logging
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial

import numpy as np

from camcue_ros.config import Settings
from camcue_ros.errors import ModelError
from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.boxes import crop
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.memory.keyframe import Attachment, Keyframe
from camcue_ros.models.detector import Detector
from camcue_ros.models.encoder import PRECISIONS
from camcue_ros.models.matcher import Matcher
from camcue_ros.models.streams import stream_count
from camcue_ros.object_map.kinds import CATEGORIES, PROMPTS
from camcue_ros.perception.objects.detections import Candidates, Detection
from camcue_ros.perception.objects.text_vectors import TextVectors
from camcue_ros.perception.objects.vocabulary import Vocabulary, by_name

_CANDIDATES = 96  # boxes kept for each keyframe: those most like anything at all
_GPU_BATCH = 8  # images
_AKIN = 0.42  # the cosine between two names
_CROP_MARGIN = 0.1
_WARM_UP_TEXT = "a photo"
_log = logging.getLogger(__name__)
_warn_once = cache(_log.warning)


class Recogniser:
    def __init__(self, settings: Settings, cache: AttachmentCache) -> None:
        self._cache, self._lasting = cache, AttachmentCache(settings.cache_path)
        self._detector = Detector(settings.detector.model, settings.device, settings.detector.precision)
        self._matcher = Matcher(settings.detector.verifier, settings.device, settings.detector.precision)
        self._takes_any_precision = settings.detector.precision == "auto"
        self._attachment = f"candidates/2/{self._detector.name}"
        self.detector_texts = TextVectors(self._detector, cache, self._lasting)

    @property
    def batch_size(self) -> int:
        return _GPU_BATCH if self._detector.on_gpu else stream_count()

    def has_detected(self, keyframe: Keyframe) -> bool:
        return self._detected(keyframe) is not None

    def detect(self, keyframes: Sequence[Keyframe]) -> None:
        """Attach candidates to each, in one pass of the detector or in none."""
        waiting = [keyframe for keyframe in keyframes if not self.has_detected(keyframe)]

        def compute(first: int) -> list[Attachment]:
            encoded = self._detector.encode_images([each.image for each in waiting[first:]])
            return list(map(self._likeliest, encoded))

        self._attach([(keyframe, self._attachment) for keyframe in waiting], compute)

    def candidates(self, keyframe: Keyframe) -> Candidates:
        """Of a keyframe that `has_detected`."""
        return Candidates(**self._detected(keyframe) or {})

    def logits(self, keyframe: Keyframe, vocabulary: Vocabulary, rows: Array | slice = slice(None)) -> Array:
        """The detector's, as (candidates, names)."""
        return by_name(self.candidates(keyframe).logits(self.detector_texts.of(vocabulary), rows))

    def verifier_logits(self, embeddings: Array, vocabulary: Vocabulary) -> Array:
        """Return its logit for each name, in the last axis."""
        assert self.verifier_texts
        return by_name(embeddings @ self.verifier_texts.of(vocabulary).T)

    @property
    def is_loaded(self) -> bool:
        return self.detector_texts.is_prepared and (
            not self.verifier_texts or self.verifier_texts.is_prepared
        )

    def load_some(self) -> bool:
        """One short step of getting ready for keyframes and names. False when none was left."""
        return self.detector_texts.prepare_some() or bool(
            self.verifier_texts and self.verifier_texts.prepare_some()
        )

    def nearest_name(self, noun: str) -> str | None:
        """The common name that it is a sort of, if there is one: "fruit" for "apple"."""
        if not (texts := self.verifier_texts):
            return None
        mean = texts.common.mean(0)  # which all texts share
        common, own = texts.common - mean, texts[noun] - mean
        cosines = common @ own / np.linalg.norm(common, axis=1) / np.linalg.norm(own)
        name = list(PROMPTS.values())[cosines.argmax()]
        return name if cosines.max() > _AKIN and name in CATEGORIES else None

    def phrase_vectors(self, phrases: Sequence[str]) -> dict[str, Array]:
        texts = self.verifier_texts if phrases else None
        return {phrase: texts[phrase] for phrase in phrases} if texts else {}

    def warm_up(self) -> None:
        """Load both models and their tokenisers, for the first noun that is new."""
        self._detector.encode_text([_WARM_UP_TEXT])
        if self.verifier_texts:
            self._matcher.encode_text([_WARM_UP_TEXT])

    @cached_property
    def verifier_texts(self) -> TextVectors | None:
        """The product of each with an `appearance` is its logit, up to a constant. None with no verifier."""
        if not self._matcher.name:
            return None
        try:
            self._matcher.load()
        except ModelError as error:
            _log.warning("%s Without it, absent objects are refused less reliably.", error)
            return None
        return TextVectors(self._matcher, self._cache, self._lasting)

    def appearance(self, seen: Detection) -> Array | None:
        """The verifier's embedding of the crop, if it has looked."""
        attachment = self._attached(seen.view.keyframe, self._crop_name(seen))
        return attachment["vector"] if attachment else None

    def mean_appearance(self, detections: Sequence[Detection]) -> Array | None:
        """Return the mean embedding of those that the verifier has looked at, if it has at any."""
        vectors = [vector for vector in map(self.appearance, detections) if vector is not None]
        return np.mean(vectors, 0) if vectors else None

    def verify(self, *detections: Detection) -> None:
        waiting = [seen for seen in detections if self.appearance(seen) is None]

        def compute(first: int) -> list[Attachment]:
            crops = [crop(seen.view.image, seen.box, _CROP_MARGIN) for seen in waiting[first:]]
            return [{"vector": vector} for vector in self._matcher.encode_images(crops)]

        self._attach([(seen.view.keyframe, self._crop_name(seen)) for seen in waiting], compute)

    def _crop_name(self, seen: Detection) -> str:
        return f"{self._matcher.name} {seen.box.round(3).tolist()}"

    def _detected(self, keyframe: Keyframe) -> Attachment | None:
        """Memories of version 2 have the same arrays under the detector's bare name."""
        return self._attached(keyframe, self._attachment) or self._attached(keyframe, self._detector.name)

    def _attach(
        self, wanted: Sequence[tuple[Keyframe, str]], compute: Callable[[int], list[Attachment]]
    ) -> None:
        """Keep a model's outputs on the keyframes and in the cache, marked with its precision in both.

        `compute` gives all the outputs from the first that the cache lacks.
        """
        computed: dict[int, Attachment] = {}

        def output(number: int) -> Attachment:
            if not computed:
                computed.update(enumerate(compute(number), start=number))
            return computed[number]

        for number, (keyframe, name) in enumerate(wanted):
            image, model = keyframe.image, self._detector
            inputs = str(image.shape).encode() + model.cache_tag + image.tobytes()
            stored = self._cache.stored(name, inputs, partial(output, number))
            keyframe.attachments[f"{name} in {model.precision}"] = stored

    def _attached(self, keyframe: Keyframe, name: str) -> Attachment | None:
        """The output in this precision. Under `auto`, what a saved memory holds is not computed again."""
        attachments = keyframe.attachments
        own = attachments.get(f"{name} in {self._detector.precision}")
        if own or not self._takes_any_precision:
            return own
        for precision in PRECISIONS:
            if saved := attachments.get(f"{name} in {precision}"):
                _warn_once(
                    f"The memory's detections were made in {precision}, and are used as they are. "
                    "Set detector.precision to have them made again."
                )
                return saved
        return attachments.get(name)  # earlier releases always ran under `auto`, and left no mark

    def _likeliest(self, found: Attachment) -> Attachment:
        """The rest would be most of a keyframe's memory."""
        best = np.argsort(-Candidates(**found).logits(self.detector_texts.common).max(1))[:_CANDIDATES]
        return {key: rows[best] for key, rows in found.items()}
