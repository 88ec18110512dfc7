"""Grounding as in the paper: CamCue reads the pose out of the words and four context views."""

import math
from dataclasses import replace

from camcue_ros.config import Settings
from camcue_ros.errors import CheckpointError, NotUnderstoodError
from camcue_ros.geometry.arrays import Pose
from camcue_ros.geometry.poses import angle_between, distance_between
from camcue_ros.language.request import Request
from camcue_ros.models.camcue.sample import Camera, Sample
from camcue_ros.models.vlm import Vlm
from camcue_ros.query import Alternative
from camcue_ros.stages import Grounder, Grounding
from camcue_ros.views.scene import Scene
from camcue_ros.views.selection import select_views

CONTEXT_VIEWS = 4
# Poses this far apart half agree.
_SAME_PLACE, _SAME_HEADING = 1.0, math.radians(30)
_UNCONFIRMED = 0.5  # scales the confidence when nothing shows that the views hold the place at all
_MOST_CERTAIN = 0.8  # a network can be quite decided and still wrong


class LearnedGrounder:
    """The paper picks context views with the true pose. Here `search` supplies a rough one."""

    def __init__(self, settings: Settings, vlm: Vlm, search: Grounder) -> None:
        if not settings.grounding.checkpoint:
            raise CheckpointError(
                "grounding.method is learned, but there is no checkpoint. Set grounding.checkpoint to a "
                "trained one's folder or hub id, or set grounding.method to landmarks, which needs none."
            )
        self._vlm, self._search = vlm, search

    def ground(self, request: Request, scene: Scene) -> Grounding:
        """The network places any words somewhere, so the search's NotFoundError stands."""
        query, details = request.spoken, {}
        try:
            rough: Grounding | None = self._search.ground(request, scene)
        except NotUnderstoodError as error:
            rough, details["search_failed"] = None, str(error)
        if rough is not None and rough.is_named_place:
            return rough  # it is exact, and the network does not know the name
        if rough is None:
            views = scene.views_showing(query.viewpoint, CONTEXT_VIEWS)
        else:
            views = select_views(scene.views, rough.camera_pose, scene.camera, CONTEXT_VIEWS)
        details["grounding_stamps_ns"] = " ".join(str(view.keyframe.stamp_ns) for view in views)

        images = tuple(view.image for view in views)
        cameras = tuple(Camera(view.intrinsics, view.camera_pose) for view in views)
        first_pass = self._vlm.first_pass(
            Sample(images, cameras, query.viewpoint, query.question, query.options)
        )
        certainty = min(first_pass.certainty, _MOST_CERTAIN)
        if rough is None:
            found = Grounding(first_pass.camera_pose, _UNCONFIRMED * certainty, "learned")
        else:
            found = _weigh(first_pass.camera_pose, certainty, rough)
        # The search's doubt lies around its poses. Nothing says where the network's does.
        placed = found.confidence + sum(other.confidence for other in found.alternatives)
        return replace(
            found, astray=max(0.0, 1 - placed), first_pass=first_pass, details={**found.details, **details}
        )


def _weigh(camera_pose: Pose, certainty: float, rough: Grounding) -> Grounding:
    """The network and the search as independent estimates. Where they differ, both poses are given."""
    agreement = _agreement(camera_pose, rough.camera_pose)
    either_is_right = 1 - (1 - certainty) * (1 - rough.confidence)
    only_ours_is_right = _alone(certainty, rough.confidence)
    confidence = agreement * either_is_right + (1 - agreement) * only_ours_is_right
    others = (Alternative(rough.camera_pose, rough.confidence), *rough.alternatives)
    alternatives = tuple(
        Alternative(other.camera_pose, min(_alone(other.confidence, certainty), 1 - confidence))
        for other in others
        if _agreement(camera_pose, other.camera_pose) < 0.5
    )
    return replace(
        rough, camera_pose=camera_pose, confidence=confidence, method="learned", alternatives=alternatives
    )


def _agreement(first: Pose, second: Pose) -> float:
    gap = math.hypot(
        distance_between(first, second) / _SAME_PLACE, angle_between(first, second) / _SAME_HEADING
    )
    return 0.5**gap**2


def _alone(chance: float, rivals_chance: float) -> float:
    """That an estimate is right, given that it and its rival cannot both be."""
    both = chance * rivals_chance
    return (chance - both) / (1 - both)
