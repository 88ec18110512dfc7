"""Whose eyes they are: a child, a wheelchair user, a pet, someone of a stated height."""

import re
from collections.abc import Sequence

import numpy as np

from camcue_ros.language.schema import Body
from camcue_ros.language.viewpoint.measures import read_metres, read_number
from camcue_ros.language.vocabulary import UNITS

# Rounded median statures by age in years, in metres.
_AGES, _STATURES = (
    (1, 2, 3, 4, 6, 8, 10, 12, 14, 18),
    (0.75, 0.87, 0.95, 1.02, 1.16, 1.28, 1.38, 1.5, 1.62, 1.71),
)
_YEARS = {"year": 1.0, "years": 1.0, "yr": 1.0, "yo": 1.0, "aged": 1.0, "month": 1 / 12, "months": 1 / 12}
_EYES_BELOW_CROWN, _ARM_SHARE, _OVERHEAD_SHARE = 0.11, 0.44, 1.25
_SHORTEST, _TALLEST = 0.4, 2.6


def upright(name: str, stature: float) -> Body:
    eyes, arm, overhead = stature - _EYES_BELOW_CROWN, _ARM_SHARE * stature, _OVERHEAD_SHARE * stature
    return Body(name, round(eyes, 2), round(arm, 2), round(overhead, 2))


ADULT = upright("an adult", _STATURES[-1])
_CRAWLING = Body("a crawling baby", 0.3, 0.25, 0.45)
# The first that matches. These get about in their own way, whatever their age or height.
_NOT_UPRIGHT = {
    r"wheel ?chair\w*|mobility scooter|power ?chair": Body(
        "a wheelchair user", 1.2, 0.6, 1.35, is_seated=True
    ),
    r"cats?|kitt(?:en|y)|rabbit|bunny": Body("a cat", 0.25, 0.25, 0.6),
    r"pupp?y|pup|(?:small|little|tiny) dog|terrier|dachshund|chihuahua|pug|pet": Body(
        "a small dog", 0.3, 0.25, 0.6
    ),
    r"dogs?|doggy|labrador|retriever|spaniel|collie|shepherd|hound": Body("a dog", 0.5, 0.35, 0.9),
    r"mouse|hamster|rat|tortoise|roomba|robot vacuum|vacuum robot": Body(
        "something on the floor", 0.1, 0.1, 0.15
    ),
    r"crawl\w*": _CRAWLING,
}
_BY_NAME = {
    r"bab(?:y|ies)|infant|newborn": _CRAWLING,
    r"toddler|tot": upright("a toddler", 0.87),
    r"preschooler|(?:small|little|young) (?:child|kid|boy|girl|one)": upright("a small child", 1.02),
    r"teen\w*": upright("a teenager", 1.62),
    r"child(?:ren)?|kids?|boy|girl|(?:grand|school)(?:child|son|daughter|boy|girl)": upright("a child", 1.2),
    r"tall": upright("a tall person", 1.92),
    r"short|petite": upright("a short person", 1.53),
}


def find_body(words: Sequence[str]) -> Body | None:
    """The body that words such as "my 4 year old" or "1.9 m tall" name."""
    if body := _first_named(_NOT_UPRIGHT, words):
        return body
    if UNITS.keys() & set(words) and _SHORTEST <= (stature := read_metres(words) or 0) <= _TALLEST:
        return upright(f"someone {stature:.3g} m tall", stature)
    unit = next((_YEARS[word] for word in words if word in _YEARS), None)
    if unit and (number := read_number(words)):
        age = number * unit
        return (
            _CRAWLING
            if age < _AGES[0]
            else upright(f"a {int(age)}-year-old", float(np.interp(age, _AGES, _STATURES)))
        )
    return _first_named(_BY_NAME, words)


def _first_named(bodies: dict[str, Body], words: Sequence[str]) -> Body | None:
    return next(
        (body for names, body in bodies.items() if re.search(rf"\b(?:{names})\b", " ".join(words))), None
    )
