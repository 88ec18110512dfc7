"""Questions whose reply is made from the map: a name, a place, a length or a time."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from camcue_ros.answering import relations, wording
from camcue_ros.answering.referents import EVERYWHERE, FLOORS, REFERENCE, Referents
from camcue_ros.answering.samples import Looks
from camcue_ros.answering.votes import subject_of
from camcue_ros.geometry.arrays import Array
from camcue_ros.geometry.poses import wrap_angle
from camcue_ros.language.question.labels import Ask
from camcue_ros.language.question.program import Filter, Mention, Order, Program, Relation
from camcue_ros.object_map.kinds import head_of
from camcue_ros.object_map.map import ObjectMap
from camcue_ros.object_map.names import FIT, name_fit
from camcue_ros.object_map.objects import LISTED, MapObject
from camcue_ros.object_map.sizes import size_limits


@dataclass(frozen=True)
class Prominence:
    """Log odds that an object is the one to name, among those that fit."""

    per_margin: float = 3.0
    per_metre: float = 1.5  # from the viewer
    per_metre_apart: float = 3.5  # from the thing that it is said to be by
    squarely: float = 4.0  # on the side of that thing that was asked for
    per_log_size: float = 0.7
    per_log_purpose: float = 2.0
    hidden: float = 2.0
    underfoot: float = 4.0  # a rug lies near in every direction
    flat: float = 0.2  # metres to its top
    listed_names: int = 8
    listed_share: float = 0.5  # of the samples, in which an object must fit to be listed


@dataclass(frozen=True)
class Tolerances:
    """Within which a reply is right."""

    degrees: float = 50.0
    metres: float = 0.2
    share: float = 0.2
    off_floor: float = 0.2  # metres
    by: float = 1.0  # metres from a landmark
    small: float = 0.8  # metres; smaller things are placed by what they are on
    portable: float = 1.5  # metres; larger things are placed by what they are near
    furniture: float = 1.0  # metres long
    oblong: tuple[float, float] = (1.05, 1.6)  # length over width: surely not, and surely


PROMINENCE, TOLERANCES = Prominence(), Tolerances()
_BEDS = {"twin": 1.1, "double": 1.45, "queen": 1.65, "king": 2.05}  # metres wide, with the frame
_ROOMS = (
    "kitchen",
    "bathroom",
    "bedroom",
    "living room",
    "dining room",
    "office",
    "laundry room",
    "corridor",
)


@dataclass(frozen=True)
class Reply:
    text: str
    support: float  # the share of the samples that agree
    objects: tuple[MapObject, ...] = ()


def what(program: Program, referents: Referents) -> Reply | None:
    subject = subject_of(program)
    found, margin = referents.candidates(subject), _margin(subject, referents)
    if not (margin > 0).any():
        return None
    scores = _prominence(subject, found.looks, margin, referents)
    scores += (
        PROMINENCE.per_log_purpose * np.log(found.fit)
        + referents.samples.random.gumbel(size=scores.shape) / 2
    )
    if order := subject.order or program.order:
        origin = subject.origin or program.origin
        looks = referents.meant(origin)
        standing = (
            -found.looks.gap
            if order is Order.NEAREST and not origin
            else relations.standing(found.looks, order, looks)
        )
        is_itself = (
            np.linalg.norm(found.looks.centre - looks.centre, axis=-1) < 0.3
            if origin
            else found.looks.gap == 0
        )
        scores = np.where(is_itself, -np.inf, standing)
    scores = np.where(margin > 0, scores, -np.inf)
    weights = referents.plausibility * np.isfinite(scores.max(1)) / referents.plausibility.sum()
    votes = np.bincount(scores.argmax(1), weights, len(found.items))
    by_name = Counter[str]()
    for item, vote in zip(found.items, votes, strict=True):
        by_name[wording.name_of(item)] += vote * item.confidence
    ((name, support),) = by_name.most_common(1)
    best = max(
        zip(found.items, votes, strict=True), key=lambda pair: pair[1] * (wording.name_of(pair[0]) == name)
    )
    if (
        support
        and subject.thing
        and name_fit(best[0].name, subject.thing.noun) == FIT.same
        and not best[0].own_names
    ):
        # "Which desk is larger?" is not answered by "a desk".
        eighth = round(float(np.median(found.looks.direction[:, found.items.index(best[0])])) / (np.pi / 4))
        is_placed = program.ask is Ask.WHICH and referents.has_viewer
        return Reply(f"the one {wording.PLACES[eighth]}", best[1], (best[0],)) if is_placed else None
    return Reply(name, support, (best[0],)) if support else None


def inventory(program: Program, referents: Referents) -> Reply | None:
    """The most prominent of the things that fit, each name once."""
    subject = subject_of(program)
    found, margin = referents.candidates(subject), _margin(subject, referents)
    shares = referents.plausibility @ (margin > 0) / referents.plausibility.sum()
    if not shares.any():
        return None
    bulk = found.looks.size[0, :, :2].sum(1) + found.looks.size[0, :, 2]
    prominence = shares * bulk / (found.looks.distance.mean(0) + 1 if program.needs_viewer else 1)
    named: dict[str, list[int]] = {}
    for index in np.argsort(-prominence * [item.confidence**2 for item in found.items]):
        if shares[index] >= PROMINENCE.listed_share * shares.max():
            named.setdefault(wording.name_of(found.items[index]), []).append(index)
    names = list(named)[: PROMINENCE.listed_names * (1 if program.needs_viewer else 2)]
    items = tuple(found.items[index] for name in names for index in named[name])
    support = np.mean([max(shares[i] * found.items[i].confidence for i in named[name]) for name in names])
    said = [name if len(named[name]) == 1 else _plural(found.items[named[name][0]]) for name in names]
    rest = [f"{len(named) - len(names)} more kinds of thing"] * (len(named) > len(names) + 1)
    return Reply(wording.joined([*said, *rest]), float(support), items)


def _plural(item: MapObject) -> str:
    name = item.name
    if name.endswith("s"):
        return name
    return (
        name[:-1] + "ves"
        if name.endswith("lf")
        else name + ("es" if name.endswith(("ch", "sh", "x")) else "s")
    )


def _margin(subject: Mention, referents: Referents) -> Array:
    looks = referents.candidates(subject).looks
    margin = referents.margin(looks, subject.filters, any_other=True)
    return np.where(referents.candidates(subject).listed, margin, -1.0)


def _prominence(subject: Mention, looks: Looks, margin: Array, referents: Referents) -> Array:
    anchors = [
        other
        for each in subject.filters
        for other in each.others
        if not (other.thing and other.thing.noun in (*FLOORS, *EVERYWHERE, "wall"))
        and referents.exists(other)
    ]
    score = PROMINENCE.per_margin * margin.clip(max=1) + PROMINENCE.per_log_size * np.log(looks.size.max(-1))
    if not anchors:
        return (
            score
            - PROMINENCE.per_metre * looks.gap
            - PROMINENCE.hidden * (looks.unobstructed < REFERENCE.sliver)
            - PROMINENCE.underfoot
            * (looks.underside + looks.size[..., 2] < PROMINENCE.flat)
            * (looks.size.max(-1) > 1)
        )
    anchor = referents.meant(anchors[0])
    offset = looks.centre - anchor.centre
    rise = np.abs(offset[..., 2]) - (looks.size + anchor.size)[..., 2] / 2
    score -= PROMINENCE.per_metre_apart * np.hypot(
        relations.floor_gap(looks, anchor).clip(min=0), rise.clip(min=0)
    )
    for side in (each for each in subject.filters if each.relation is Relation.BESIDE):
        sight = referents.samples.yaws + anchor.bearing + np.radians(side.degrees or 0.0)
        ahead = offset[..., 0] * np.cos(sight) + offset[..., 1] * np.sin(sight)
        score += PROMINENCE.squarely * ahead / (np.linalg.norm(offset, axis=-1) + 1e-6)
    return score


def direction(program: Program, referents: Referents) -> Reply:
    """From the viewer; and for a small thing, what it is on."""
    subject = subject_of(program)
    looks, weights = referents.meant(subject), referents.plausibility / referents.plausibility.sum()
    angles, phrases = looks.direction[:, 0], wording.WAYS if program.ask is Ask.WAY else wording.PLACES
    if program.origin is not None:
        return _side(subject, program.origin, referents)
    off = np.abs(wrap_angle(angles - np.arange(8)[:, None] * np.pi / 4))
    support = (off < np.radians(TOLERANCES.degrees)) @ weights
    best = int((np.exp(-((off / (np.pi / 6)) ** 2)) @ weights).argmax())
    item = next(iter(referents.chances(subject)))
    bearer = _bearer(item, referents.map)
    if program.ask is Ask.WHERE and bearer and item.size.max() < TOLERANCES.small:
        return Reply(f"on {wording.name_of(bearer, True)}, {phrases[best]}", support[best], (bearer,))
    return Reply(phrases[best], support[best])


def _side(subject: Mention, other: Mention, referents: Referents) -> Reply:
    sides = {"to its left": 90, "to its right": -90, "behind it": 0, "in front of it": 180}
    places = {text: Filter(Relation.BESIDE, (other,), degrees) for text, degrees in sides.items()}
    places |= {
        f"{each.value} it": Filter(each, (other,)) for each in (Relation.ON, Relation.ABOVE, Relation.BELOW)
    }
    margins = np.hstack([referents.margin(referents.meant(subject), [each]) for each in places.values()])
    margins[:, len(sides) :] += 100 * (margins[:, len(sides) :] > 0) * (3, 1, 1)  # they say more than a side
    votes = np.bincount(margins.argmax(1), referents.plausibility / referents.plausibility.sum())
    return Reply(list(places)[votes.argmax()], votes.max())


def whereabouts(program: Program, referents: Referents) -> Reply | None:
    """By what it is on or near, for someone who may be anywhere."""
    subject = subject_of(program)
    (item, chance), *_ = referents.chances(subject).items()
    reply = _whereabouts_of(item, chance, program, referents)
    rivals = referents.rivals(subject)
    if reply is None or len(rivals) < 2:
        return reply
    # Of two bags in two places, nothing says which is "my bag".
    others = {each: _whereabouts_of(each, chance, program, referents) for each in rivals}
    agreeing = sum(rivals[each] for each, other in others.items() if other and other.text == reply.text)
    return replace(reply, support=reply.support * agreeing)


def _whereabouts_of(item: MapObject, chance: float, program: Program, referents: Referents) -> Reply | None:
    if item.size.max() < TOLERANCES.portable and (bearer := _bearer(item, referents.map)):
        return Reply(f"on {wording.name_of(bearer, True)}", chance * bearer.confidence, (bearer,))
    is_low = referents.samples.above_floor(item, item.bottom) < TOLERANCES.off_floor
    if program.ask is Ask.SUPPORT:
        return Reply("the floor", chance) if is_low else None
    others = [each for each in referents.map.things() if each.name != item.name and each.level == item.level]
    landmark = min(
        others, key=lambda each: _gap(item, each) - min(each.size.max(), 1) * each.confidence, default=None
    )
    if landmark is None:
        return Reply("on the floor" if is_low else "in front of the goal", chance)
    gap = _gap(item, landmark)
    place = "by" if gap < TOLERANCES.by else f"{wording.metres(gap)} from"
    lead = "on the floor, " if is_low and item.size.max() < TOLERANCES.small else ""
    return Reply(
        f"{lead}{place} {wording.name_of(landmark, True)}", chance * landmark.confidence, (landmark,)
    )


def _bearer(item: MapObject, object_map: ObjectMap) -> MapObject | None:
    """What it rests on, or the furniture under that: a bag on a cushion is on the sofa."""
    bearer = object_map.by_id(item.rests_on)
    if bearer is None or bearer.size[0] > TOLERANCES.furniture:
        return bearer
    under = (
        each
        for each in object_map.things()
        if each.size[0] > TOLERANCES.furniture and each.distance(item.centre[:2]) == 0
    )
    return next(
        (each for each in under if each.bottom < item.bottom < each.top + TOLERANCES.off_floor), bearer
    )


def _gap(first: MapObject, second: MapObject) -> float:
    return float(first.distance(second.nearest(first.centre[:2])))


def lengths(program: Program, referents: Referents) -> Array:
    """(samples,) metres, for a question of distance, elevation, height or size."""
    looks = referents.meant(subject_of(program))
    if program.ask is Ask.DISTANCE:
        return relations.metres(looks, referents.meant(program.origin))[:, 0]
    size, underside = looks.size[:, 0], looks.underside[:, 0]
    if program.ask is Ask.ELEVATION:  # of a table, its top; of what hangs or is put somewhere, its middle
        return underside + size[:, 2] * np.where(underside < TOLERANCES.off_floor, 1, 0.5)
    return size[:, 2 if program.ask is Ask.HEIGHT else 1 if program.order is Order.SHORTEST else 0]


def length(program: Program, referents: Referents) -> Reply:
    if program.ask is Ask.SIZE and program.order is None:
        (item, chance), *_ = referents.chances(subject_of(program)).items()
        if item.name == "bed":
            chances = softmax(-(((item.size[1] - np.array(list(_BEDS.values()))) / TOLERANCES.metres) ** 2))
            return Reply(f"{list(_BEDS)[chances.argmax()]} size", chance * chances.max())
        long, wide, high = map(wording.metres, item.size)
        return Reply(f"about {long} by {wide}, and {high} high", chance)
    metres = lengths(program, referents)
    middle = float(np.median(metres))
    close = np.abs(metres - middle) < TOLERANCES.metres + TOLERANCES.share * middle
    return Reply(f"about {wording.metres(middle)}", float(close.mean()))


def large_or_small(program: Program, referents: Referents) -> Reply | None:
    """Against the usual size of its kind."""
    (item, chance), *_ = referents.chances(subject_of(program)).items()
    usual = size_limits(head_of(item.name) or item.name).usual_size
    if not usual:
        return None
    ratio = item.size[2 if program.ask is Ask.HEIGHT else 0] / usual
    wanted = (
        (Order.BIGGEST, Order.LONGEST, Order.TALLEST) if ratio > 0.8 else (Order.SMALLEST, Order.SHORTEST)
    )
    return next((Reply(choice.text, chance) for choice in program.choices if choice.order in wanted), None)


def shape(program: Program, referents: Referents) -> Reply | None:
    """A box shows only that a thing is oblong. Round and square look alike in it."""
    chances = referents.chances(subject_of(program))
    oblong = sum(
        chance * np.interp(item.size[0] / item.size[1], TOLERANCES.oblong, (0, 1))
        for item, chance in chances.items()
    )
    shares = {
        "rectang": oblong + (1 - oblong) / 5,
        "round": (1 - oblong) * 0.45,
        "squar": (1 - oblong) * 0.35,
    }
    shares["circ"] = shares["round"]
    replies = [choice.text for choice in program.choices] or ["rectangular", "round", "square"]
    scores = [
        max((share for stem, share in shares.items() if stem in reply.lower()), default=0.0)
        for reply in replies
    ]
    best = int(np.argmax(scores))
    return Reply(replies[best], float(scores[best])) if scores[best] and not program.subject.part else None


def last_seen(program: Program, referents: Referents) -> Reply | None:
    subject = subject_of(program)
    seen = [item for item in referents.chances(subject) if item.last_seen_ns is not None]
    if not seen:
        return None
    item = max(seen, key=lambda each: each.last_seen_ns or 0)
    seconds = (_latest_ns(referents.map) - (item.last_seen_ns or 0)) / 1e9
    return Reply(f"{wording.period(seconds)} ago, counted from the newest frame", 1.0, (item,))


def _latest_ns(object_map: ObjectMap) -> int:
    return max(item.last_seen_ns or 0 for item in object_map.objects)


def room(program: Program, referents: Referents) -> Reply | None:
    """The area that the viewer or the subject is in, or that lies the way that the question says."""
    rooms = [
        replace(area, name=name)
        for name in _ROOMS
        for area in referents.map.find(name)
        if area.confidence >= LISTED
    ]
    if not rooms:
        return None
    looks = referents.samples.look_at(rooms)
    if program.filters and not program.subjects:
        margin = referents.margin(looks, program.filters)
    else:
        places = referents.meant(program.subject if program.subjects else None).centre[:, 0, :2]
        margin = np.stack([1 - area.distance(places) / TOLERANCES.by for area in rooms], 1)
    votes = np.bincount(margin.argmax(1), margin.max(1) > 0, len(rooms)) / len(margin)
    best = rooms[votes.argmax()]
    return Reply(f"the {best.name}", votes.max() * best.confidence) if votes.any() else None
