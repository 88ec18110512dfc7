"""Which storey, or which of several places far apart, a viewpoint is on."""

from dataclasses import replace

import numpy as np

from camcue_ros.errors import NotFoundError
from camcue_ros.grounding.named_places import find_stay
from camcue_ros.language.request import Request
from camcue_ros.query import Alternative
from camcue_ros.stages import Grounder, Grounding
from camcue_ros.views.scene import Scene

_OVERLOOKED = 0.02  # the chance that a thing is on a level where it was not seen
_WORTH_TRYING = 0.1  # of the likeliest level's chance
_MAX_ALTERNATIVES = 3


def ground(grounder: Grounder, request: Request, scene: Scene) -> Grounding:
    """The best pose on any level. A level is as likely as it is to hold the things named."""
    levels = [scene.on_level(index) for index in range(len(scene.object_map.levels))]
    if len(levels) == 1:
        return grounder.ground(request, scene)
    if stay := find_stay(request, scene.object_map):
        return grounder.ground(request, levels[stay.place.level])
    nouns = {each.thing.noun for each in request.description.constraints} if request.description else set()
    chances = [
        np.prod([_OVERLOOKED + level.object_map.presence(noun) for noun in sorted(nouns)]) for level in levels
    ]
    found, refusals = [], []
    for index in np.argsort(chances)[::-1]:
        if chances[index] >= _WORTH_TRYING * max(chances):
            try:
                found.append((float(chances[index]), grounder.ground(request, levels[index])))
            except NotFoundError as error:
                refusals.append(error)
    if not found:
        raise refusals[0]
    total = sum(chance for chance, _ in found)
    _, best = max(found, key=lambda pair: pair[0] * pair[1].confidence)
    poses = [
        Alternative(each.camera_pose, each.confidence * chance / total)
        for chance, grounding in found
        for each in (Alternative(grounding.camera_pose, grounding.confidence), *grounding.alternatives)
    ]
    first, *others = sorted(
        poses, key=lambda each: (each.camera_pose is not best.camera_pose, -each.confidence)
    )
    # Answers are worked out on one level, so the others' chances count as being astray.
    astray = 1 - (1 - best.astray) * first.confidence / max(best.confidence, 1e-9)
    return replace(
        best, confidence=first.confidence, alternatives=tuple(others[:_MAX_ALTERNATIVES]), astray=astray
    )
