"""Tagged noun phrases to Things: parts join their wholes, anchors their hosts, pronouns what they mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from camcue_ros.language.schema import ROBOT, ROOM, WALL, Anchor, Link, Part, Thing
from camcue_ros.language.viewpoint.phrases import Phrase, read_phrase
from camcue_ros.language.viewpoint.tags import LINKS, NOUN_PHRASES, Span, Tag
from camcue_ros.language.vocabulary import GROUNDS, NOUNS, PARTS, PASSAGES, SEATS, WITH_CORNERS, word_set

_MAX_LINKS = 6  # bounds how deeply anchors nest
_ASIDE = (Tag.BACK_TO, Tag.BEARING, Tag.IN_VIEW)
_LOOKING = (Tag.FACING, Tag.SQUARE_ON, Tag.ALONG)
_LIGHT = re.compile(r"^(?:(?:that|which) is )?in the (?:(sun)(?:light|shine)?|shade|shadows?)\b")
_BEYOND = word_set("across over past")
# Nouns that add nothing to their whole, as in "the top of the desk" and "a row of lockers".
_SURFACES = word_set("""
    top surface seat back bottom base length rest part section area spot stretch row line bank pair set stack
    pile group cluster piece face mouth threshold opening strip patch
""")
_CONTAINERS = word_set("can carton cup jar jug mug packet pan tin tray")  # beside those in NOUNS
_NO_OBJECTS = word_set("""
    area floor gap ground space spot place point position air sun sunlight shade way thing nook junction angle
    foreground background ceiling strip patch slant diagonal quarter profile distance
    morning afternoon evening night weekend bedtime lunchtime teatime dinnertime time
""")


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
            groups[-1].append(span)
        elif span.tag in NOUN_PHRASES:
            groups.append([span])
    mentions: list[Mention] = []
    unresolved = []
    for group in groups:
        if mention := _read_group(words, group[: _MAX_LINKS + 1], mentions):
            mentions.append(mention)
        elif not mentions:
            unresolved.append(group[: _MAX_LINKS + 1])
    # "With my back to it, I stand at the window" names the thing after its pronoun.
    early = [_read_group(words, group, mentions[:1]) for group in unresolved]
    return [mention for mention in early if mention] + mentions


def without_part(thing: Thing) -> Thing:
    placing = ("near", "far", "left", "right") if thing.part else ()
    return Thing(thing.noun, tuple(word for word in thing.modifiers if word not in placing), thing.anchors)


def _read_group(words: Sequence[str], group: Sequence[Span], earlier: Sequence[Mention]) -> Mention | None:
    head, *links = group
    role = Tag.FAR_FROM if head.tag is Tag.AWAY else Tag.NEAR if head.tag in LINKS else head.tag
    phrase = read_phrase(head.words)
    before = words[max(head.start - 2, 0) : head.start]
    while links and links[0].tag is Tag.OF:
        phrase = _join(phrase, read_phrase(links.pop(0).words))
    thing = _resolve(phrase, role, before, earlier)
    if thing and thing.noun in _NO_OBJECTS and thing.part and not thing.modifiers:
        thing = replace(thing, noun=ROOM)
    if thing and thing.phrase in _NO_OBJECTS and role is Tag.ALONG and not links:  # along the strip
        grounds = [mention.thing for mention in earlier if mention.thing.noun in GROUNDS - {ROOM, WALL}]
        thing = without_part(grounds[-1]) if grounds else None
    if thing and thing.phrase in _NO_OBJECTS:  # "on the floor by the bed" is by the bed
        return _read_group(words, links, earlier) if links else None
    if thing is None:
        return None
    if role is Tag.NEAR and list(before) == ["at", "the"] and not thing.part:
        role = Tag.AT
    # "With" and "that faces" speak of the whole, where one is named: not so in "the end with the lamp".
    of_whole = [link for link in links if link.tag is Tag.WITH or _is_faced(words, link)]
    thing = _add_anchors(thing, links, earlier, of_whole if phrase.thing or not thing.part else ())
    if thing.noun == ROOM and thing.part_anchor and _is_between_two(words, links):
        other = replace(thing.part_anchor.thing, modifiers=("other", *thing.part_anchor.thing.modifiers))
        thing = replace(thing, anchors=(Anchor(other),))
    if thing.noun.endswith("bed") and phrase.part_word in ("head", "foot") and not thing.part_anchor:
        link_to_wall = Link.NEAR if phrase.part_word == "head" else Link.FAR
        thing = replace(thing, part_anchor=Anchor(Thing(WALL), link_to_wall))
    if light := _LIGHT.search(" ".join(words[head.stop : head.stop + 5])):
        thing = replace(thing, modifiers=(*thing.modifiers, "sunlit" if light[1] else "shaded"))
    return Mention(role, thing, head.start, group[-1].stop, phrase.part_word, phrase.plural)


def _is_faced(words: Sequence[str], link: Span) -> bool:
    return link.tag is Tag.AWAY and "faces" in words[max(link.start - 2, 0) : link.start]


def _is_between_two(words: Sequence[str], links: Sequence[Span]) -> bool:
    """Whether one link names two things, as in "between the sofas"."""
    if len(links) != 1:
        return False
    return (
        "between" in words[max(links[0].start - 3, 0) : links[0].start] and read_phrase(links[0].words).plural
    )


def _join(part: Phrase, whole: Phrase) -> Phrase:
    """The phrase "`part` of `whole`"."""
    if whole.part_word and not whole.thing and part.part_word:  # the middle of the window side
        return whole
    if part.part_word:
        return replace(part, thing=whole.thing or part.thing, refers_back=whole.refers_back)
    if part.thing is None:  # one of the chairs
        return whole
    if whole.thing is None or whole.thing.noun == ROOM:
        return whole if part.thing.noun in _SURFACES else part
    if part.thing.noun == "seat" and {"left", "right"} & set(part.thing.modifiers):
        return replace(whole, modifiers=part.thing.modifiers, part_word="end")
    if part.thing.noun in _SURFACES or part.thing.noun.split()[-1] not in NOUNS | _CONTAINERS:
        return whole
    return replace(part, thing=replace(part.thing, anchors=(*part.thing.anchors, Anchor(whole.thing))))


def _resolve(phrase: Phrase, role: Tag, before: Sequence[str], earlier: Sequence[Mention]) -> Thing | None:
    if phrase.part_word:
        return _resolve_part(phrase, role, before, earlier)
    if phrase.thing and phrase.plural and "the" in before and not any(item.plural for item in earlier):
        return phrase.thing  # "the chairs" are more than the one that was named
    if phrase.thing:
        return _as_named_before(phrase.thing, ["that"] if phrase.refers_back else before, earlier)
    meant = _antecedent(role, earlier) if phrase.refers_back else None
    if meant and meant.noun != ROOM and (role in _LOOKING or _BEYOND.intersection(before)):
        # From the end of a table, "looking along it" is along the table.
        is_looked_at = any(mention.thing == meant and mention.role in _LOOKING for mention in earlier)
        meant = meant if is_looked_at and role is not Tag.ALONG else without_part(meant)
    return Thing(meant.noun, phrase.modifiers) if meant and phrase.modifiers else meant


def _resolve_part(phrase: Phrase, role: Tag, before: Sequence[str], earlier: Sequence[Mention]) -> Thing:
    part, whole, label = PARTS[phrase.part_word], phrase.thing, phrase.label
    if whole and part is Part.CORNER and _names_a_corner(whole, phrase):
        whole, label = Thing(ROOM), whole
    if whole:
        whole = _as_named_before(whole, ["the"], earlier)
    elif label and not phrase.refers_back and _owns(label, phrase.part_word, earlier):
        whole, label = _as_named_before(label, ["the"], earlier), None
    elif phrase.refers_back or "off" in before or part not in (Part.CORNER, Part.MIDDLE):
        solid = [mention for mention in earlier if mention.thing.noun.split()[-1] not in GROUNDS]
        if phrase.part_word in ("arm", "armrest"):
            solid = [mention for mention in solid if mention.thing.noun.endswith(SEATS)] or solid
        whole = _antecedent(role, solid or earlier)
    whole = whole or Thing(ROOM)
    modifiers = tuple(word for word in whole.modifiers if not whole.part or word not in ("near", "far"))
    placing = [
        word for word in phrase.modifiers if word in ("near", "nearest", "far", "other", "left", "right")
    ]
    placing = [{"nearest": "near", "other": "far"}.get(word, word) for word in placing]
    anchor = Anchor(label) if label else None
    return replace(whole, modifiers=(*modifiers, *placing), part=part, part_anchor=anchor)


def _names_a_corner(owner: Thing, phrase: Phrase) -> bool:
    """Whether this is like "the lamp's corner", which is a corner of the room."""
    return phrase.possessive and owner.noun.split()[-1] not in WITH_CORNERS | GROUNDS


def _owns(label: Thing, part_word: str, earlier: Sequence[Mention]) -> bool:
    """Whether this is like "the table corner", and unlike "the window corner"."""
    if part_word == "corner":
        return label.noun.split()[-1] in WITH_CORNERS
    if part_word in ("end", "side", "half"):
        return not earlier and label.noun.split()[-1] in WITH_CORNERS
    return True


def _as_named_before(thing: Thing, before: Sequence[str], earlier: Sequence[Mention]) -> Thing:
    """After "the long table", "the table" is that one. After "a chair", "a chair" is another."""
    article = before[-1] if before else ""
    if thing.modifiers or thing.anchors or (thing.noun in (ROOM, WALL, ROBOT) and article != "that"):
        return thing
    for mention in reversed(earlier):
        named = mention.thing
        if f" {named.noun}".endswith(f" {thing.noun}") and article in ("the", "that", "this"):
            return without_part(named)
        if named.noun == thing.noun and article in ("a", "an", "one", "two"):
            return replace(thing, modifiers=("other",))
    return thing


def _antecedent(role: Tag, earlier: Sequence[Mention]) -> Thing | None:
    """The latest thing that was the subject, not an aside; for the picture, the latest looked at."""
    choices = [
        [mention for mention in earlier if role is Tag.ALONG and mention.thing.noun.split()[-1] in PASSAGES],
        [mention for mention in earlier if role is Tag.IN_VIEW and mention.role in _LOOKING],
        [mention for mention in earlier if role is mention.role is Tag.FACING],
        [mention for mention in earlier if mention.role not in _ASIDE and mention.thing.noun not in GROUNDS],
        [mention for mention in earlier if mention.role not in _ASIDE],
        earlier,
    ]
    return next((mentions[-1].thing for mentions in choices if mentions), None)


def _add_anchors(
    thing: Thing, links: Sequence[Span], earlier: Sequence[Mention], of_whole: Sequence[Span]
) -> Thing:
    links = list(links)
    while links:
        link = links.pop(0)
        phrase = read_phrase(link.words)
        while links and links[0].tag is Tag.OF:
            phrase = _join(phrase, read_phrase(links.pop(0).words))
        other = phrase.thing or phrase.label
        if other in (None, Thing(ROOM)) and phrase.part_word == "corner" and not phrase.refers_back:
            other = Thing(ROOM, part=Part.CORNER)
        elif other is None and phrase.refers_back and earlier and not phrase.part_word:
            other = earlier[-1].thing
        # In "the chair by the desk with the printer", it is the desk that has the printer.
        nested = []
        while link.tag is not Tag.WITH and links and links[0].tag is Tag.WITH:
            nested.append(links.pop(0))
        if other is None or other.noun in _NO_OBJECTS | {"pair"} or other == Thing(ROOM):
            continue
        anchor = Anchor(
            _add_anchors(other, nested, earlier, nested), Link.FAR if link.tag is Tag.AWAY else Link.NEAR
        )
        thing = _with_anchor(thing, anchor, link in of_whole)
    return thing


def _with_anchor(thing: Thing, anchor: Anchor, of_whole: bool) -> Thing:
    picks_part = thing.part in (Part.END, Part.CORNER, Part.EDGE) and not thing.part_anchor
    if picks_part and (not of_whole or thing.noun == ROOM):
        modifiers = tuple(word for word in thing.modifiers if word != "far")
        return replace(thing, modifiers=modifiers, part_anchor=anchor)
    # "The nearest chair to the door" is nearest to the door, not to the speaker.
    modifiers = tuple(word for word in thing.modifiers if of_whole or thing.part or word != "nearest")
    anchors = thing.anchors if anchor in thing.anchors else (*thing.anchors, anchor)
    return replace(thing, modifiers=modifiers, anchors=anchors)
