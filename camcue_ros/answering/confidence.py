"""From the share of samples that agree to the chance that an answer is right."""

from dataclasses import dataclass, field

import numpy as np

from camcue_ros.answering.referents import Referents
from camcue_ros.language.question.labels import Ask
from camcue_ros.language.question.program import Program
from camcue_ros.object_map.objects import MapObject
from camcue_ros.stages import Situation


@dataclass(frozen=True)
class Calibration:
    """docs/results.md says how well these hold."""

    # How often an answer is right when every sample agrees and its objects are sure.
    by_ask: dict[Ask, float] = field(
        default_factory=lambda: {
            Ask.WHETHER: 0.88,
            Ask.WHICH: 0.88,
            Ask.WHERE: 0.9,
            Ask.WAY: 0.88,
            Ask.COUNT: 0.75,
            Ask.PARITY: 0.75,
            Ask.WHAT: 0.7,
            Ask.COLOUR: 0.7,
            Ask.SHAPE: 0.75,
        }
    )
    otherwise: float = 0.85
    # The reading's probability, and the factor for it.
    by_reading: tuple[tuple[float, float], tuple[float, float]] = ((0.15, 0.9), (0.65, 1.0))
    missed: float = 0.15  # the chance that the detector missed what the answer says is not there
    fitting: float = 0.5  # an object that fits its phrase less than this may not be the one meant


CALIBRATION = Calibration()


def calibrated(
    program: Program, support: float, used: tuple[MapObject, ...], referents: Referents, situation: Situation
) -> float:
    reliability = CALIBRATION.by_ask.get(program.ask, CALIBRATION.otherwise)
    reliability *= np.interp(situation.request.probability, *CALIBRATION.by_reading)
    reliability *= np.interp(referents.worst_fit, (0, CALIBRATION.fitting), (0.4, 1))
    if used and program.ask is not Ask.LIST:
        reliability *= np.mean([item.confidence for item in used])
    if not used or program.ask is Ask.COUNT:  # anything may stand in the frames that are yet to be searched
        reliability *= 1 - situation.scene.left_out / max(1, situation.scene.keyframes)
    if not used and referents.map.searched is not None:
        reliability *= 1 - CALIBRATION.missed
    replies = len(program.choices) or (2 if program.ask in (Ask.PARITY, Ask.MOST) else np.inf)
    # The table's figures include what chance gets right.
    lucky = (1 - reliability / CALIBRATION.by_ask.get(program.ask, CALIBRATION.otherwise)) / replies
    return float(reliability * support + lucky)
