"""Delexicalisation: the user's own names give way to plain nouns, so that any name reads as an object."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache

from camcue_ros.errors import CamCueError, InvalidQueryError
from camcue_ros.language.vocabulary import FUNCTION_WORDS, KNOWN_WORDS, NOUNS, NUMBERS, word_set
from camcue_ros.language.words import split_words
from camcue_ros.object_map.kinds import SURFACES, classes_of, contents_of
from camcue_ros.object_map.names import plain_name
from camcue_ros.query import Query

_STAND_INS = (
    "totem",
    "obelisk",
    "plinth",
    "anvil",
    "gong",
    "urn",
    "pedestal",
    "monolith",
    "cairn",
    "sundial",
)
_DETERMINER = r"(?:the|my|our|your|his|her|their)\s+"
_ASKING = word_set("""
    yes true false none nothing neither all every odd even how many much why number count colour color shape
    size thing something anything object item did last never
""")

_Context = tuple[str, str]  # patterns for the text just before a name, and just after it
_END = r"\s*(?:$|[,;?!]|\.(?!\d))"
_ANYWHERE = "", rf"(?![.-]\d|\s+[\d.]*\d{_END})"  # "station 1.5" is not "station 1", nor that "station"
_ALONE = r"^\s*", r"[\s.!]*$"
_QUOTED = "(?<!\\w)[\"'\u2018\u201c]", "[\"'\u2019\u201d](?!\\w)"
# What may follow a place's name, unlike the noun of "kitchen table" or the "of" of "left of the sofa".
_GOES_ON = r"facing|looking|turned|with|from|and|then|please|now|again|first|until|for|so|but|when|asap|\w+ly"
_DESTINATION = (
    r"(?:\b(?:go|get|drive|move|navigate|head|come|return|walk|(?:take|bring) \w+)(?: back| over| straight)?"
    r"[\s_]+(?:to|into|for)"
    r"|(?:^\s*|\b(?:am|i'm|stand|standing|sit|sitting|wait|waiting|park|stop|stay)\s+)(?:at|in|from))[\s(]+",
    rf"(?:{_END}|\)|\s+(?:{_GOES_ON})\b)",
)
_SOUGHT = r"^\s*(?:where is|where's|how far(?: away)? is|which way is)\s+", _END
# A letter is a name wherever a thing could stand, for the article "a" is never at the end of its phrase.
_LABEL = (
    r"(?:,|\b(?:to|at|by|near|beside|behind|on|in|of|from|for|facing|towards?|between|and|or|than|is|see|reach))\s+",
    rf"(?:{_END}|\s+(?:{_GOES_ON}|or|to|at|by|on|in|from|than|behind|nearer|closer|visible)\b)",
)


@dataclass(frozen=True)
class OwnNames:
    aliases: Mapping[str, str] = field(
        default_factory=dict
    )  # each stand-in, with the name that it stands for
    in_full: frozenset[str] = frozenset()  # names that only their first word tells apart, as "his corner"

    @classmethod
    def within(cls, query: Query, names: Iterable[str]) -> "OwnNames":
        """Those of `names` that the query uses."""
        texts = [query.viewpoint, query.question, *query.options]
        names = sorted(names, key=len, reverse=True)
        sharing = Counter(_bare(name).casefold() for name in names)
        in_full = frozenset(name for name in names if sharing[_bare(name).casefold()] > 1)
        used = [name for name in names if _is_used(name, name in in_full, query)]
        free = [noun for noun in _STAND_INS if noun not in " ".join([*texts, *used]).lower()]
        if len(used) > len(free):
            raise InvalidQueryError(f"The query uses over {len(free)} names of your own. Split it up.")
        return cls(dict(zip(free, used, strict=False)), in_full)

    def masked(self, query: Query) -> Query:
        def mask(text: str, is_option: bool = False) -> str:
            for noun, name in self.aliases.items():
                for match in reversed(_uses(name, name in self.in_full, text, is_option)):
                    text = f"{text[: match.start()]}the {noun}{text[match.end() :]}"
            return text

        options = tuple(mask(option, is_option=True) for option in query.options)
        return replace(query, viewpoint=mask(query.viewpoint), question=mask(query.question), options=options)

    def unmasked(self, text: str) -> str:
        if not self.aliases:
            return text
        stand_in = rf"(?i)\b(?:(?:the|an?) )?({'|'.join(self.aliases)})\b"
        return re.sub(stand_in, lambda match: self.aliases[match[1].lower()], text)

    @contextmanager
    def in_errors(self) -> Iterator[None]:
        """Refusals speak of the user's names too."""
        try:
            yield
        except CamCueError as error:
            error.args = (self.unmasked(str(error)),)
            raise


def _bare(name: str) -> str:
    return re.sub(f"(?i)^{_DETERMINER}", "", name.strip())


def _is_used(name: str, in_full: bool, query: Query) -> bool:
    said = _uses(name, in_full, query.viewpoint) or _uses(name, in_full, query.question)
    return bool(said) or any(_uses(name, in_full, option, is_option=True) for option in query.options)


def _uses(name: str, in_full: bool, text: str, is_option: bool = False) -> list[re.Match[str]]:
    """Where the text means the name. An ordinary word is a name only where it plainly stands for a place."""
    pattern, contexts = _spelling(name.strip(), in_full)
    if is_option and _DESTINATION in contexts:  # "Left" and "2" are replies, whatever has that name
        contexts = (_QUOTED,)
    return [
        match
        for match in pattern.finditer(text)
        if any(
            re.search(f"(?i){before}$", text[: match.start()])
            and re.match(f"(?i){after}", text[match.end() :])
            for before, after in contexts
        )
    ]


@lru_cache(2048)
def _spelling(name: str, in_full: bool) -> tuple[re.Pattern[str], tuple[_Context, ...]]:
    """How the name may be written, and the contexts in which it is then meant."""
    bare = _bare(name)
    plain = plain_name(bare)
    is_common = bool(classes_of(plain)) or plain in SURFACES or contents_of(plain or "-") is not None
    is_common &= not any(map(str.isdigit, bare))
    if (is_common or in_full) and bare != name and not name.lower().startswith("the "):
        # "My work desk" is also "the work desk", but "my desk" is not every desk.
        return _words(name), (_ANYWHERE,)
    if is_common and (classes_of(plain) or len(set(plain.split()) - {"room"}) <= 1):
        return _words(bare, r"the\s+"), (_DESTINATION, _ALONE, _QUOTED)
    if len(name) == 1 and name.isalpha():
        return _words(name, r"(?:point|spot|place|position)\s+"), (_LABEL, _ALONE, _QUOTED)
    if _is_ordinary(bare):
        return _words(name), (_DESTINATION, _SOUGHT, _ALONE, _QUOTED)
    return _words(bare, _DETERMINER), (_ANYWHERE,)


def _is_ordinary(name: str) -> bool:
    """Whether questions and replies use its words for their own ends, as they do "left", "2" and "yes"."""
    words = split_words(name)
    if len(words) == 1 and words[0] in (KNOWN_WORDS | _ASKING) - NOUNS:
        return True
    return bool(words) and all(
        word in FUNCTION_WORDS or word in NUMBERS or word[-1].isdigit() for word in words
    )


def _words(name: str, article: str = "") -> re.Pattern[str]:
    words = r"[\s_-]+".join(re.escape(word) for word in re.split(r"[\s_-]+", name))
    words = re.sub("['\u2019]", "['\u2019]?", words)
    return re.compile(rf"(?i)(?<!\w)(?:{article})?{words}(?!\w)")
