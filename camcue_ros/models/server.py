"""A chat model behind an OpenAI-compatible server, such as vLLM, Ollama or `transformers serve`."""

import base64
import io
import json
import os
import re
import time
from collections.abc import Sequence
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import SplitResult, urlsplit

import PIL.Image

from camcue_ros.config.language import ServerSettings
from camcue_ros.errors import ModelError, SettingError
from camcue_ros.geometry.arrays import Image

API_KEY_VARIABLE = "CAMCUE_API_KEY"
MAX_REPLY_BYTES = 1 << 20

_LONGEST_SIDE = 1024  # pixels
_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)


class ServerModel:
    """Uses no proxy and follows no redirect, so the pictures and the key go to one address only."""

    def __init__(self, settings: ServerSettings) -> None:
        self._url = _read_url(settings.url.strip())
        self._settings = settings

    def complete(self, prompt: str, images: Sequence[Image] = (), max_tokens: int = 64) -> str:
        pictures = [{"type": "image_url", "image_url": {"url": _data_url(image)}} for image in images]
        content = [*pictures, {"type": "text", "text": prompt}]
        request = {
            "model": self._settings.model,
            "messages": [{"role": "user", "content": content}],
            "max_tokens": max_tokens,
            "temperature": 0,
            "stream": False,
        }
        status, body = self._post(request)
        if status != 200:
            remedy = (
                f"Check {API_KEY_VARIABLE}" if status in (401, 403) else "Check server.url and server.model"
            )
            raise self._failure(f"answered {status}: {_excerpt(body)}", remedy)
        try:
            return _THINKING.sub("", json.loads(body)["choices"][0]["message"]["content"]).strip()
        except (ValueError, LookupError, TypeError, RecursionError):
            raise self._failure(
                f"sent no chat completion, but {_excerpt(body)}", "Check that server.url ends in /v1"
            ) from None

    def _post(self, request: dict[str, Any]) -> tuple[int, bytes]:
        url, timeout = self._url, self._settings.timeout
        headers = {"Content-Type": "application/json"}
        if key := _api_key():
            headers["Authorization"] = f"Bearer {key}"
        path = url.path.rstrip("/") + "/chat/completions" + (f"?{url.query}" if url.query else "")
        connect = HTTPSConnection if url.scheme == "https" else HTTPConnection
        deadline, body = time.monotonic() + timeout, b""
        try:
            with closing(connect(url.netloc, timeout=timeout)) as connection:
                connection.request("POST", path, json.dumps(request).encode(), headers)
                with connection.getresponse() as response:
                    while chunk := response.read1(1 << 16):
                        body += chunk
                        if len(body) > MAX_REPLY_BYTES:
                            raise self._failure(f"sent over {MAX_REPLY_BYTES} bytes", "Check server.url")
                        if time.monotonic() > deadline:  # the socket's own limit restarts with every byte
                            raise TimeoutError
                    return response.status, body
        except TimeoutError:
            raise self._failure(f"did not answer within {timeout:g} s", "Raise server.timeout") from None
        except (OSError, HTTPException, UnicodeError) as error:
            cause = _excerpt((str(error) or type(error).__name__).encode())
            raise self._failure(f"could not be reached: {cause}", "Start it, or check server.url") from None

    def _failure(self, what: str, remedy: str) -> ModelError:
        return ModelError(f"The server at {self._url.netloc} {what}. {remedy}.")


def _read_url(text: str) -> SplitResult:
    try:
        url = urlsplit(text)
        is_valid = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        is_valid = False
    if "@" in text:
        raise SettingError(f"server.url holds a login. Remove it, and put the key in {API_KEY_VARIABLE}.")
    if not is_valid:
        raise SettingError(f"server.url is {text!r}. Give an address such as http://localhost:8000/v1.")
    return url


def _api_key() -> str:
    key = os.environ.get(API_KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"{API_KEY_VARIABLE} has characters that no key has. Set it again.")
    return key


def _excerpt(body: bytes) -> str:
    """The start of a reply, for a message. Some servers quote the key that they refuse."""
    text = body.decode(errors="replace")
    if key := _api_key():
        text = text.replace(key, "***")
    return repr(" ".join(text.split())[:200])


def _data_url(image: Image) -> str:
    picture, file = PIL.Image.fromarray(image), io.BytesIO()
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    picture.save(file, "JPEG", quality=92)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()
