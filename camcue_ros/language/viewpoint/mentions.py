"""Tagged noun phrases to Things: parts join their wholes, anchors their hosts, pronouns what they mean."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from camcue_ros.language.schema import ROBOT, ROOM, WALL, Anchor, Link, Part, Thing
from camcue_ros.language.viewpoint.phrases import PLACING, Phrase, is_piece_of, read_phrase
from camcue_ros.language.viewpoint.tags import LINKS, NOUN_PHRASES, Span, Tag
from camcue_ros.language.vocabulary import (
    GROUNDS,
    MODIFIERS,
    NO_OBJECTS,
    NOUNS,
    PARTS,
    PORTIONS,
    WITH_CORNERS,
)

_MAX_LINKS = 6  # bounds how deeply anchors nest
_ASIDE = (Tag.BACK_TO, Tag.BEARING, Tag.IN_VIEW)
_LOOKING = (Tag.FACING, Tag.SQUARE_ON, Tag.ALONG)
_LINK_OF = {Tag.AWAY: Link.FAR, Tag.NOT: Link.NOT}


@dataclass(frozen=True)
class Mention:
    """A thing to which the camera has a relation, with the words from `start` to `stop` that name it."""

    role: Tag
    thing: Thing
    start: int
    stop: int
    part_word: str = ""
    plural: bool = False


def find_mentions(words: Sequence[str], spans: Sequence[Span]) -> list[Mention]:
    groups: list[list[Span]] = []
    for span in spans:
        if span.tag in LINKS and groups:
            groups[-1] = [*groups[-1], span][: _MAX_LINKS + 1]
        elif span.tag in NOUN_PHRASES - {Tag.NOT}:
            groups.append([span])
    mentions: list[Mention] = []
    unresolved = []
    for group in groups:
        if mention := _read_group(words, group, mentions):
            mentions.append(mention)
        elif not mentions:
            unresolved.append(group)
    # "With my back to it, I stand at the window" names the thing after its pronoun.
    early = [_read_group(words, group, mentions[:1]) for group in unresolved]
    return [mention for mention in early if mention] + mentions


def without_part(thing: Thing) -> Thing:
    modifiers = tuple(word for word in thing.modifiers if not thing.part or word not in PLACING)
    return replace(thing, modifiers=modifiers, part=None, part_anchor=None)


def _read_group(words: Sequence[str], group: Sequence[Span], earlier: Sequence[Mention]) -> Mention | None:
    head, *links = group
    role = Tag.FAR_FROM if head.tag is Tag.AWAY else Tag.NEAR if head.tag in LINKS else head.tag
    phrase = _with_wholes(head, links)
    thing = _resolve(phrase, role, words[head.start - 1] if head.start else "", earlier)
    if thing and thing.noun in NO_OBJECTS and thing.part:
        thing = replace(thing, noun=ROOM)
    if thing and thing.phrase in NO_OBJECTS:  # "on the floor by the bed" is by the bed
        return _read_group(words, links, earlier) if links else None
    if thing is None or head.tag is Tag.NOT:
        return None
    thing = _add_anchors(thing, links, earlier, names_whole=phrase.thing is not None)
    if thing.noun.endswith("bed") and phrase.part_word in ("head", "foot") and not thing.part_anchor:
        thing = replace(
            thing, part_anchor=Anchor(Thing(WALL), Link.NEAR if phrase.part_word == "head" else Link.FAR)
        )
    return Mention(role, thing, head.start, group[-1].stop, phrase.part_word, phrase.plural)


def _with_wholes(head: Span, links: list[Span]) -> Phrase:
    """Takes each "of ..." that follows from `links`."""
    phrase = read_phrase(head.words)
    while links and links[0].tag is Tag.OF:
        phrase = _join(phrase, read_phrase(links.pop(0).words))
    return phrase


def _join(part: Phrase, whole: Phrase) -> Phrase:
    """The phrase "`part` of `whole`"."""
    if part.part_word and (whole.thing or not whole.part_word):
        return replace(part, thing=whole.thing or part.thing, refers_back=whole.refers_back)
    if part.part_word or part.thing is None:  # the middle of the window side; one of the chairs
        return whole
    if whole.thing is None or whole.thing.noun == ROOM:
        return whole if part.thing.noun in PORTIONS else part
    if part.thing.noun.startswith(("middle ", "centre ", "center ")) and part.thing.noun.endswith(
        ("seat", "cushion", "part")
    ):
        return replace(whole, part_word="middle")
    if part.thing.noun in PORTIONS or is_piece_of(part.thing.noun, whole.thing.noun):
        sides = tuple(word for word in part.thing.modifiers if word in ("left", "right"))
        return replace(whole, modifiers=sides, part_word="end") if sides else whole
    if part.thing.noun.split()[-1] not in NOUNS:
        return whole
    return replace(part, thing=replace(part.thing, anchors=(*part.thing.anchors, Anchor(whole.thing))))


def _resolve(phrase: Phrase, role: Tag, article: str, earlier: Sequence[Mention]) -> Thing | None:
    if phrase.part_word:
        return _resolve_part(phrase, role, earlier)
    if phrase.thing and phrase.plural:
        return phrase.thing
    if phrase.thing:
        return _as_named_before(phrase.thing, "that" if phrase.refers_back else article, earlier)
    meant = _antecedent(role, earlier) if phrase.refers_back else None
    if meant and meant.noun != ROOM and role in (*_LOOKING, Tag.IN_VIEW):
        # From the end of a table, "looking along it" is along the table.
        is_looked_at = any(mention.thing == meant and mention.role in _LOOKING for mention in earlier)
        meant = meant if is_looked_at and role is not Tag.ALONG else without_part(meant)
    return Thing(meant.noun, phrase.modifiers) if meant and phrase.modifiers else meant


def _resolve_part(phrase: Phrase, role: Tag, earlier: Sequence[Mention]) -> Thing:
    part, whole, label = PARTS[phrase.part_word], phrase.thing, phrase.label
    # "The table corner" is the table's, but "the window corner" is the room's.
    has_corners = label is not None and label.noun.split()[-1] in WITH_CORNERS
    owns = {"corner": has_corners, **dict.fromkeys(("end", "side", "half"), has_corners and not earlier)}
    if whole is None and label and not phrase.refers_back and owns.get(phrase.part_word, True):
        whole, label = label, None
    if whole:
        whole = _as_named_before(whole, "the", earlier)
    elif phrase.refers_back or part not in (Part.CORNER, Part.MIDDLE):
        whole = _antecedent(role, earlier)
    whole = without_part(whole or Thing(ROOM))
    placing = ({"nearest": "near", "other": "far"}.get(word, word) for word in phrase.modifiers)
    modifiers = (*whole.modifiers, *(word for word in placing if word in PLACING))
    return replace(whole, modifiers=modifiers, part=part, part_anchor=Anchor(label) if label else None)


def _as_named_before(thing: Thing, article: str, earlier: Sequence[Mention]) -> Thing:
    """After "the long table", "the table" is that one. After "a chair", "a chair" is another."""
    if thing.modifiers or thing.anchors or (thing.noun in (ROOM, WALL, ROBOT) and article != "that"):
        return thing
    for named in (mention.thing for mention in reversed(earlier)):
        if f" {named.noun}".endswith(f" {thing.noun}") and article in ("the", "that", "this"):
            return without_part(named)
        if named.noun == thing.noun and article in ("a", "an", "one", "more", "no"):
            return replace(thing, modifiers=("other",))
    # "The backrest" and "the drawer" are those of what was just named. A door or a shelf is often its own.
    is_piece = article == "the" and thing.noun not in ("door", "shelf", "cushion")
    owners = [each.thing for each in earlier if is_piece and is_piece_of(thing.noun, each.thing.noun)]
    return without_part(owners[-1]) if owners else thing


def _antecedent(role: Tag, earlier: Sequence[Mention]) -> Thing | None:
    """The latest thing that was the subject, not an aside; for the picture, the latest looked at."""
    choices = [
        [mention for mention in earlier if role in (Tag.IN_VIEW, Tag.FACING) and mention.role in _LOOKING],
        [each for each in earlier if each.role not in _ASIDE and each.thing.noun.split()[-1] not in GROUNDS],
        [mention for mention in earlier if mention.role not in _ASIDE],
        earlier,
    ]
    return next((mentions[-1].thing for mentions in choices if mentions), None)


def _add_anchors(thing: Thing, links: list[Span], earlier: Sequence[Mention], names_whole: bool) -> Thing:
    while links:
        link = links.pop(0)
        phrase = _with_wholes(link, links)
        other = phrase.thing or phrase.label
        if link.tag is Tag.NOT:  # "not the round one"
            is_noun = other is not None and other.noun.split()[-1] in NOUNS - MODIFIERS
            other = (
                other
                if is_noun
                else Thing(thing.noun, tuple(other.phrase.split()) if other else phrase.modifiers)
            )
        elif (
            other in (None, Thing(ROOM))
            and phrase.part_word in ("corner", "middle")
            and not phrase.refers_back
        ):
            other = Thing(ROOM, part=PARTS[phrase.part_word])
        elif other is None and phrase.refers_back and earlier and not phrase.part_word:
            other = earlier[-1].thing
        # In "the chair by the desk with the printer", it is the desk that has the printer.
        nested = []
        while links and (link.tag is Tag.NOT or links[0].tag is Tag.WITH is not link.tag):
            nested.append(links.pop(0))
        if other is None or other.noun in NO_OBJECTS | PORTIONS or other == Thing(ROOM):
            continue
        anchor = Anchor(_add_anchors(other, nested, earlier, True), _LINK_OF.get(link.tag, Link.NEAR))
        # "With" speaks of the whole, where one is named: not so in "the end with the lamp".
        of_whole = link.tag is Tag.NOT or (link.tag is Tag.WITH and names_whole and thing.noun != ROOM)
        picks_part = (
            thing.part in (Part.END, Part.CORNER, Part.EDGE) and not thing.part_anchor and not of_whole
        )
        # "The nearest chair to the door" is nearest to the door, not to the speaker.
        modifiers = tuple(word for word in thing.modifiers if of_whole or word not in ("nearest", "far"))
        if picks_part:
            thing = replace(thing, modifiers=modifiers, part_anchor=anchor)
        else:
            thing = replace(
                thing, modifiers=modifiers, anchors=tuple(dict.fromkeys((*thing.anchors, anchor)))
            )
    return thing
