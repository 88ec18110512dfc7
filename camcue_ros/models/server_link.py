"""The `openai` client, confined to the address, the key and the time that the user gave us."""

import os
import ssl
import time
from collections.abc import Iterator
from functools import cache
from urllib.parse import SplitResult, parse_qsl

import httpx2
import openai

from camcue_ros.errors import ModelError

API_KEY_VARIABLE = "CAMCUE_API_KEY"
MAX_REPLY_BYTES = 1 << 20


class OutOfTimeError(openai.OpenAIError):
    """The client retries its own timeouts, but not this."""


class OversizedError(openai.OpenAIError):
    """The reply is longer than MAX_REPLY_BYTES."""


def api_key() -> str:
    key = os.environ.get(API_KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"{API_KEY_VARIABLE} has characters that no key has. Set it again.")
    return key


def connect(url: SplitResult, seconds: float) -> openai.OpenAI:
    """A client that uses no proxy and follows no redirect. All its tries together get `seconds`."""
    key, deadline = api_key(), time.monotonic() + seconds

    def on_request(request: httpx2.Request) -> None:
        request.extensions["timeout"] = httpx2.Timeout(_seconds_until(deadline)).as_dict()
        # The client's own headers hold OPENAI_* variables, which are meant for another server.
        headers = {"Host": request.url.netloc.decode(), "Content-Length": str(len(request.content))}
        headers |= {"Content-Type": "application/json", "User-Agent": "camcue_ros"}
        request.headers = httpx2.Headers(headers | ({"Authorization": f"Bearer {key}"} if key else {}))

    def on_response(response: httpx2.Response) -> None:
        assert isinstance(response.stream, httpx2.SyncByteStream)
        response.stream = _BoundedStream(response.stream, deadline)
        wait = response.headers.get("retry-after", "")
        if wait.isdecimal() and float(wait) > deadline - time.monotonic():
            response.headers["x-should-retry"] = "false"

    return openai.OpenAI(
        base_url=url._replace(query="", fragment="").geturl(),
        default_query=dict(parse_qsl(url.query)),
        api_key="set on each request",
        http_client=httpx2.Client(
            trust_env=False,
            follow_redirects=False,
            verify=_system_certificates(),
            event_hooks={"request": [on_request], "response": [on_response]},
        ),
    )


class _BoundedStream(httpx2.SyncByteStream):
    def __init__(self, stream: httpx2.SyncByteStream, deadline: float) -> None:
        self._stream, self._deadline = stream, deadline

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._stream:
            _seconds_until(self._deadline)  # the socket's own limit restarts with every byte
            if (size := size + len(chunk)) > MAX_REPLY_BYTES:
                raise OversizedError
            yield chunk

    def close(self) -> None:
        self._stream.close()


def _seconds_until(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise OutOfTimeError
    return left


@cache
def _system_certificates() -> ssl.SSLContext:
    return ssl.create_default_context()
