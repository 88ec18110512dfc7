"""A chat model behind an OpenAI-compatible server, such as vLLM, Ollama or `transformers serve`."""

import logging
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import SplitResult, urlsplit

from pydantic import BaseModel, Field, ValidationError

from camcue_ros.config.language import ServerSettings
from camcue_ros.errors import ModelError, SettingError
from camcue_ros.geometry.arrays import Image
from camcue_ros.models.server_request import REFUSED, SCHEMA, TOKEN_LIMITS, ChatRequest, blamed

_log = logging.getLogger(__name__)

_FIRST_REST, _LONGEST_REST = 60.0, 480.0  # seconds for which a stalled server is left alone
_LOOPING = 32  # characters of white space at the end of a reply that was cut off


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Token(BaseModel):
    token: str
    logprob: float | None = None


class _Logprobs(BaseModel):
    content: list[_Token] | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None
    logprobs: _Logprobs | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


@dataclass(frozen=True)
class ServerReply:
    text: str
    tokens: tuple[_Token, ...]  # empty if the server gives no probabilities

    def probability_of(self, part: str) -> float | None:
        """Return the probability of the least certain token in the last `part` of the reply, if it is known.

        Only the answer itself should be asked about: a schema forces unlikely tokens around it.
        """
        start = "".join(each.token for each in self.tokens).rfind(part)
        if start < 0:
            return None
        logprobs, position = [], 0
        for each in self.tokens:
            if start - len(each.token) < position < start + len(part) and each.logprob is not None:
                logprobs.append(each.logprob)
            position += len(each.token)
        return math.exp(min(0.0, *logprobs)) if logprobs else None


class ServerModel:
    """Learns what its server refuses, and does without. Every method raises ModelError."""

    def __init__(self, settings: ServerSettings) -> None:
        self._url = _read_url(settings.url.strip())
        self._settings = settings
        self._without: frozenset[str] = frozenset()
        self._rest, self._rested_at = 0.0, -math.inf

    def complete(
        self, prompt: str, images: Sequence[Image] = (), schema: type[BaseModel] | None = None
    ) -> str:
        return self._reply(ChatRequest(self._settings.model, prompt, images, schema, logprobs=False)).text

    def reply(self, prompt: str, images: Sequence[Image], schema: type[BaseModel]) -> ServerReply:
        """Like `complete`, with the tokens' probabilities where the server gives them."""
        return self._reply(ChatRequest(self._settings.model, prompt, images, schema, logprobs=True))

    def _reply(self, request: ChatRequest) -> ServerReply:
        choice = self._post(request)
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
        tokens = choice.logprobs.content if choice.logprobs else None
        return ServerReply(text, tuple(tokens or ()))

    def _post(self, request: ChatRequest) -> _Choice:
        """Ask again without whatever the server refuses or chokes on, and remember what has worked."""
        import openai  # it takes a second, which only users of a server should pay

        from camcue_ros.models import server_link as link

        without, timeout = self._without, self._settings.timeout
        only_now: frozenset[str] = frozenset()
        if (left := self._rested_at - time.monotonic()) > 0:
            what = f"did not answer within {timeout:g} s, and is left alone for {math.ceil(left)} s more"
            raise self._failure(what, "See its log, or raise server.timeout")
        with link.connect(self._url, timeout) as client:
            while True:
                body = request.body(without | only_now)
                try:
                    choice = self._read(client.post("/chat/completions", body=body, cast_to=bytes))
                except openai.APIStatusError as error:
                    status, text = error.status_code, error.response.text
                    if not (parts := blamed(status, text, body)):
                        raise self._failure(f"answered {status}: {_excerpt(text)}", _remedy(status)) from None
                    without |= parts
                    continue
                except (openai.APITimeoutError, link.OutOfTimeError):
                    self._rest = min(max(2 * self._rest, _FIRST_REST), _LONGEST_REST)
                    self._rested_at = time.monotonic() + self._rest
                    what = f"did not answer within {timeout:g} s"
                    raise self._failure(what, "Raise server.timeout") from None
                except link.OversizedError:
                    what = f"sent over {link.MAX_REPLY_BYTES} bytes"
                    raise self._failure(what, "Check server.url") from None
                except (openai.OpenAIError, UnicodeError) as error:
                    what = f"could not be reached: {_excerpt(str(error.__cause__ or error))}"
                    raise self._failure(what, "Start it, or check server.url") from None
                if choice.finish_reason != "length":
                    break
                if SCHEMA in body and _is_looping(choice):
                    only_now |= {SCHEMA}  # the prompt describes it too
                elif TOKEN_LIMITS & body.keys() and not _is_looping(choice):
                    without |= TOKEN_LIMITS  # the model cannot be kept from thinking, or has much to say
                else:
                    return choice
        for part in sorted(without - self._without):
            _log.info("The server at %s is asked without %s from now on.", self._url.netloc, part)
        self._without, self._rest = without, 0.0
        return choice

    def _read(self, body: bytes) -> _Choice:
        try:
            return _Completion.model_validate_json(body).choices[0]
        except ValidationError:
            what = f"sent no chat completion, but {_excerpt(body.decode(errors='replace'))}"
            raise self._failure(what, "Check that server.url ends in /v1") from None

    def _failure(self, what: str, remedy: str) -> ModelError:
        return ModelError(f"The server at {self._url.netloc} {what}. {remedy}.")


def _is_looping(choice: _Choice) -> bool:
    """A JSON grammar allows any amount of white space, and greedy decoding can get stuck in it."""
    text = choice.message.content or ""
    return len(text) - len(text.rstrip()) >= _LOOPING


def _remedy(status: int) -> str:
    if status in (401, 403):
        return "Check CAMCUE_API_KEY"
    if status == 429:
        return "It is busy, or the key's quota is spent: ask again later"
    if status >= 500:
        return "See its log"
    if status in REFUSED:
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
