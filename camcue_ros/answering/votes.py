"""Questions with a closed set of replies. Each function scores every reply in every sample."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from camcue_ros.answering import relations
from camcue_ros.answering.referents import EVERYWHERE, Referents, UndecidedError
from camcue_ros.geometry.arrays import Array
from camcue_ros.language.question.labels import Role
from camcue_ros.language.question.program import VIEWER, Choice, Filter, Mention, Program, Relation, Span
from camcue_ros.object_map.colours import named_colours
from camcue_ros.object_map.kinds import contents_of


@dataclass(frozen=True)
class Voting:
    off_by_one: float = 0.3  # the weight left to a sample whose count is not on offer, for each step
    none_there: float = 0.4  # people seldom ask for a count of what is not there
    false: float = -1.0  # a margin below which a sample votes for no reply
    step: tuple[float, float] = (0.4, 0.9)  # metres that must be clear for a way to be open


VOTING = Voting()
Ballot = tuple[Sequence[Choice], list[Array]]  # the replies, and each one's (samples,) scores
Scorer = Callable[[Program, Referents], Ballot]
_NEVER = -np.inf
_ALIKE = (Relation.SAME_COLOUR, Relation.SAME_SIZE)


def tally(scores: list[Array], weights: Array) -> Array:
    """The share of the samples that vote for each reply. One that no reply fits votes for none."""
    table = np.stack(np.broadcast_arrays(*scores, weights)[:-1], 1)
    winners = (table == table.max(1, keepdims=True)) & (table > _NEVER)
    return weights @ (winners / winners.sum(1, keepdims=True).clip(min=1)) / weights.sum()


def holds(mention: Mention, filters: Sequence[Filter], referents: Referents) -> Array:
    """(samples,) margins for "it is so". What was never seen is nowhere, so it is out of sight."""
    if len(filters) == 1 and filters[0].relation is Relation.VISIBLE and filters[0].negated:
        return -holds(mention, [replace(filters[0], negated=False)], referents)
    if not referents.exists(mention) and mention.number is None:
        return np.full(referents.samples.count, -1.0)
    if any(each.relation in _ALIKE and not each.others for each in filters):
        return _alike(mention, filters, referents)
    is_one = mention == VIEWER or (
        mention.definite and (mention.filters or mention.order or _is_compared(filters))
    )
    if is_one:
        return referents.margin(referents.meant(mention), filters, any_other=True)[:, 0].clip(max=1)
    count = referents.members(mention, filters).sum(1)
    if mention.number is not None and not mention.definite:
        return relations.within(count, mention.number).clip(max=0) + 0.5
    if mention.definite:
        referents.meant(mention)  # it is evidence, whether or not it passes
    return count.clip(max=1) - 0.5


def _is_compared(filters: Sequence[Filter]) -> bool:
    return any(each.relation in (*_ALIKE, Relation.EXCEEDS, Relation.BESIDE) for each in filters)


def _alike(mention: Mention, filters: Sequence[Filter], referents: Referents) -> Array:
    """ "Are the chairs the same colour?" """
    members = referents.members(mention)
    compared = [replace(each, others=(mention,)) if each.relation in _ALIKE else each for each in filters]
    margins = referents.margin(referents.candidates(mention).looks, compared)
    return np.where(members, margins, 1).min(1)


def _yes_or_no(program: Program, margin: Array, referents: Referents) -> Ballot:
    """ "Yes, on the left" needs both of its parts."""

    def score(choice: Choice) -> Array:
        if choice.verdict is Role.YES:
            detail = (
                holds(program.subject, [*program.filters, *choice.filters], referents)
                if choice.filters
                else 1
            )
            return np.minimum(margin, detail)
        if choice.verdict is Role.ABSENT:
            return np.full(margin.shape, _NEVER if referents.exists(program.subject) else 2.0)
        if choice.verdict is None and choice.filters:
            return holds(program.subject, choice.filters, referents)
        return -margin if choice.verdict is Role.NO else np.full(margin.shape, _NEVER)

    return program.choices, [score(choice) for choice in program.choices]


def whether(program: Program, referents: Referents) -> Ballot:
    subjects, filters = program.subjects, program.filters
    if len(subjects) == 2 and any(each.relation in _ALIKE and not each.others for each in filters):
        subjects, filters = subjects[:1], tuple(replace(each, others=subjects[1:]) for each in filters)
    each = [holds(subject, filters, referents) for subject in subjects or [Mention()]]
    if program.every and not any(said.relation in _ALIKE for said in filters):
        subject = replace(program.subject, number=None)
        has_exception = (referents.members(subject) & ~referents.members(subject, filters)).any(1)
        each.append(np.where(has_exception, -0.5, 0.5))
    margin = np.max(each, 0) if program.either else np.min(each, 0)
    if (margin < 0).all() and not program.subject.definite and _is_inside(program):
        raise UndecidedError
    return _yes_or_no(program, margin, referents)


def walk(program: Program, referents: Referents) -> Ballot:
    samples, plan = referents.samples, referents.map.floor_plan
    yaws = samples.yaws + np.radians(next((each.degrees or 0.0 for each in program.filters), 0.0))
    reach = samples.vague(VOTING.step) * np.linspace(0.4, 1, 6)
    places = samples.eyes[:, None, :2] + reach[..., None] * np.stack([np.cos(yaws), np.sin(yaws)], -1)
    return _yes_or_no(program, np.where(plan.free[plan.cells(places)].all(1), 0.5, -0.5), referents)


def _is_inside(program: Program) -> bool:
    """What is in a piece of furniture may be out of sight, or a part of it, so finding none shows nothing."""
    inside = [each for each in (*program.filters, *program.subject.filters) if each.relation is Relation.IN]
    nouns = [other.thing.noun for each in inside for other in each.others if other.thing]
    return any(contents_of(noun) is None and noun not in EVERYWHERE for noun in nouns)


def counts(program: Program, referents: Referents) -> Array:
    """(samples,) how many of the subjects there are."""
    count = sum(
        referents.members(subject, program.filters).sum(1) for subject in program.subjects or [Mention()]
    )
    if not np.any(count) and _is_inside(program):
        raise UndecidedError
    referents.plausibility *= np.where(count, 1, VOTING.none_there)
    return np.asarray(count)


def count(program: Program, referents: Referents) -> Ballot:
    found = counts(program, referents)
    choices = program.choices or [Choice(str(n), span=Span(n, n)) for n in np.unique(found)]
    spans = [Span(0, 0) if c.verdict in (Role.ABSENT, Role.NEITHER, Role.NO) else c.span for c in choices]
    scores = [relations.within(found, span).clip(max=0) if span else found + _NEVER for span in spans]
    referents.plausibility *= VOTING.off_by_one ** -np.max(scores, 0).clip(min=-9)
    return choices, scores


def _worded(program: Program, words: dict[str, Array]) -> Ballot:
    choices = program.choices or [Choice(word.capitalize()) for word in words]
    never = next(iter(words.values())) + _NEVER
    return choices, [next((words[w] for w in c.text.lower().split() if w in words), never) for c in choices]


def parity(program: Program, referents: Referents) -> Ballot:
    is_odd = counts(program, referents) % 2
    return _worded(program, {"odd": is_odd, "even": 1 - is_odd})


def divisible(program: Program, referents: Referents) -> Ballot:
    divisor = program.number.low if program.number else 2
    return _yes_or_no(program, (counts(program, referents) % max(divisor, 1) == program.odd) - 0.5, referents)


def divisor(program: Program, referents: Referents) -> Ballot:
    found = counts(program, referents)
    choices = program.choices or [Choice(str(n), span=Span(n, n)) for n in range(1, max(found.max(), 1) + 1)]
    values = [choice.span.low if choice.span else 0 for choice in choices]
    return choices, [
        np.where(found % n == 0, -n if n > 1 else -1e9, _NEVER) if n else found + _NEVER for n in values
    ]


def most(program: Program, referents: Referents) -> Ballot:
    sides = [
        Choice(text, filters=(Filter(Relation.TOWARD, degrees=at),))
        for text, at in (("Left", 90), ("Right", -90))
    ]
    choices = program.choices or sides

    def number(choice: Choice) -> Array:
        if not choice.mentions and not choice.filters:
            return np.full(referents.samples.count, _NEVER)
        subject = choice.mentions[0] if choice.mentions else program.subject
        return referents.members(subject, (*program.filters, *choice.filters)).sum(1)

    return choices, [number(choice) for choice in choices]


def where(program: Program, referents: Referents) -> Ballot:
    looks = referents.meant(subject_of(program))

    def score(choice: Choice) -> Array:
        places = choice.filters or [Filter(Relation.WITH, (other,)) for other in choice.mentions]
        if not places:
            return np.full(referents.samples.count, 0.0 if choice.verdict is Role.NEITHER else _NEVER)
        margin = referents.margin(looks, places, any_other=True)[:, 0]
        is_direction = places[0].relation in (Relation.TOWARD, Relation.BESIDE, Relation.NEAR)
        return margin if is_direction else np.where(margin > VOTING.false, margin, _NEVER)

    return program.choices, [score(choice) for choice in program.choices]


def distance(program: Program, referents: Referents) -> Ballot:
    metres = relations.metres(referents.meant(subject_of(program)), referents.meant(program.origin))[:, 0]
    return measured(program, metres)


def measured(program: Program, metres: Array) -> Ballot:
    return program.choices, [
        relations.within(metres, c.span) if c.span else metres + _NEVER for c in program.choices
    ]


def which(program: Program, referents: Referents) -> Ballot:
    """Which comes first in an order, or passes the filters."""
    named = [_named(choice, program.subject) for choice in program.choices]
    never = np.full(referents.samples.count, _NEVER)
    order = program.order or program.subject.order
    if order is not None:
        origin = referents.meant(program.origin or program.subject.origin)

        def lead(mentions: tuple[Mention, ...]) -> Array:
            standings = [relations.standing(referents.meant(each), order, origin)[:, 0] for each in mentions]
            return np.min([first - second for first, second in pairwise(standings)] or standings, 0)

        return program.choices, [lead(m) if m and all(map(referents.exists, m)) else never for m in named]
    filters = (*program.subject.filters, *program.filters)
    held = {mention: holds(mention, filters, referents) for mentions in named for mention in mentions}

    def score(choice: Choice, mentions: Sequence[Mention]) -> Array:
        """A reply says that its own objects pass and that the others do not."""
        mentions = list(held) if choice.verdict is Role.BOTH else mentions
        if not held or not (mentions or choice.verdict in (Role.NEITHER, Role.ABSENT)):
            return never
        return np.min([margin if mention in mentions else -margin for mention, margin in held.items()], 0)

    return program.choices, list(map(score, program.choices, named))


def subject_of(program: Program) -> Mention:
    """With all that the question says of it, where the question asks something else."""
    subject = program.subject
    return replace(subject, filters=(*subject.filters, *program.filters)) if program.filters else subject


def _named(choice: Choice, subject: Mention) -> tuple[Mention, ...]:
    """ "Which chair is nearer, left or right?" names two chairs."""
    if choice.mentions or not subject.thing:
        return choice.mentions
    if named_colours(colour := choice.text.lower()) and not choice.filters:
        return (replace(subject, thing=replace(subject.thing, modifiers=tuple(colour.split())), order=None),)
    if not choice.filters:
        return ()
    return (replace(subject, filters=(*subject.filters, *choice.filters), order=None),)
