"""The parser that needs no model: it finds noun phrases, and tags each by the words just before it."""

import re
from collections.abc import Container, Iterator, Sequence

from camcue_ros.language.schema import Description
from camcue_ros.language.viewpoint.decoding import decode
from camcue_ros.language.viewpoint.tags import LINKS, Tag
from camcue_ros.language.vocabulary import (
    DETERMINERS,
    FUNCTION_WORDS,
    MODIFIER_SYNONYMS,
    MODIFIERS,
    NOUNS,
    NUMBERS,
    PARTS,
    UNITS,
    word_set,
)
from camcue_ros.language.words import PUNCTUATION, read_words
from camcue_ros.object_map.names import singular

_NUMBER = rf"(?:[\d.]+|half|{'|'.join(NUMBERS)})"
_LENGTH = (
    rf"(?:(?:{_NUMBER}|an?) (?:(?:{_NUMBER}|and|or|to|of|a) ){{0,4}}(?:{'|'.join(UNITS)})"
    r"(?: and a half| or two)?|arm 's (?:length|reach)|within reach)"
)
_DEGREE = rf"(?:slightly|a little|a bit|steeply|sharply|(?:{_NUMBER} ){{1,3}}degrees)"
_LOOK = r"(?:look|gaz|star[ei]|point|aim|angl|tilt|peer|glanc)\w*"
_WHOSE = r"(?:my|your|his|her|our)"
_PICTURE = r"(?:picture|frame|view|image|shot|photo)"
_EXACTLY = r"(?:directly|immediately|squarely|exactly|straight|dead)"
_SIDE = r"(?:left|right)(?: hand)?(?: side)?"
_BODY = r"(?:baby|infant|toddler|child|kid|boy|girl|teenager|cat|kitten|dog|puppy|pet|wheelchair)"
_ENDS = r"(?= (?:'s|,|is|at|by|on|in|near|next|under|sees?|would|\w+ing)\b| [.,]|$)"

# Each pattern's group takes the tag. Earlier patterns claim their words first.
_MEASURES = [
    (re.compile(rf"(?<!\S)(?:{pattern})(?!\S)"), tag)
    for pattern, tag in [
        (rf"({_LENGTH} tall|{_NUMBER} (?:years?|months?) old|wheel ?chair user)", Tag.BODY),
        (
            rf"(?:^|as |for |i am |i'm |would |does |can |from |in )"
            rf"(?:an? |my |our |the )?((?:\w+ )??{_BODY}){_ENDS}",
            Tag.BODY,
        ),
        (r"(close ?up|zoom\w*)(?= of| on| in)", Tag.GAP_TO_NEXT),
        (rf"({_LENGTH} (?:high|up|(?:above|off|from) the (?:floor|ground)))", Tag.HEIGHT),
        (rf"height of (?:about )?({_LENGTH})", Tag.HEIGHT),
        (r"at (\w+ (?:height|level))", Tag.HEIGHT),
        (rf"({_LENGTH})(?= away(?! from)| back(?! from)|(?: or so)?(?: [.,]|$))", Tag.GAP_TO_LAST),
        (rf"({_LENGTH})", Tag.GAP_TO_NEXT),
        (
            rf"(?:turn|rotat|swivel|pan)\w* ((?:{_DEGREE} )?(?:to )?(?:the |{_WHOSE} )?(?:left|right|a?round)"
            rf"(?: (?:by )?{_DEGREE})?)",
            Tag.TURN,
        ),
        (
            rf"(?:{_LOOK}|,) (?:\w+ly |{_WHOSE} head )??"
            rf"((?:{_DEGREE} )?(?:down|up)(?:wards?)?(?: {_DEGREE})?)"
            r"(?! the| along)",
            Tag.PITCH,
        ),
        (
            rf"((?:(?:ahead|in front|behind)(?: of)?(?: me| you)? (?:and )?)?"
            rf"(?:{_DEGREE} )?(?:on|to|at) {_WHOSE}"
            rf" (?:\w+ )??{_SIDE}|(?:ahead|behind)(?: me| you)? and (?:{_DEGREE} )?to the {_SIDE}"
            rf"|(?:(?:at|in|on) (?:{_WHOSE} )?)?(?:around )?{_NUMBER} o'clock(?: direction)?"
            rf"|by {_WHOSE} {_SIDE}(?: foot)?|(?:on|to) (?:both|either) sides?|(?:to the )?{_SIDE} of me"
            rf"|(?:behind|in front of|ahead of) (?:me|you|him|her|us|the camera)|(?:at|on) {_WHOSE} back"
            rf"|{_EXACTLY} (?:on|to) the {_SIDE}(?! of| hand| side)"
            rf"|(?:{_EXACTLY} )?(?:ahead(?! of)|(?:behind|in front)(?= [.,]| and|$)))",
            Tag.BEARING,
        ),
        (
            rf"((?:on|in|at|to|filling|fills|along) the (?:(?:far|lower|upper|top|bottom) )?{_SIDE}"
            rf"(?: edge| half| corner| third)?"
            rf"(?: of (?:the|{_WHOSE}) {_PICTURE}|(?! of| side| hand| edge| corner))"
            rf"|(?:just |slightly )?(?:left|right) of cent(?:re|er)|in (?:view|sight|the (?:back|fore)ground)"
            rf"|in the (?:cent(?:re|er)|middle) of (?:the|{_WHOSE}) {_PICTURE})",
            Tag.IN_VIEW,
        ),
        (r"(sit|sits|sitting|sat|seated|perched|slouched|lounging|take a seat)", Tag.SEATED),
        (r"(crouch\w*|kneel\w*|squat\w*)", Tag.CROUCHING),
        (r"(lie|lying|laying)", Tag.LYING),
        (r"(?<!the )(?<!tv )(?<!night )(?<!coat )(stand|stands|standing|stood)", Tag.STANDING),
    ]
]
_THAT_IS = r"(?:, )?(?:(?:that|which|the one) )?(?:(?:is|are|stands|sits|hangs) )?(?:the )?"
# These match all the words between two noun phrases.
_LINKS = [
    (re.compile(pattern), tag)
    for pattern, tag in [
        (r"of", Tag.OF),
        (r"(?:, )?(?:but |and )?(?:not|rather than|instead of)", Tag.NOT),
        (r"with|(?:that|which) (?:has|have)|holding", Tag.WITH),
        (
            rf"{_THAT_IS}(?:(?:f[au]rthe(?:st|r)|far|away|across) (?:away )?from|opposite)|that faces",
            Tag.AWAY,
        ),
        (rf"{_THAT_IS}(?:neare|close)(?:st|r)(?: to)?|where|meets", Tag.BY),
        (rf"(?!,){_THAT_IS}(?:by|near|beside|next to|close to|under|below|above|against|on|in)", Tag.BY),
        (r"(?:that|which) (?:is|are|stands|sits|hangs) (?:between|behind|in front of)", Tag.BY),
    ]
]
# These match the end of the words before a noun phrase.
_ROLES = [
    (re.compile(rf"(?<!\S)(?:{pattern})$"), tag)
    for pattern, tag in [
        (
            r"back(?: is)?(?: turned)? (?:to|towards?|facing|faces)|(?:fac|look|turn)\w* away from",
            Tag.BACK_TO,
        ),
        (r"between", Tag.BETWEEN),
        (
            r"(?:go|drive|come|move|navigate|head|take me)(?: up| over)? to|approach|reach|pick up|grab",
            Tag.AT,
        ),
        (
            r"(?:level|line|lined up|aligned|even) with|abreast of|passing|(?:going|walking) past",
            Tag.LEVEL_WITH,
        ),
        (r"(?:squarely|square(?: on)?|head on|perpendicular|right angles)(?: at| to)?", Tag.SQUARE_ON),
        (rf"(?:{_LOOK}|fac\w+|walk\w*)(?: \w+)? (?:along|down|up)|parallel (?:to|with)|length of", Tag.ALONG),
        (rf"(?:{_LOOK}|fac\w+)(?: \w+)? (?:over|past|across)|past|beyond|see|seeing", Tag.IN_VIEW),
        (
            rf"(?:{_LOOK}|turn\w*|train\w*|direct\w*|orient\w*|cent\w+|focus\w*)(?: \S+){{0,3}} "
            r"(?:at|to|on|into|out|out of|through)"
            r"|towards?|fac(?:e|es|ing)(?: into)?|watch\w*|admiring"
            r"|(?:close ?up|shot) (?:of|on)|zoom\w* in on",
            Tag.FACING,
        ),
        (
            r"(?:c[ao]m\w+|walk\w*|stepp\w+)(?: back)? (?:in (?:through|by|from|via)|through|out of)"
            r"|enter\w*(?: through| by| from| via)?|just (?:inside|through)",
            Tag.ENTERING,
        ),
        (r"in front of|ahead of|(?:straight|directly) (?:out|back) from", Tag.IN_FRONT_OF),
        (r"behind", Tag.BEHIND),
        (r"left of", Tag.LEFT_OF),
        (r"right of", Tag.RIGHT_OF),
        (r"(?:across|far|far away) from|opposite", Tag.FAR_FROM),
        (r"against|touching|brushing|hugs|lean\w* on", Tag.TOUCHING),
        (r"over|above", Tag.OVER),
        (r"on|in|onto|inside|on top of", Tag.ON),
        (r"by|near|beside|next to|close to|from|off|under|alongside|to", Tag.NEAR),
        (r"at|(?!hav|be|hold|carry|keep|stand)\w+ing(?: up| out)?|use|open", Tag.AT),
    ]
]
_HEADS = (NOUNS | set(PARTS)) - MODIFIERS
_BEFORE_IT = word_set("at from facing face of to along so that until")
_ROBOT = re.compile(r"(?<!\S)(?:where (you) are|(?<!in )(here)|(?:front of|behind|from) (you)(?= ,|$))(?!\S)")


class RuleParser:
    name = "rules"

    def parse(self, text: str) -> Description:
        words = read_words(text)
        return decode(words, tag_words(words))


def tag_words(words: Sequence[str], measures: bool = True) -> list[Tag]:
    tags = [Tag.NONE] * len(words)
    for pattern, tag in _MEASURES if measures else ():
        for start, stop in _matches(pattern, words):
            if set(tags[start:stop]) == {Tag.NONE}:
                tags[start:stop] = [tag] * (stop - start)
    # Until its thing is found, a direction holds the tag that the thing will take.
    directions = {at: tag for at, tag in enumerate(tags) if tag in (Tag.BEARING, Tag.IN_VIEW)}
    last_stop, last_tag, between = 0, Tag.NONE, False
    for start, stop in list(_noun_phrases(words, tags)):
        cue = _cue(words[last_stop:start])
        tag = _tag_phrase(cue, last_tag, words[start:stop], is_first=last_stop == 0)
        if between and cue == "and":  # however much was said about the first of the two
            tag, between = Tag.BETWEEN, False
        elif tag not in LINKS:
            between = tag is Tag.BETWEEN
        after = _reach(words, directions, range(stop, len(words)))
        before = _reach(words, directions, range(start - 1, -1, -1))
        if after or before:
            found = after or before
            if tag in (Tag.NONE, Tag.WITH) or (not cue and not after):
                tag = directions[found[0]]
            for at in found:
                tags[at] = Tag.DIRECTION_OF_LAST if after else Tag.DIRECTION_OF_NEXT
                del directions[at]
        tags[start:stop] = [tag] * (stop - start)
        last_stop, last_tag = stop, tag
    for at in directions:
        tags[at] = Tag.NONE
    for start, stop in _matches(_ROBOT, words):
        if tags[start] is Tag.NONE:
            tags[start:stop] = [Tag.ON]
    return tags


def _matches(pattern: re.Pattern[str], words: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Where the group that matched starts and stops, counted in words."""
    text = " ".join(words)
    for match in pattern.finditer(text):
        start, stop = match.span(match.lastindex or 0)
        yield text.count(" ", 0, start), text.count(" ", 0, stop) + 1


def _noun_phrases(words: Sequence[str], tags: Sequence[Tag]) -> Iterator[tuple[int, int]]:
    start = 0
    while start < len(words):
        stop = start
        while stop < len(words) and tags[stop] is Tag.NONE and _continues(words, start, stop):
            stop += 1
        while stop > start and (words[stop - 1] in MODIFIERS - NOUNS or words[stop - 1] == "'s"):
            stop -= 1
        if stop > start:
            yield start, stop
        elif words[start] == "it" and start and words[start - 1] in _BEFORE_IT:
            yield start, start + 1
        start = max(stop, start + 1)


def _continues(words: Sequence[str], start: int, at: int) -> bool:
    """Whether the noun phrase that begins at `start` takes in the word at `at`."""
    word, following = words[at], words[at + 1] if at + 1 < len(words) else ""
    introduced = start > 0 and (words[start - 1] in ("the", "a", "an") or words[start - 1] in NUMBERS)
    has_noun = any(singular(earlier) in _HEADS for earlier in words[start:at])
    if singular(word) in NOUNS or word in ("its", "'s", "another"):
        return True
    if word == "back" and introduced and at == start:  # "the back door"
        return following == "of" or singular(following) in NOUNS
    if singular(word) in PARTS:
        return introduced or at > start or word in ("middle", "centre", "center", "corner", "end")
    if word in MODIFIERS or word in MODIFIER_SYNONYMS:
        return not has_noun and (introduced or word not in FUNCTION_WORDS) and following not in ("to", "of")
    if at > start and (word in ("one", "stand", "can") or (word, following) == ("of", "drawers")):
        return following not in ("see", "be")
    if word in FUNCTION_WORDS or word in PUNCTUATION or word in NUMBERS or not word.isalpha():
        return False
    like_a_verb = word.endswith(("ing", "ed", "ly"))
    if has_noun:  # "table leg", but not "the table runs away"
        return not like_a_verb and not (word.endswith("s") and following) and following not in DETERMINERS
    if singular(following) in NOUNS or (start > 0 and words[start - 1] == "of"):  # "a bowl of apples"
        return introduced or not like_a_verb
    return introduced and not word.endswith("ly")


def _cue(words: Sequence[str]) -> str:
    """The words that lead up to a noun phrase, without its determiner."""
    words = list(words)
    while words and (words[-1] in DETERMINERS or words[-1] in NUMBERS or words[-1].isdigit()):
        words.pop()
    return " ".join(words[-12:])


def _tag_phrase(cue: str, last_tag: Tag, phrase: Sequence[str], is_first: bool) -> Tag:
    if cue == "and" and last_tag in (Tag.BY, Tag.WITH):
        return last_tag
    if last_tag is not Tag.NONE:
        for pattern, tag in _LINKS:
            if pattern.fullmatch(cue):
                return tag
    tag = next((tag for pattern, tag in _ROLES if pattern.search(cue)), Tag.NONE)
    head = singular(phrase[-1])
    if tag is Tag.AT and head not in NOUNS and not cue.endswith("at"):  # probably in hand, not in the room
        return Tag.NONE
    if tag in (Tag.ON, Tag.AT) and head in PARTS and not re.search(r"\b(?:sit|sat|seat)", cue):
        return Tag.NEAR
    return Tag.NEAR if tag is Tag.NONE and is_first and not cue else tag


def _reach(words: Sequence[str], directions: Container[int], places: range) -> list[int]:
    """The places of the direction that `places` lead to, past nothing but "is", "the" and their like."""
    found: list[int] = []
    for at in places:
        if at in directions:
            found.append(at)
        elif found or words[at] not in ("is", "are", "there", "a", "an", "the", "just", "right", "directly"):
            break
    return found
