"""Filling in what a question leaves to its context: options, pronouns and purposes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from camcue_ros.language.question.decoding import lacks_other
from camcue_ros.language.question.labels import Ask, Role
from camcue_ros.language.question.phrases import mirrored
from camcue_ros.language.question.program import Choice, Filter, Mention, Part, Program, Relation, parts_of
from camcue_ros.language.question.purposes import nouns_for
from camcue_ros.language.schema import Thing
from camcue_ros.object_map.names import name_fit

_Part = TypeVar("_Part", bound=Part)
_YES_OR_NO = (Ask.WHETHER, Ask.WALK, Ask.DIVISIBLE, Ask.LOOK_WHETHER)
_ABOUT_PLACES = (Ask.WHERE, Ask.WAY)
_AROUND = {Relation.OVERHEAD: Relation.ABOVE, Relation.UNDERFOOT: Relation.BELOW}
_NO_NOUN = "one"
_PICTURE_SHARE = 0.27  # of a right angle, to the middle of a picture's outer third


def bound(program: Program, options: Sequence[Choice], antecedent: Thing | None) -> Program:
    """`antecedent` is what the viewpoint offers for "it". A pronoun with none stays unresolved."""
    program = _within_picture(_with_options(_completed(program), options))
    named = (part.thing for part in parts_of(program) if isinstance(part, Mention) and not part.stands_for)
    noun = next((thing.noun for thing in named if thing), None)

    def resolved(mention: Mention) -> Mention:
        if mention.purpose:
            serving = tuple((Thing(name), weight) for name, weight in nouns_for(mention.purpose))
            return replace(mention, serving=serving)
        if mention.stands_for is not Role.PRONOUN or mention.thing is None:
            return mention
        is_described = bool(mention.thing.modifiers or mention.filters or mention.order)  # "the red one"
        if noun and (is_described or mention not in program.subjects):
            return replace(mention, thing=replace(mention.thing, noun=noun), stands_for=None)
        return replace(mention, thing=antecedent, stands_for=None) if antecedent else mention

    program = _each_mention(program, resolved)
    unknown = [p.purpose for p in parts_of(program) if isinstance(p, Mention) and p.purpose and not p.serving]
    if program.ranking and not options:
        unknown.append(program.ranking)
    return replace(program, unread=(*program.unread, *unknown))


def _completed(program: Program) -> Program:
    """Choices share words: "left or right of the sofa", "on the bed or the desk"."""
    choices = list(program.choices)
    for at, choice in enumerate(choices):
        first = choices[0].filters
        if program.ask in _ABOUT_PLACES and choice.mentions and first and first[0].others:
            choices[at] = replace(choice, mentions=(), filters=(replace(first[0], others=choice.mentions),))
    shared = next((each.others for choice in choices[::-1] for each in choice.filters if each.others), ())
    is_sides = any(each.relation is Relation.BESIDE for choice in choices[-1:] for each in choice.filters)
    return replace(program, choices=tuple(_from(choice, shared, is_sides) for choice in choices))


def _with_options(program: Program, options: Sequence[Choice]) -> Program:
    """Options take the place of the choices in the question, and keep what it says of them."""
    said = program.choices
    if not options:
        words = ("True", "False") if program.true_or_false else ("Yes", "No")
        yes, no = map(lambda word, verdict: Choice(word, verdict=verdict), words, (Role.YES, Role.NO))
        return replace(program, choices=(yes, no)) if program.ask in _YES_OR_NO else program
    sides = [
        each
        for choice in said
        for each in choice.filters
        if each.relation in (Relation.BESIDE, *_AROUND.values())
    ]
    others = sides[0].others if sides else (program.origin,) if program.origin else ()
    named = [mention for choice in said for mention in choice.mentions]

    def meant(option: Choice) -> Choice:
        option = replace(option, mentions=tuple(_as_named(mention, named) for mention in option.mentions))
        return _from(option, others if program.ask in _ABOUT_PLACES else (), True)

    return replace(program, choices=tuple(map(meant, options)))


def _within_picture(program: Program) -> Program:
    """The left of a picture is not the viewer's left."""
    said = (*program.filters, *program.subject.filters)
    if program.ask is not Ask.WHERE or Filter(Relation.VISIBLE, exact=True) not in said:
        return program

    def narrowed(each: Filter) -> Filter:
        is_side = each.relation is Relation.TOWARD and abs(each.degrees or 0) <= 90
        return replace(each, degrees=(each.degrees or 0) * _PICTURE_SHARE, exact=True) if is_side else each

    choices = (replace(choice, filters=tuple(map(narrowed, choice.filters))) for choice in program.choices)
    return replace(program, choices=tuple(choices))


def _from(choice: Choice, others: tuple[Mention, ...], directions_too: bool) -> Choice:
    """Its places measured from `others`, where they name nothing to measure from; else from the viewer."""

    def placed(each: Filter) -> Filter:
        is_open = lacks_other(each) or any(m.stands_for is Role.PRONOUN for m in each.others)
        if is_open and each.relation is Relation.BESIDE and not others:
            return Filter(Relation.TOWARD, degrees=mirrored(each.degrees or 0))
        if others and directions_too and each.relation is Relation.TOWARD:
            return Filter(Relation.BESIDE, others, mirrored(each.degrees or 0))
        if others and each.relation in _AROUND:
            return Filter(_AROUND[each.relation], others)
        return replace(each, others=others) if is_open else each

    return replace(choice, filters=tuple(map(placed, choice.filters)))


def _as_named(option: Mention, named: Sequence[Mention]) -> Mention:
    """ "The plant" is the question's "the leafy plant by the sofa"."""

    def likeness(mention: Mention) -> float:
        if option.thing is None or mention.thing is None:
            return 0.0
        ours, theirs = (set(each.phrase.split()) - {_NO_NOUN} for each in (option.thing, mention.thing))
        places = len(set(option.filters) & set(mention.filters)) + (option.order is mention.order is not None)
        return len(ours & theirs) + name_fit(option.thing.noun, mention.thing.noun) + places

    first, second, *_ = *sorted(map(likeness, named), reverse=True), 0.0, 0.0
    return max(named, key=likeness) if first > second else option


def _each_mention(whole: _Part, change: Callable[[Mention], Mention]) -> _Part:
    def changed(value: object) -> object:
        if isinstance(value, tuple):
            return tuple(map(changed, value))
        return _each_mention(value, change) if isinstance(value, Choice | Mention | Filter) else value

    source = change(whole) if isinstance(whole, Mention) else whole
    return type(whole)(**{name: changed(value) for name, value in vars(source).items()})  # type: ignore[arg-type, return-value]
