"""From the reader's labels to a program."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from camcue_ros.language.question.labels import Ask, Role, Slot
from camcue_ros.language.question.phrases import Phrases, Token
from camcue_ros.language.question.program import (
    Choice,
    Filter,
    Mention,
    Order,
    Program,
    Relation,
    Span,
    parts_of,
)
from camcue_ros.language.vocabulary import FUNCTION_WORDS
from camcue_ros.object_map.kinds import synonyms

Labelled = Sequence[tuple[str, Slot, Role]]

_VERDICTS = (Role.ABSENT, Role.UNSURE, Role.YES, Role.NO, Role.BOTH, Role.NEITHER)
_HARMLESS = (Role.THE, Role.AND, Role.OR, Role.USE, Role.ANYWHERE, Role.EVEN, Role.ODD, Role.OTHER)
_COMPLETE_ALONE = (Relation.SAME_COLOUR, Relation.SAME_SIZE)
_TAKE_OTHERS = frozenset(list(Relation)[list(Relation).index(Relation.BESIDE) : -3]) - {*_COMPLETE_ALONE}
_ASKING_NOTHING = FUNCTION_WORDS | {
    *("true", "false", "yes", "correct", "thanks", "thank", "robot", "know", "think", "idea"),
}
_DENIALS = ("not", "isnt", "arent", "wasnt", "werent")
_ALL = ("all", "both", "every", "each")
_OF_NOUN = (Role.THE, Role.NOUN, Role.MODIFIER, Role.NUMBER)
_DENIABLE = (Role.MODIFIER, *list(Role)[list(Role).index(Role.MY_LEFT) : list(Role).index(Role.NEAREST)])
_WAYS: dict[float | None, str] = {90: "Left", -90: "Right", 0: "In front of you", 180: "Behind you"}
_SIZES = {
    **dict.fromkeys(("big", "large", "huge", "major"), Order.BIGGEST),
    **dict.fromkeys(("small", "little", "tiny"), Order.SMALLEST),
    **dict.fromkeys(("short", "low"), Order.SHORTEST),
    "tall": Order.TALLEST,
    "long": Order.LONGEST,
}
_EXTREMES = {
    *("nearest", "closest", "farthest", "furthest", "biggest", "largest", "smallest"),
    *("tallest", "highest", "lowest", "longest", "shortest"),
}
_TO_THE_ASKER = {"my": "your", "me": "you", "our": "your", "us": "you", "i": "you", "am": "are"}


def decode(ask: Ask, words: Labelled) -> Program:
    words = _with_denials(_with_sizes(words) if ask is Ask.WHAT else words)
    slots = {slot: Phrases(_tokens(words, slot)) for slot in (Slot.SUBJECT, Slot.PREDICATE, Slot.TURN)}
    (subjects, of_subject), (strays, asked), (_, turn) = (phrases.all() for phrases in slots.values())
    others = [token for phrases in slots.values() for token in phrases.others]
    roles = {token.role for token in others}
    if not subjects:  # a noun by itself is what the question is about, wherever it was put
        subjects, strays = strays, []
    if len(subjects) > 1 and not roles & {Role.AND, Role.OR} and ask is not Ask.DISTANCE:
        subjects = [_joined(subjects, asked.filters)]
    purpose = " ".join(word for token in others if token.role is Role.USE for word in token.words)
    if purpose or of_subject.filters or of_subject.order:
        first, *rest = subjects or [Mention()]
        filters, order = (*first.filters, *of_subject.filters), first.order or of_subject.order
        subjects = [
            replace(first, filters=filters, order=order, purpose="" if first.thing else purpose),
            *rest,
        ]
    if Role.NOT in roles and ask is Ask.WHETHER and subjects:  # "are there no chairs"
        subjects[0] = replace(subjects[0], number=Span(0, 0))
        others = [token for token in others if token.role is not Role.NOT]

    unread = [word for token in others if token.role not in _HARMLESS for word in token.words]
    unread += [mention.thing.noun for mention in strays if mention.thing]
    program = Program(
        ask,
        tuple(subjects),
        tuple(asked.filters),
        _choices(words),
        asked.order,
        asked.origin,
        Span(2, 2) if roles & {Role.EVEN, Role.ODD} else asked.number,
        odd=Role.ODD in roles,
        either=Role.OR in roles and len(subjects) > 1,
        every=ask is Ask.WHETHER and len(subjects) == 1 and _is_of_all(words),
        anywhere=Role.ANYWHERE in roles,
        ranking=_ranking(words),
        true_or_false={"true", "false"} <= {word for word, _, _ in words},
        turn_degrees=0.0
        if _forbids_turning(words)
        else next((each.degrees or 0.0 for each in turn.filters), 0.0),
    )
    if ask is Ask.DISTANCE and len(subjects) == 2 and not asked.origin:
        program = replace(program, subjects=(subjects[0],), origin=subjects[1])
    if ask is Ask.WHETHER and program.subject.definite and not (program.filters or program.anywhere):
        # It takes its subject for granted, so what it asks lies in the words that got no label.
        last = max((at for at, (_, _, role) in enumerate(words) if role is not Role.NONE), default=0)
        unread += [word for word, _, _ in words[last + 1 :] if word.isalpha() and word not in _ASKING_NOTHING]
    loose = (part for part in parts_of(replace(program, choices=())) if isinstance(part, Filter))
    unread += [part.relation.value for part in loose if lacks_other(part)]
    return replace(program, unread=tuple(unread))


def _ranking(words: Labelled) -> str:
    """Return the words that ask for a whole order, as in "nearest to farthest"."""
    plain = [word for word, _, _ in words]
    for first, link, last in zip(plain, plain[1:], plain[2:], strict=False):
        if link == "to" and first in _EXTREMES and last in _EXTREMES:
            return f"{first} {link} {last}"
    return ""


def _forbids_turning(words: Labelled) -> bool:
    """Whether the turn is one that is not to be made, as in "without turning round"."""
    return any(
        word == "without" and following.startswith(("turn", "look", "spin"))
        for (word, _, _), (following, _, _) in pairwise(words)
    )


def decode_choice(text: str, words: Labelled) -> Choice:
    phrases = Phrases(_tokens([(word, Slot.CHOICES, role) for word, _, role in words], Slot.CHOICES))
    mentions, free = phrases.all()
    roles = {token.role for token in phrases.others}
    lengths = [each.span for each in free.filters if each.relation is Relation.WITHIN]
    return Choice(
        text,
        tuple(mentions),
        tuple(each for each in free.filters if each.relation is not Relation.WITHIN),
        next(iter(lengths), free.number or next((each.number for each in mentions), None)),
        free.order,
        next((verdict for verdict in _VERDICTS if verdict in roles), None),
    )


def viewpoint_in(words: Labelled) -> str:
    said = [word for word, _, role in words if role is Role.VIEWPOINT]
    names_something = any(word.isalpha() and word not in FUNCTION_WORDS for word in said) or "you" in said
    return " ".join(said).strip(" .,") if names_something else ""


def lacks_other(each: Filter) -> bool:
    return each.relation in _TAKE_OTHERS and not each.others


def _with_denials(words: Labelled) -> Labelled:
    """A denial between a noun and what is said of it reverses the answer, so it counts even with no label."""
    found, has_noun = list(words), False
    for at, ((word, _, role), (_, slot, following)) in enumerate(pairwise(words)):
        if has_noun and role is Role.NONE and word.replace("'", "") in _DENIALS and following in _DENIABLE:
            found[at] = word, slot, Role.NOT
        has_noun |= role is Role.NOUN
    return found


def _with_sizes(words: Labelled) -> Labelled:
    """ "What big appliance" has no noun to be big for its kind, so it asks for the biggest."""
    if any(slot is Slot.SUBJECT and role.name in Order.__members__ for _, slot, role in words):
        return words
    found = list(words)
    for at, ((word, slot, role), (_, _, following)) in enumerate(pairwise(words)):
        is_nameless = slot is Slot.SUBJECT and following in (Role.USE, Role.THING)
        if is_nameless and role is Role.MODIFIER and word in _SIZES:
            found[at] = word, slot, Role[_SIZES[word].name]
    return found


def _is_of_all(words: Labelled) -> bool:
    """As in "all of the chairs" and "are the chairs all white", and not "any chairs at all"."""
    said = [each for each in words if each[0] != "of"]
    return any(
        word in _ALL
        and before[0] != "at"
        and any(slot is Slot.SUBJECT and role in _OF_NOUN for _, slot, role in (before, after))
        for before, (word, _, _), after in zip(said, said[1:], said[2:], strict=False)
    )


def _joined(subjects: Sequence[Mention], asked: list[Filter]) -> Mention:
    """With no "and" between them, the later ones say where the first is, or complete what is `asked`."""
    first, *rest = subjects
    for other in rest:
        if (at := next((at for at, each in enumerate(asked) if lacks_other(each)), None)) is not None:
            asked[at] = replace(asked[at], others=(other,))
        elif other.thing and first.thing and "picture" in synonyms(first.thing.noun):  # what it shows
            first = replace(
                first, thing=replace(first.thing, modifiers=(*first.thing.modifiers, other.thing.phrase))
            )
        else:
            first = replace(first, filters=(*first.filters, Filter(Relation.NEAR, (other,))))
    return first


def _choices(words: Labelled) -> tuple[Choice, ...]:
    offered = [
        each for each in words if each[1] is Slot.CHOICES and each[2] not in (Role.NONE, Role.VIEWPOINT)
    ]
    groups = [list(group) for is_or, group in groupby(offered, lambda each: each[2] is Role.OR) if not is_or]
    if len(groups) < 2:
        return ()
    short = [_wording(_up_to_noun(group)) for group in groups]
    texts = short if len(set(short)) == len(short) else map(_wording, groups)
    return tuple(map(_plainly, map(decode_choice, texts, groups)))


def _plainly(choice: Choice) -> Choice:
    """ "To my left or right" gets "Left" or "Right"."""
    if choice.mentions or len(choice.filters) != 1 or choice.filters[0].relation is not Relation.TOWARD:
        return choice
    return replace(choice, text=_WAYS.get(choice.filters[0].degrees, choice.text))


def _up_to_noun(words: Labelled) -> Labelled:
    """ "The lamp" will do for "the lamp on my left", and "left" for "left of the sofa"."""
    roles = [role for _, _, role in words]
    if roles[0] in (Role.LEFT, Role.RIGHT):
        return [(roles[0].value, Slot.CHOICES, roles[0])]
    ends = (at for at in range(1, len(roles)) if roles[at - 1] is Role.NOUN and roles[at] is not Role.NOUN)
    return words[: next(ends, len(roles))]


def _wording(words: Labelled) -> str:
    return " ".join(_TO_THE_ASKER.get(word, word) for word, _, _ in words).capitalize()


def _tokens(words: Labelled, slot: Slot) -> list[Token]:
    """An untagged word parts two nouns, and nothing else."""
    tokens: list[Token] = []
    is_parted = False
    for word, its_slot, role in words:
        if role in (Role.NONE, Role.VIEWPOINT) or its_slot is not slot:
            is_parted = True
            continue
        if tokens and tokens[-1].role is role and not (is_parted and role is Role.NOUN):
            tokens[-1] = Token(role, (*tokens[-1].words, word))
        else:
            tokens.append(Token(role, (word,)))
        is_parted = False
    return tokens
