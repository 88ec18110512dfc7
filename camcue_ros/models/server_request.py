"""What a request to an OpenAI-compatible server holds, and what it does without where that is refused."""

import base64
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import PIL.Image
from pydantic import BaseModel

from camcue_ros.geometry.arrays import Image

REFUSED = (400, 413, 422)  # statuses that blame what the request holds
SCHEMA = "response_format"
TOKEN_LIMITS = frozenset({"max_tokens", "max_completion_tokens"})
_SEVERAL_PICTURES = "several pictures"
_LONGEST_SIDE = 1024  # pixels
_MAX_TOKENS = 512
# What a request can do without, and the words by which a refusal names it.
_OPTIONAL = {
    "reasoning_effort": ("reasoning", "thinking"),
    "logprobs": ("logprobs",),
    "max_tokens": ("max_tokens",),
    "max_completion_tokens": ("max_completion_tokens",),
    "temperature": ("temperature",),
    SCHEMA: ("response_format", "schema", "grammar"),
}
_SELDOM_KNOWN = frozenset({"reasoning_effort", "logprobs", *TOKEN_LIMITS})


@dataclass(frozen=True, eq=False)
class ChatRequest:
    model: str
    prompt: str
    images: Sequence[Image]
    schema: type[BaseModel] | None
    logprobs: bool

    def body(self, without: frozenset[str]) -> dict[str, Any]:
        prompt, pictures = self.prompt, [PIL.Image.fromarray(image) for image in self.images]
        if len(pictures) > 1 and _SEVERAL_PICTURES in without:
            prompt = f"The image is a grid of {len(pictures)} pictures, in reading order.\n{prompt}"
            pictures = [_grid(pictures)]
        content = [{"type": "image_url", "image_url": {"url": _data_url(picture)}} for picture in pictures]
        # Ollama reads only the first name for the limit, and OpenAI's reasoning models only the second.
        limit = "max_completion_tokens" if "max_tokens" in without else "max_tokens"
        body = {
            "model": self.model,
            "messages": [{"role": "user", "content": [*content, {"type": "text", "text": prompt}]}],
            "temperature": 0,
            "reasoning_effort": "none",
            limit: _MAX_TOKENS,
        }
        if self.logprobs:
            body["logprobs"] = True
        if self.schema is not None:
            described = {"name": "reply", "schema": self.schema.model_json_schema()}
            body[SCHEMA] = {"type": "json_schema", "json_schema": described}
        return {key: value for key, value in body.items() if key not in without}


def blamed(status: int, refusal: str, body: dict[str, Any]) -> frozenset[str]:
    """Return the parts to leave out of the next try, or none if that cannot help."""
    if status not in (*REFUSED, 500):  # Ollama refuses a second picture with 500
        return frozenset()
    refusal = refusal.lower()
    for key, words in _OPTIONAL.items():
        if key in body and any(word in refusal for word in words):
            return frozenset({key})
    *pictures, _ = body["messages"][0]["content"]
    if len(pictures) > 1 and (status == 413 or "image" in refusal):
        return frozenset({_SEVERAL_PICTURES})
    if status == 500:
        return frozenset()
    # The refusal names nothing, so the likeliest causes are tried in turn.
    if _SELDOM_KNOWN & body.keys():
        return _SELDOM_KNOWN
    return frozenset({_SEVERAL_PICTURES} if len(pictures) > 1 else ())


def _grid(pictures: Sequence[PIL.Image.Image]) -> PIL.Image.Image:
    columns = math.ceil(math.sqrt(len(pictures)))
    cell = _LONGEST_SIDE // columns
    sheet = PIL.Image.new("RGB", (cell * columns, cell * math.ceil(len(pictures) / columns)))
    for index, picture in enumerate(pictures):
        picture.thumbnail((cell - 4, cell - 4))  # leaves a line between neighbours
        sheet.paste(picture, (index % columns * cell, index // columns * cell))
    return sheet


def _data_url(picture: PIL.Image.Image) -> str:
    file = io.BytesIO()
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    picture.save(file, "JPEG", quality=92)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()
