"""How people use each relation: the likelihoods' numbers, which offline/training/scorer.py writes."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit, logit

from camcue_ros.geometry.arrays import Array
from camcue_ros.language.schema import Constraint, Description, Posture, Relation, Style

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("habits.json")
AIMS = (Relation.FACING, Relation.SQUARE_ON, Relation.ALONG)
HEADINGS = (*AIMS, Relation.BEARING, Relation.IN_VIEW)  # the rest place the camera
_BRIEF = 2  # constraints, as in the simulated viewpoints that a photo's sharpness and bias are fitted on


@dataclass(frozen=True)
class Habit:
    """One use of one relation. In training, some of these are tensors."""

    gap: float = 0.45  # metres to the thing, typically
    nearer: float = 0.6  # the spread of its logarithm, below
    farther: float = 0.5  # and above
    decay: float = 0.0  # the power by which a place loses for there being more floor at a larger gap
    sided: float = 0.0  # the share who stand on the side that is named, or else at its front
    ahead: float = 0.0  # the shares who have it in the direction named (or else ahead),
    beside: float = 0.0  # square to that,
    behind: float = 0.0  # and opposite. The rest face any way
    to_nearest: float = 5.0  # radians by which that direction misses its nearest point,
    to_centre: float = 0.6  # and its centre
    misheard: float = 0.1  # the chance that the constraint says nothing about the pose
    per_instance: float = 1.0  # 1: each instance is as likely to be meant. 0: each place beside one is
    weight: float = 1.0  # of its log likelihood, since constraints repeat one another


@dataclass(frozen=True)
class Habits:
    """Those of one style."""

    uses: Mapping[str, Habit]
    along_walls: float  # the share of headings that follow the walls,
    off_walls: float  # to within about these radians
    in_furniture: float  # how likely a place inside a box is for someone standing, against open floor
    outlook: float  # how much a heading gains by each metre of room ahead, where nothing aims it
    sharpness: float  # a confidence is the logistic function of this times the posterior's log odds,
    bias: float  # plus this,
    wordiness: float = 0.0  # less this times the logarithm of how many times `_BRIEF` constraints are stated

    def probability(self, mass: Array | float, stated: Array | int) -> Array:
        """Return the chance that a pose is right, from the posterior's mass close to it."""
        doubt = self.wordiness * np.log(np.maximum(stated / _BRIEF, 1))  # each may be misread
        return expit(self.sharpness * logit(mass) + self.bias - doubt)

    def of(self, use: str) -> Habit:
        """A use that has no numbers of its own has its relation's."""
        return self.uses.get(use) or self.uses.get(use.split("/")[0]) or Habit()


def use_of(constraint: Constraint, description: Description) -> str:
    """The relation, and whatever else in the viewpoint changes how it is meant: "facing/placed"."""
    relation, noun = constraint.relation, constraint.thing.noun
    others = [each for each in description.constraints if each.count != 0 and each is not constraint]
    is_seated = description.posture is Posture.SEATED
    name = relation.value
    if relation is Relation.BEARING:
        side = ((constraint.degrees or 0.0) + 180) % 360 - 180
        name = {0: "ahead", 90: "aside", 180: "astern"}.get(round(abs(side)), "oblique")
    if relation is not Relation.ON and (is_seated or any(each.relation is Relation.ON for each in others)):
        return f"{name}/seated"
    if relation in HEADINGS:
        is_placed = any(each.relation not in HEADINGS and each.thing.noun != noun for each in others)
        return f"{name}/placed" if is_placed else name
    is_aimed = any(each.relation in AIMS or each.across == 0 for each in others)
    return f"{name}/aimed" if is_aimed else name


@cache
def read_habits(path: Path = SHIPPED) -> dict[Style, Habits]:
    content = json.loads(path.read_text(encoding="utf-8"))
    fields = {style: content[style.value] for style in Style}
    uses = {style: {use: Habit(**row) for use, row in fields[style]["uses"].items()} for style in Style}
    return {style: Habits(**{**fields[style], "uses": uses[style]}) for style in Style}


def write_habits(habits: Mapping[Style, Habits], path: Path) -> None:
    """One use to a line, without the numbers that are as in `Habit()`."""
    usual, blocks = asdict(Habit()), []
    for style, each in habits.items():
        fields = asdict(each)
        rows = {
            use: {name: round(value, 3) for name, value in row.items() if value != usual[name]}
            for use, row in sorted(fields.pop("uses").items())
        }
        numbers = ", ".join(f'"{name}": {value:.3g}' for name, value in fields.items())
        lines = ",\n".join(f'  "{use}": {json.dumps(row)}' for use, row in rows.items())
        blocks.append(f'"{style.value}": {{{numbers}, "uses": {{\n{lines}\n}}}}')
    path.write_text(f'{{"format_version": {FORMAT_VERSION},\n' + ",\n".join(blocks) + "}\n", encoding="utf-8")
