"""The parser for a capable language model, which fills the schema as JSON."""

import json
import re
from enum import Enum
from pathlib import Path
from typing import Any, TypeVar

from camcue_ros.errors import ModelError
from camcue_ros.language.schema import Anchor, Constraint, Description, Link, Part, Posture, Relation, Thing
from camcue_ros.language.viewpoint.measures import MAX_HEIGHT, MAX_METRES
from camcue_ros.language.vocabulary import singular
from camcue_ros.models.chat import ChatModel

_Choice = TypeVar("_Choice", bound=Enum)
_PROMPT = Path(__file__).with_name("llm_prompt.txt")
_MAX_TOKENS = 1024
_MAX_CONSTRAINTS, _MAX_ANCHORS, _MAX_DEPTH = 16, 4, 3
_NAME = re.compile(r"\w[\w' -]{0,59}")
_WITH_OTHER = (Relation.BETWEEN, Relation.SIDE_TOWARD, Relation.SIDE_AWAY)


class LlmParser:
    def __init__(self, model: ChatModel, name: str) -> None:
        self._model = model
        self.name = name

    def parse(self, text: str) -> Description:
        prompt = f"{_PROMPT.read_text(encoding='utf-8')}Description: {json.dumps(text, ensure_ascii=False)}"
        for _ in range(2):
            reply = self._model.complete(prompt, max_tokens=_MAX_TOKENS)
            try:
                return read_description(reply)
            except ValueError as error:
                fault = str(error)[:300]
            prompt += f"\nYou replied {json.dumps(reply[:2000])}, but {fault}. Reply with the corrected JSON."
        raise ModelError(
            f"The {self.name} parser twice failed to fill in the viewpoint: {fault}. "
            "Use a larger model, or set language.parser to tagger."
        )


def read_description(reply: str) -> Description:
    """The first JSON object in a reply. Raises ValueError, with a fault that a model can act on."""
    try:
        found, _ = json.JSONDecoder().raw_decode(reply, reply.index("{"))
    except (ValueError, RecursionError):
        raise ValueError("there is no complete JSON object") from None
    fields = _fields(found, "constraints posture height pitch_degrees turn_degrees unused_words")
    return Description(
        constraints=tuple(map(_constraint, _list(fields, "constraints", _MAX_CONSTRAINTS))),
        posture=_choice(fields, "posture", Posture) if "posture" in fields else None,
        height=_number(fields, "height", 0, MAX_HEIGHT),
        pitch_degrees=_number(fields, "pitch_degrees", -90, 90),
        turn_degrees=_number(fields, "turn_degrees", -360, 360) or 0.0,
        unused_words=tuple(str(word)[:60] for word in _list(fields, "unused_words", 200)),
    )


def _constraint(value: object) -> Constraint:
    fields = _fields(value, "relation thing other metres degrees across implied")
    relation = _choice(fields, "relation", Relation)
    needs = {"thing": True, "other": relation in _WITH_OTHER, "degrees": relation is Relation.BEARING}
    for key, needed in needs.items():
        if needed and key not in fields:
            raise ValueError(f'"{relation.value}" needs "{key}"')
    return Constraint(
        relation,
        _thing(fields["thing"]),
        other=_thing(fields["other"]) if needs["other"] else None,
        metres=_number(fields, "metres", 0, MAX_METRES),
        degrees=_number(fields, "degrees", -360, 360) if needs["degrees"] else None,
        across=_number(fields, "across", -1, 1) if relation is Relation.IN_VIEW else None,
        implied=fields.get("implied") is True,
    )


def _thing(value: object, depth: int = 0) -> Thing:
    if depth > _MAX_DEPTH:
        raise ValueError(f"things are nested more than {_MAX_DEPTH} deep")
    value = {"noun": value} if isinstance(value, str) else value
    fields = _fields(value, "noun modifiers near far part part_near part_far")
    anchors = [
        Anchor(_thing(other, depth + 1), link)
        for link in Link
        for other in _list(fields, link.value, _MAX_ANCHORS)
    ]
    which = [
        Anchor(_thing(fields[key], depth + 1), link)
        for link in Link
        if (key := f"part_{link.value}") in fields
    ]
    if which and "part" not in fields:
        raise ValueError('"part_near" and "part_far" need "part"')
    noun = _name(fields.get("noun"))
    return Thing(
        noun if " of " in noun else singular(noun),
        tuple(map(_name, _list(fields, "modifiers", 8))),
        tuple(anchors),
        _choice(fields, "part", Part) if "part" in fields else None,
        which[0] if which else None,
    )


def _fields(value: object, keys: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{json.dumps(value)} is not an object")
    if unknown := set(value) - set(keys.split()):
        raise ValueError(f"{json.dumps(min(unknown))} is none of the keys {keys.replace(' ', ', ')}")
    return {key: item for key, item in value.items() if item not in (None, "")}


def _list(fields: dict[str, Any], key: str, most: int) -> list[Any]:
    items = fields.get(key, [])
    if not isinstance(items, list) or len(items) > most:
        raise ValueError(f'"{key}" must be a list of at most {most}')
    return items


def _choice(fields: dict[str, Any], key: str, kind: type[_Choice]) -> _Choice:
    try:
        return kind(str(fields.get(key)).lower())
    except ValueError:
        choices = ", ".join(choice.value for choice in kind)
        raise ValueError(f'"{key}" is {json.dumps(fields.get(key))}, which is none of {choices}') from None


def _number(fields: dict[str, Any], key: str, low: float, high: float) -> float | None:
    if key not in fields:
        return None
    if type(fields[key]) not in (int, float) or not low <= fields[key] <= high:
        raise ValueError(f'"{key}" must be a number from {low:g} to {high:g}')
    return float(fields[key])


def _name(value: object) -> str:
    if not isinstance(value, str) or not _NAME.fullmatch(name := " ".join(value.replace("_", " ").split())):
        raise ValueError(f"{json.dumps(value)} is not a noun or modifier of a few plain words")
    return name.lower()
