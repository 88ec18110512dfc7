"""How often an answer is wrong in a way that no guess covers."""

from camcue_ros.answering.objects import Objects
from camcue_ros.answering.votes import Choice
from camcue_ros.language.question.schema import All, Beside, HowMany, Not, Place, Visible, Where, Whether
from camcue_ros.query import ImaginedView

BLUNDER = 0.1  # the words or the objects are misread
_MISSED = 0.25  # nothing was found, and the detector is to blame
_MISSED_GRANTED = 0.5  # the same, where the question says that there is such an object
_UNPLACED = 0.9  # nothing says where that object is
_SURE = 0.6  # the confidence below which a detection adds doubt


def doubt_about(question: Choice, objects: Objects, view: ImaginedView | None) -> float:
    """The share of the probability to spread evenly over the replies."""
    unseen = 1 - float(view.seen.mean()) if view else 0.0
    used, missing = objects.used(), never_found(question, objects)
    if _is_about_view(question):
        doubt = _MISSED_GRANTED if missing else BLUNDER if used else _MISSED
        complete = used and not isinstance(question, HowMany)
        return doubt if complete else _or_unseen(doubt, unseen)
    if missing:
        return _UNPLACED
    if not used:
        return _or_unseen(_MISSED, objects.guesses.unexplored())
    if isinstance(question, HowMany):
        return _or_unseen(BLUNDER, unseen)
    faintest = min(landmark.confidence for landmark in used)
    return BLUNDER + (_UNPLACED - BLUNDER) * max(0.0, 1 - faintest / _SURE)


def never_found(question: Choice, objects: Objects) -> list[str]:
    """The objects that the question takes for granted, and that it was answered without."""
    named = list(question.subjects) if isinstance(question, Whether) else []
    places = [question.place] if isinstance(question, Whether) else []
    places += question.replies.values() if isinstance(question, Where) else []
    named += [place.other for place in places if isinstance(place, Beside) and place.other]
    return list(dict.fromkeys(each.thing.noun for each in named if each.definite and objects.lacks(each)))


def _or_unseen(doubt: float, unseen: float) -> float:
    """Anything may stand where the robot never looked."""
    return doubt + (1 - doubt) * unseen**2


def _is_about_view(question: Choice) -> bool:
    if isinstance(question, HowMany):
        return any(map(_is_sight, question.subject.places))
    if isinstance(question, Where):
        return Not(Visible()) in question.replies.values()
    return _is_sight(getattr(question, "place", All()))


def _is_sight(place: Place) -> bool:
    match place:
        case Not(inner):
            return _is_sight(inner)
        case All(places):
            return any(map(_is_sight, places))
    return isinstance(place, Visible)
