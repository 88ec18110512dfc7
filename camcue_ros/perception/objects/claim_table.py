"""All the claims on one level, as sparse matrices over its patches."""

from collections.abc import Sequence

import numpy as np

from camcue_ros.geometry.arrays import Array, Mask
from camcue_ros.geometry.poses import invert
from camcue_ros.perception.objects.claims import ViewClaims
from camcue_ros.perception.objects.vocabulary import Vocabulary
from camcue_ros.perception.surface.patches import Patches
from camcue_ros.views.view import View


class ClaimTable:
    """The arrays have an entry for each claim, and the matrices a column for each patch."""

    def __init__(self, views: Sequence[ViewClaims], patches: Patches, vocabulary: Vocabulary) -> None:
        self.patches, self.vocabulary = patches, vocabulary
        self.views = [each.view for each in views]
        self.claims = [claim for each in views for claim in each.claims]
        self.view_of = np.repeat(np.arange(len(views)), [len(each.claims) for each in views])
        self.quality = np.array([claim.detection.quality for claim in self.claims])
        logits = [claim.detection.logits for claim in self.claims]
        self.logits = np.reshape(logits, (len(logits), len(vocabulary.names)))
        self.profiles = vocabulary.profiles(self.logits)
        shown: list[Array] = []
        claimed: list[Array] = []
        beyond: list[Array] = []
        for each in views:
            numbers = patches.numbers(each.tiles)
            shown.append(numbers[each.shown])
            claimed += [numbers[claim.patches] for claim in each.claims]
            beyond += [numbers[claim.beyond] for claim in each.claims]
        self.claimed, self.beyond = patches.matrix(claimed), patches.matrix(beyond)  # a row for each claim
        self.shown = patches.matrix(shown)  # a row for each view
        self.claimed_areas = patches.weighted(self.claimed)
        self.areas = self.claimed_areas.sum(1)
        self.boxes = np.reshape([claim.detection.box for claim in self.claims], (-1, 4))
        self._projections = np.reshape([_projection(view) for view in self.views], (-1, 3, 4))

    def _projected(self, views: Array, points: Array) -> Array:
        """Return where (n, 3) world points fall, as (views, 2, n) fractions of each image, or NaN."""
        matrices = self._projections[views]
        scaled = matrices[..., :3] @ points.T + matrices[..., 3:]
        where = scaled[:, :2] / np.maximum(scaled[:, 2:], 1e-9)
        is_in = ((where > 0) & (where < 1)).all(1, keepdims=True) & (scaled[:, 2:] > 0)
        return np.where(is_in, where, np.nan)

    def framing(self, claims: Array, patches: Array) -> Array:
        """Return the box around these patches in each claim's image. It is empty if none is in it."""
        where = self._projected(self.view_of[claims], self.patches.centres[patches])
        is_in = ~np.isnan(where)
        low, high = where.min(2, initial=1, where=is_in), where.max(2, initial=0, where=is_in)
        return np.hstack([low, np.maximum(low, high)])

    def is_outside(self, claims: Array, patches: Array) -> Mask:
        """Return which (claims, patches) lie in a claim's image but not in its box, be they hidden or not."""
        where, boxes = (
            self._projected(self.view_of[claims], self.patches.centres[patches]),
            self.boxes[claims],
        )
        return np.asarray(((where < boxes[:, :2, None]) | (where > boxes[:, 2:, None])).any(1))


def _projection(view: View) -> Array:
    camera = view.intrinsics
    matrix = camera.matrix
    matrix[:2, 2] += 0.5
    return matrix / [[camera.width], [camera.height], [1]] @ invert(view.camera_pose)[:3]
