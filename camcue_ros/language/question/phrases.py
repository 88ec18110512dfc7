"""From one slot's tagged words to mentions and filters. A phrase qualifies the noun that it follows."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from camcue_ros.language.question.labels import Role
from camcue_ros.language.question.program import VIEWER, Filter, Mention, Order, Relation, Span
from camcue_ros.language.schema import Thing
from camcue_ros.language.vocabulary import DETERMINERS, NUMBERS, UNITS
from camcue_ros.object_map.colours import named_colours
from camcue_ros.object_map.names import singular

_BEARINGS = {Role.MY_FRONT: 0.0, Role.MY_LEFT: 90.0, Role.MY_RIGHT: -90.0, Role.MY_BACK: 180.0}
_SIDES = {Role.BACK: 0.0, Role.LEFT: 90.0, Role.RIGHT: -90.0, Role.FRONT: 180.0}
_OF_VIEWER = {
    Role.UP: Filter(Relation.OVERHEAD),
    Role.DOWN: Filter(Relation.UNDERFOOT),
    Role.AT_HAND: Filter(Relation.AT_HAND),
    Role.DISTANT: Filter(Relation.DISTANT),
    Role.CORNER: Filter(Relation.CORNER),
    Role.SEEN: Filter(Relation.VISIBLE),
    Role.UNSEEN: Filter(Relation.VISIBLE, negated=True),
    Role.REACHED: Filter(Relation.REACHABLE),
    Role.UNREACHED: Filter(Relation.REACHABLE, negated=True),
}
_OF_OTHERS = {role: Relation[role.name] for role in Role if role.name in Relation.__members__}
_ORDERS = {Role[order.name]: order for order in Order}
_BOUNDS = (Role.MORE, Role.LESS, Role.AT_LEAST, Role.AT_MOST)
_AMOUNT = (*_BOUNDS, Role.NUMBER, Role.UP_TO, Role.UNIT)
_HEADS = (Role.NOUN, Role.PRONOUN, Role.THING, Role.PERSON, Role.VIEWER)
_BEFORE_HEAD = (Role.THE, Role.MODIFIER, Role.STATE, Role.PART, Role.OTHER, Role.NUMBER, *_BOUNDS, *_ORDERS)
_ENDS = (Role.AND, Role.OR, Role.THAN, None)
_VALUES = {**NUMBERS, "none": 0, "no": 0, "a": 1, "an": 1, "pair": 2, "half": 0.5}
_PICTURE_WORDS = {"view", "picture", "frame", "shot", "image", "photo", "screen"}
_DEGREES_PER_HOUR = -30.0


@dataclass(frozen=True)
class Token:
    """A run of words with one role."""

    role: Role
    words: tuple[str, ...]


@dataclass
class Qualifiers:
    """What follows a noun, or stands without one."""

    filters: list[Filter] = field(default_factory=list)
    order: Order | None = None
    origin: Mention | None = None
    number: Span | None = None


class Phrases:
    """Consumes tokens from the front. What belongs to the question as a whole is set aside in `others`."""

    def __init__(self, tokens: Iterable[Token]) -> None:
        self._tokens = deque(tokens)
        self.others: list[Token] = []

    def all(self) -> tuple[list[Mention], Qualifiers]:
        """The mentions that stand by themselves, and the qualifiers that follow none."""
        mentions, free = [], Qualifiers()
        while self._tokens:
            if self._at_mention():
                mentions.append(self._mention())
            elif self._next() in _ENDS:
                self.others.append(self._tokens.popleft())
            else:
                self._qualify(free)
        return mentions, free

    def _next(self) -> Role | None:
        return self._tokens[0].role if self._tokens else None

    def _take(self, role: Role) -> Token | None:
        return self._tokens.popleft() if self._next() is role else None

    def _at_mention(self) -> bool:
        return next((t.role for t in self._tokens if t.role not in _BEFORE_HEAD), None) in _HEADS

    def _mention(self) -> Mention:
        before: dict[Role, tuple[str, ...]] = {}
        after = Qualifiers()
        while self._next() not in _HEADS:
            if self._next() in _AMOUNT:
                after.number = self._amount()[0]
                continue
            token = self._tokens.popleft()
            before[token.role] = before.get(token.role, ()) + token.words
            after.order = _ORDERS.get(token.role, after.order)
            if token.role is Role.STATE:
                self.others.append(token)
        head = self._tokens.popleft()
        if head.role is Role.VIEWER:
            return VIEWER
        part = self._take(Role.PART)
        self._qualify(after)
        modifiers = tuple(word for word in before.get(Role.MODIFIER, ()) if word not in (*DETERMINERS, "of"))
        noun = {Role.NOUN: " ".join([*head.words[:-1], singular(head.words[-1])]), Role.PERSON: "person"}
        if head.role is Role.THING and named_colours(" ".join(modifiers)):
            after.filters.append(Filter(Relation.COLOURED, colour=" ".join(modifiers)))
        return Mention(
            None if head.role is Role.THING else Thing(noun.get(head.role, "one"), modifiers),
            tuple(after.filters),
            after.order,
            after.origin,
            definite=Role.THE in before or head.role is Role.PRONOUN,
            number=after.number,
            other=Role.OTHER in before,
            part=" ".join(part.words if part else before.get(Role.PART, ())),
            stands_for=Role.PRONOUN if head.role is Role.PRONOUN else None,
        )

    def _target(self) -> Mention | None:
        return self._mention() if self._at_mention() else None

    def _origin(self) -> Mention | None:
        origin = self._target() if self._take(Role.FROM) else None
        return None if origin == VIEWER else origin

    def _qualify(self, found: Qualifiers) -> None:
        negated = exact = False
        while self._next() not in _ENDS and not self._at_mention():
            role = self._next()
            if role is Role.NOT or role is Role.DIRECTLY:
                negated, exact = negated or role is Role.NOT, exact or role is Role.DIRECTLY
                self._tokens.popleft()
            elif role is Role.FROM:
                found.origin = self._origin()
            elif made := self._filter(found):
                made = replace(made, negated=made.negated != negated, exact=made.exact or exact)
                _add(found.filters, made)
                negated = exact = False
        if negated:
            self.others.append(Token(Role.NOT, ("not",)))

    def _filter(self, found: Qualifiers) -> Filter | None:
        """The next one; or None, where the tokens said something else."""
        if self._next() in _AMOUNT:
            span, is_length = self._amount()
            if is_length:
                return Filter(Relation.WITHIN, span=span, origin=self._origin())
            found.number = span
            return None
        token = self._tokens.popleft()
        role = token.role
        if role in _OF_VIEWER:
            is_picture = role in (Role.SEEN, Role.UNSEEN) and not _PICTURE_WORDS.isdisjoint(token.words)
            return replace(_OF_VIEWER[role], exact=is_picture)
        if role in (*_BEARINGS, *_SIDES, Role.MY_CLOCK, Role.CLOCK):
            return self._direction(token)
        if role in _OF_OTHERS:
            targets = [self._target()]
            if role is Role.BETWEEN:
                targets.append(self._target() if self._take(Role.AND) else targets[0])
            return Filter(_OF_OTHERS[role], tuple(target for target in targets if target))
        if role in _ORDERS:
            origin = self._origin()
            if self._take(Role.THAN) and (rival := self._target()):
                return Filter(Relation.EXCEEDS, (rival,), order=_ORDERS[role], origin=origin)
            found.order, found.origin = _ORDERS[role], origin or found.origin
        elif role is Role.MODIFIER and named_colours(" ".join(token.words)):
            return Filter(Relation.COLOURED, colour=" ".join(token.words))
        else:
            self.others.append(token)
        return None

    def _direction(self, token: Token) -> Filter | None:
        """Of the viewer, or of the thing that is named next."""
        is_hour = token.role in (Role.MY_CLOCK, Role.CLOCK)
        hour = _value(token.words) if is_hour else 0
        if hour is None:
            self.others.append(token)
            return None
        degrees = {**_BEARINGS, **_SIDES}.get(token.role, 180 - (180 - hour * _DEGREES_PER_HOUR) % 360)
        target = self._target()
        if target is None and token.role in _SIDES:
            return Filter(Relation.BESIDE, degrees=degrees)
        if target is None or target == VIEWER:
            return Filter(
                Relation.TOWARD, degrees=mirrored(degrees) if token.role in _SIDES else degrees, exact=is_hour
            )
        return Filter(Relation.BESIDE, (target,), mirrored(degrees) if token.role in _BEARINGS else degrees)

    def _amount(self) -> tuple[Span | None, bool]:
        """And whether it is a length, in which case it is in metres."""
        words: dict[Role, tuple[str, ...]] = {}
        while self._next() in _AMOUNT and self._next() not in words:
            token = self._tokens.popleft()
            words[token.role] = token.words
        low, high = (_value(words.get(role, ())) for role in (Role.NUMBER, Role.UP_TO))
        unit = next((UNITS[word] for word in words.get(Role.UNIT, ()) if word in UNITS), None)
        if low is None or (Role.UNIT in words and unit is None):
            self.others += [Token(Role.UNREAD, each) for each in words.values()]
            return None, False
        step = 0 if unit else 1
        spans = {
            Role.MORE: (low + step, math.inf),
            Role.AT_LEAST: (low, math.inf),
            Role.LESS: (0, low - step),
            Role.AT_MOST: (0, low),
        }
        ends = next((spans[role] for role in words if role in spans), (low, high or low))
        return Span(*(end * (unit or 1) for end in ends)), unit is not None


def mirrored(degrees: float) -> float:
    """What is in front of the viewer lies ahead; what is in front of a thing lies on this side of it."""
    return 180 - abs(degrees) if degrees >= 0 else -180 - degrees


def _add(filters: list[Filter], new: Filter) -> None:
    """ "Behind me, to the left" is one direction."""
    last = filters[-1] if filters else None
    if last and last.relation is new.relation is Relation.TOWARD and last.negated == new.negated:
        turn = ((new.degrees or 0) - (last.degrees or 0) + 180) % 360 - 180
        if abs(turn) == 90:
            filters[-1] = replace(last, degrees=180 - (180 - (last.degrees or 0) - turn / 2) % 360)
            return
    if new not in filters:
        filters.append(new)


def _value(words: tuple[str, ...]) -> float | None:
    values = [
        float(word) if word[-1].isdecimal() else _VALUES.get(word)
        for word in words
        if word not in ("a", "an")
    ]
    known = [value for value in values if value is not None]
    return sum(known) if known else 1.0 if words in (("a",), ("an",)) else None
