"""Delexicalisation: the user's own names give way to plain nouns, so that any name reads as an object."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from camcue_ros.errors import CamCueError, InvalidQueryError
from camcue_ros.object_map.kinds import classes_of, contents_of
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


@dataclass(frozen=True)
class OwnNames:
    aliases: Mapping[str, str] = field(
        default_factory=dict
    )  # each stand-in, with the name that it stands for

    @classmethod
    def within(cls, query: Query, names: Iterable[str]) -> "OwnNames":
        """Those of `names` that the query uses."""
        text = "\n".join([query.viewpoint, query.question, *query.options])
        used = [name for name in sorted(names, key=len, reverse=True) if _pattern(name).search(text)]
        free = [noun for noun in _STAND_INS if noun not in " ".join([text, *used]).lower()]
        if len(used) > len(free):
            raise InvalidQueryError(f"The query uses over {len(free)} names of your own. Split it up.")
        return cls(dict(zip(free, used, strict=False)))

    def masked(self, query: Query) -> Query:
        def mask(text: str) -> str:
            for noun, name in self.aliases.items():
                text = _pattern(name).sub(f"the {noun}", text)
            return text

        viewpoint, question, *options = map(mask, (query.viewpoint, query.question, *query.options))
        return replace(query, viewpoint=viewpoint, question=question, options=tuple(options))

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


def _pattern(name: str) -> re.Pattern[str]:
    """ "My work desk" is also "the work desk", but "my desk" is not every desk."""
    name = name.strip()
    bare = re.sub(f"(?i)^{_DETERMINER}", "", name)
    is_common = bool(classes_of(plain_name(bare))) or contents_of(plain_name(bare)) is not None
    kept = name if is_common and not name.lower().startswith("the ") else bare
    words = r"[\s_-]+".join(re.escape(word) for word in re.split(r"[\s_-]+", kept))
    words = re.sub("['\u2019]", "['\u2019]?", words)
    return re.compile(rf"(?i)(?<!\w)(?:{_DETERMINER})?{words}(?!\w)")
