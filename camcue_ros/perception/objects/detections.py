"""What the detector saw in one keyframe."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.special import expit

from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.boxes import overlap
from camcue_ros.perception.objects.colour import pixels_in
from camcue_ros.perception.objects.vocabulary import COMMON, Vocabulary
from camcue_ros.views.view import View


@dataclass(frozen=True)
class Suppression:
    """Non-maximum suppression, whatever the names."""

    least_score: float = 0.03
    most_boxes: int = 40  # in a keyframe
    same_box: float = 0.55  # intersection over union
    nested: float = 0.85  # share of the smaller box, from which two of one name are a whole and its part
    pooled: int = 3  # candidates that speak for one box


@dataclass(frozen=True)
class Quality:
    border: float = 0.01  # of the image; a box this near its edge is truncated
    per_truncation: float = 0.7
    half_pixels: float = 30.0  # a box this many pixels across counts half


SUPPRESSION, QUALITY = Suppression(), Quality()


@dataclass(frozen=True, eq=False)
class Candidates:
    """A keyframe's boxes, before any name is asked of them."""

    boxes: Array  # (n, 4) left, top, right, bottom, as fractions of the image
    embeddings: Array  # float16
    shift: Array
    scale: Array

    def logits(self, phrases: Array, rows: Array | slice = slice(None)) -> Array:
        """(boxes, phrases) for the detector's text vectors."""
        widened = torch.from_numpy(self.embeddings[rows]).float().numpy()  # NumPy takes ten times as long
        return (widened @ phrases.T + self.shift[rows, None]) * self.scale[rows, None]


@dataclass(frozen=True, eq=False)
class Detection:
    """One box in one view."""

    view: View
    box: Array
    score: float
    name: int  # the index of the name that the score is for
    rows: Array  # of the candidates that have this box
    logits: Array  # the best that any of them gives each name
    pixels: Array  # a small picture of the box, taken while its image was unpacked

    @cached_property
    def truncations(self) -> int:
        return int((self.box[:2] < QUALITY.border).sum() + (self.box[2:] > 1 - QUALITY.border).sum())

    @cached_property
    def quality(self) -> float:
        """Its score, less where the image's edge cuts the object or it is only a few pixels across."""
        camera = self.view.intrinsics
        pixels = np.sqrt(np.prod(self.box[2:] - self.box[:2]) * camera.width * camera.height) + 1
        return float(
            self.score * QUALITY.per_truncation**self.truncations * pixels / (pixels + QUALITY.half_pixels)
        )

    @property
    def sides(self) -> Array:
        """The width and height of its box, at a depth of one metre."""
        camera = self.view.intrinsics
        return (self.box[2:] - self.box[:2]) * (camera.width / camera.fx, camera.height / camera.fy)

    def depth_of(self, point: Array) -> float:
        """Return how far a point in the world is ahead of its camera."""
        pose = self.view.camera_pose
        return float((point - pose[:3, 3]) @ pose[:3, 2])


def detections_in(view: View, boxes: Array, logits: Array, vocabulary: Vocabulary) -> list[Detection]:
    """Return the distinct boxes, best first. A box that looks more like a wall or a floor counts for less."""
    best = logits[:, ~vocabulary.is_surface].max(1, initial=-np.inf)
    scores = expit(best) * np.minimum(1, 2 * expit(best - logits[:, vocabulary.is_surface].max(1)))
    groups = suppress(boxes, scores, logits[:, :COMMON].argmax(1), vocabulary.kin)
    return [
        detection(
            view, boxes, logits, rows, float(scores[rows[0]]), vocabulary.likeliest(logits[rows].max(0))
        )
        for rows in groups
    ]


def detection(view: View, boxes: Array, logits: Array, rows: Array, score: float, name: int) -> Detection:
    """Return the detection that these rows of the view's candidates make, with the box of the first."""
    box = boxes[rows[0]]
    return Detection(view, box, score, name, rows, logits[rows].max(0), pixels_in(view, box))


def suppress(boxes: Array, scores: Array, names: Array, are_kin: Array) -> list[Array]:
    """The rows of each distinct box, best first. `names` holds each row's, as an index into `are_kin`."""
    remaining = np.argsort(-scores)[: np.count_nonzero(scores > SUPPRESSION.least_score)]
    of_union, of_smaller = overlap(boxes[:, None], boxes)
    is_same = of_union > SUPPRESSION.same_box
    is_spare = is_same | (are_kin[names][:, names] & (of_smaller > SUPPRESSION.nested))
    groups: list[Array] = []
    while len(remaining) and len(groups) < SUPPRESSION.most_boxes:
        best, remaining = remaining[0], remaining[1:]
        groups.append(np.append(best, remaining[is_same[best, remaining]])[: SUPPRESSION.pooled])
        remaining = remaining[~is_spare[best, remaining]]
    return groups
