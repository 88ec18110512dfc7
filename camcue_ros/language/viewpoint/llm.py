"""The parser for a capable language model, which fills the schema as JSON."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from camcue_ros.errors import ModelError
from camcue_ros.language.schema import Anchor, Constraint, Description, Link, Part, Posture, Relation, Thing
from camcue_ros.language.viewpoint.bodies import find_body
from camcue_ros.language.viewpoint.measures import MAX_HEIGHT, MAX_METRES
from camcue_ros.language.viewpoint.style import find_style
from camcue_ros.language.words import read_words
from camcue_ros.models.chat import ChatModel, read_reply
from camcue_ros.object_map.names import singular

_PROMPT = Path(__file__).with_name("llm_prompt.txt")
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
            reply = self._model.complete(prompt, schema=_Description)
            try:
                return replace(read_description(reply), style=find_style(read_words(text)))
            except ValueError as error:
                fault = str(error)[:300]
            prompt += f"\nYou replied {json.dumps(reply[:2000])}, but {fault}. Reply with the corrected JSON."
        raise ModelError(
            f"The {self.name} parser twice failed to fill in the viewpoint: {fault}. "
            "Use a larger model, or set language.parser to tagger."
        )


def read_description(reply: str) -> Description:
    """Raises ValueError, with a fault that a model can act on."""
    found = read_reply(reply, _Description)
    return Description(
        constraints=tuple(constraint.read() for constraint in found.constraints),
        posture=found.posture,
        height=found.height,
        pitch_degrees=found.pitch_degrees,
        turn_degrees=found.turn_degrees,
        unused_words=tuple(word[:60] for word in found.unused_words),
        body=find_body(read_words(found.body)),
    )


def _plain_words(text: str) -> str:
    if not _NAME.fullmatch(name := " ".join(text.replace("_", " ").split())):
        raise ValueError(f"{json.dumps(text)} is not a noun or modifier of a few plain words")
    return name.lower()


_Name = Annotated[str, AfterValidator(_plain_words)]
_ANY_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


class _Object(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: item for key, item in value.items() if item not in (None, "")}
        return {"noun": value} if isinstance(value, str) and "noun" in cls.model_fields else value


class _Thing(_Object):
    noun: _Name
    modifiers: list[_Name] = Field([], max_length=8)
    near: list["_Thing"] = Field([], max_length=_MAX_ANCHORS)
    far: list["_Thing"] = Field([], max_length=_MAX_ANCHORS)
    part: Annotated[Part | None, _ANY_CASE] = None
    part_near: "_Thing | None" = None
    part_far: "_Thing | None" = None

    def read(self, depth: int = 0) -> Thing:
        if depth > _MAX_DEPTH:
            raise ValueError(f"things are nested more than {_MAX_DEPTH} deep")
        anchors = [Anchor(other.read(depth + 1), Link.NEAR) for other in self.near]
        anchors += [Anchor(other.read(depth + 1), Link.FAR) for other in self.far]
        which = None
        if other := self.part_near or self.part_far:
            if self.part is None:
                raise ValueError('"part_near" and "part_far" need "part"')
            which = Anchor(other.read(depth + 1), Link.NEAR if self.part_near else Link.FAR)
        noun = self.noun if " of " in self.noun else singular(self.noun)
        return Thing(noun, tuple(self.modifiers), tuple(anchors), self.part, which)


class _Constraint(_Object):
    relation: Annotated[Relation, _ANY_CASE]
    thing: _Thing
    other: _Thing | None = None
    metres: float | None = Field(None, ge=0, le=MAX_METRES, strict=True)
    degrees: float | None = Field(None, ge=-360, le=360, strict=True)
    across: float | None = Field(None, ge=-1, le=1, strict=True)
    implied: bool = False
    count: int | None = Field(None, ge=0, le=100, strict=True)

    def read(self) -> Constraint:
        with_other, with_degrees = self.relation in _WITH_OTHER, self.relation is Relation.BEARING
        for key, needed in (("other", with_other), ("degrees", with_degrees)):
            if needed and getattr(self, key) is None:
                raise ValueError(f'"{self.relation.value}" needs "{key}"')
        return Constraint(
            self.relation,
            self.thing.read(),
            other=self.other.read() if self.other and with_other else None,
            metres=self.metres,
            degrees=self.degrees if with_degrees else None,
            across=self.across if self.relation is Relation.IN_VIEW else None,
            implied=self.implied,
            count=self.count,
        )


class _Description(_Object):
    constraints: list[_Constraint] = Field([], max_length=_MAX_CONSTRAINTS)
    posture: Annotated[Posture | None, _ANY_CASE] = None
    body: str = Field("", max_length=60)
    height: float | None = Field(None, ge=0, le=MAX_HEIGHT, strict=True)
    pitch_degrees: float | None = Field(None, ge=-90, le=90, strict=True)
    turn_degrees: float = Field(0.0, ge=-360, le=360, strict=True)
    unused_words: list[str] = Field([], max_length=200)
