"""Tags for SQA3D's training sentences, which have none, from the rules and an earlier tagger together."""

from collections.abc import Sequence
from dataclasses import dataclass

from camcue_ros.language.viewpoint import rules
from camcue_ros.language.viewpoint.tags import NOUN_PHRASES, Tag, find_spans
from camcue_ros.language.vocabulary import NUMBERS
from camcue_ros.language.words import PUNCTUATION

_DIRECTIONS = (Tag.DIRECTION_OF_LAST, Tag.DIRECTION_OF_NEXT)
_LINKED = (Tag.WITH, Tag.BY, Tag.OF, Tag.AWAY)


@dataclass(frozen=True)
class WeakSentence:
    words: list[str]
    tags: list[Tag | None]  # None where the two sources disagree: nothing is learned of that word


def label(words: Sequence[str], teachers_tags: Sequence[Tag]) -> WeakSentence:
    by_rules, by_teacher = (_as_a_situation(words, tags) for tags in (rules.tag_words(words), teachers_tags))
    tags = [_vote(*votes) for votes in zip(words, by_rules, by_teacher, strict=True)]
    return WeakSentence(list(words), tags)


def _as_a_situation(words: Sequence[str], tags: Sequence[Tag]) -> list[Tag]:
    """These people describe no picture, and a direction always has a thing that lies in it."""
    tags, head = list(tags), None
    for span in find_spans(words, tags):
        role = None
        if span.tag in NOUN_PHRASES and span.tag not in _LINKED:
            head = span
        elif span.tag is Tag.WITH and (head is None or head.tag is not Tag.BEARING):
            head, role = (
                (span, Tag.BEARING) if tags[span.stop : span.stop + 1] == [_DIRECTIONS[0]] else (head, None)
            )
        elif span.tag is Tag.DIRECTION_OF_LAST and head and head.tag is Tag.IN_VIEW:
            role = Tag.BEARING
        if head and role:
            tags[head.start : head.stop] = [role] * len(head.words)
    return tags


def _vote(word: str, by_rules: Tag, by_teacher: Tag) -> Tag | None:
    if by_rules is by_teacher:
        return by_rules
    if word in PUNCTUATION:
        return Tag.NONE
    if by_teacher is Tag.NONE and by_rules in (Tag.FACING, Tag.BEARING, *_DIRECTIONS):
        return by_rules  # these rules seldom fire wrongly
    is_doing = by_teacher is Tag.AT and by_rules is Tag.NONE and word not in NUMBERS  # they know few verbs
    return by_teacher if is_doing else None
