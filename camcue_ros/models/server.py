"""A chat model behind an OpenAI-compatible server, such as vLLM, Ollama or `transformers serve`."""

import base64
import io
import logging
import math
from collections.abc import Sequence
from typing import Any
from urllib.parse import SplitResult, urlsplit

import PIL.Image
from pydantic import BaseModel, Field, ValidationError

from camcue_ros.config.language import ServerSettings
from camcue_ros.errors import ModelError, SettingError
from camcue_ros.geometry.arrays import Image

_log = logging.getLogger(__name__)

_LONGEST_SIDE = 1024  # pixels
_REFUSED = (400, 413, 422)  # statuses that blame what the request holds
_ONE_PICTURE = "several pictures"
# What a request can do without, and the words by which a refusal names it.
_OPTIONAL = {"temperature": ("temperature",), "response_format": ("response_format", "schema", "grammar")}


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class ServerModel:
    """Sets no limit on tokens: servers disagree on its name, and thoughts use it up before the answer.

    `server.timeout` bounds a reply instead.
    """

    def __init__(self, settings: ServerSettings) -> None:
        self._url = _read_url(settings.url.strip())
        self._settings = settings
        self._refused: frozenset[str] = frozenset()

    def complete(
        self, prompt: str, images: Sequence[Image] = (), schema: type[BaseModel] | None = None
    ) -> str:
        body = self._post(prompt, images, schema)
        try:
            choice = _Completion.model_validate_json(body).choices[0]
        except ValidationError:
            what = f"sent no chat completion, but {_excerpt(body.decode(errors='replace'))}"
            raise self._failure(what, "Check that server.url ends in /v1") from None
        if choice.finish_reason == "length":
            remedy = "Give it a longer context, or set server.model to one that thinks less"
            raise self._failure("ran out of tokens before the end of its reply", remedy)
        if choice.message.refusal or choice.finish_reason == "content_filter":
            why = _excerpt(choice.message.refusal or "content filter")
            raise self._failure(f"declined to reply: {why}", "Reword the query, or change server.model")
        # Some chat templates open the thoughts themselves, so only the closing tag arrives.
        text = (choice.message.content or "").rpartition("</think>")[2].partition("<think>")[0].strip()
        if not text:
            raise self._failure("sent an empty reply", "Set server.model to one that follows instructions")
        return text

    def _post(self, prompt: str, images: Sequence[Image], schema: type[BaseModel] | None) -> bytes:
        """Asks again without whatever the server refuses, and remembers that once it has worked."""
        import openai  # it takes a second, which only users of a server should pay

        from camcue_ros.models import server_link as link

        refused, timeout = self._refused, self._settings.timeout
        with link.connect(self._url, timeout) as client:
            while True:
                request = _request(self._settings.model, prompt, images, schema, refused)
                try:
                    body = client.post("/chat/completions", body=request, cast_to=bytes)
                except openai.APIStatusError as error:
                    status, text = error.status_code, error.response.text
                    part = _blamed(text, request) if status in _REFUSED else None
                    if part is None:
                        raise self._failure(f"answered {status}: {_excerpt(text)}", _remedy(status)) from None
                    refused |= {part}
                except (openai.APITimeoutError, link.OutOfTimeError):
                    what = f"did not answer within {timeout:g} s"
                    raise self._failure(what, "Raise server.timeout") from None
                except link.OversizedError:
                    what = f"sent over {link.MAX_REPLY_BYTES} bytes"
                    raise self._failure(what, "Check server.url") from None
                except (openai.OpenAIError, UnicodeError) as error:
                    what = f"could not be reached: {_excerpt(str(error.__cause__ or error))}"
                    raise self._failure(what, "Start it, or check server.url") from None
                else:
                    for part in refused - self._refused:
                        _log.info("The server at %s refuses %s, so we do without.", self._url.netloc, part)
                    self._refused = refused
                    return body

    def _failure(self, what: str, remedy: str) -> ModelError:
        return ModelError(f"The server at {self._url.netloc} {what}. {remedy}.")


def _request(
    model: str, prompt: str, images: Sequence[Image], schema: type[BaseModel] | None, refused: frozenset[str]
) -> dict[str, Any]:
    pictures = [PIL.Image.fromarray(image) for image in images]
    if len(pictures) > 1 and _ONE_PICTURE in refused:
        prompt = f"The image is a grid of {len(pictures)} pictures, in reading order.\n{prompt}"
        pictures = [_grid(pictures)]
    content = [{"type": "image_url", "image_url": {"url": _data_url(picture)}} for picture in pictures]
    request = {
        "model": model,
        "messages": [{"role": "user", "content": [*content, {"type": "text", "text": prompt}]}],
        "temperature": 0,
    }
    if schema is not None:
        described = {"name": "reply", "schema": schema.model_json_schema()}
        request["response_format"] = {"type": "json_schema", "json_schema": described}
    return {key: value for key, value in request.items() if key not in refused}


def _blamed(refusal: str, request: dict[str, Any]) -> str | None:
    """The part to leave out next. Too many pictures are refused in many words, so they need no naming."""
    for key, words in _OPTIONAL.items():
        if key in request and any(word in refusal.lower() for word in words):
            return key
    *pictures, _ = request["messages"][0]["content"]
    return _ONE_PICTURE if len(pictures) > 1 else None


def _remedy(status: int) -> str:
    if status in (401, 403):
        return "Check CAMCUE_API_KEY"
    if status == 429:
        return "It is busy, or the key's quota is spent: ask again later"
    if status >= 500:
        return "See its log"
    if status in _REFUSED:
        return "Check server.model, which must take images to answer, and its context length"
    return "Check server.url and server.model"


def _read_url(text: str) -> SplitResult:
    try:
        url = urlsplit(text)
        is_valid = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        is_valid = False
    if "@" in text:
        raise SettingError("server.url holds a login. Remove it, and put the key in CAMCUE_API_KEY.")
    if not (is_valid and text.isprintable()):
        raise SettingError(f"server.url is {text!r}. Give an address such as http://localhost:8000/v1.")
    return url


def _excerpt(text: str) -> str:
    """The start of a reply, for a message. Some servers quote the key that they refuse."""
    from camcue_ros.models.server_link import api_key

    if key := api_key():
        text = text.replace(key, "***")
    return repr(" ".join(text.split())[:200])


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
