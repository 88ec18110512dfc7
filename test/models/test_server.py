import base64
import io
import threading
import time

import numpy as np
import PIL.Image
import pytest
from support.chat_server import chat_server, refusing_url, replying, send

from camcue_ros.config.language import ServerSettings
from camcue_ros.errors import ModelError, SettingError
from camcue_ros.models.server import API_KEY_VARIABLE, MAX_REPLY_BYTES, ServerModel


@pytest.fixture(autouse=True)
def _no_key(monkeypatch):
    monkeypatch.delenv(API_KEY_VARIABLE, raising=False)


def complete(url, timeout=20.0, images=()):
    return ServerModel(ServerSettings(url, "tiny", timeout)).complete("Hello", images, max_tokens=7)


def test_the_request_holds_the_pictures_and_then_the_prompt():
    red = np.full((1200, 2048, 3), (255, 0, 0), np.uint8)
    with chat_server(replying(lambda prompt: f" {prompt}!\n")) as (url, requests):
        assert complete(f" {url}/ ", images=[red]) == "Hello!"
    (request,) = requests
    assert request.path == "/v1/chat/completions" and "Authorization" not in request.headers
    assert [request.body[key] for key in ("model", "max_tokens", "temperature")] == ["tiny", 7, 0]
    kind, data = request.body["messages"][0]["content"][0]["image_url"]["url"].split(",")
    picture = np.asarray(PIL.Image.open(io.BytesIO(base64.b64decode(data))))
    assert kind == "data:image/jpeg;base64" and picture.shape == (600, 1024, 3)
    assert np.allclose(picture[0, 0], (255, 0, 0), atol=3)


def test_a_reasoning_models_thoughts_are_dropped():
    with chat_server(replying(lambda _: "<think>A or\nB?</think>\nB")) as (url, _):
        assert complete(url) == "B"


def test_the_key_is_sent_but_never_quoted(monkeypatch):
    monkeypatch.setenv(API_KEY_VARIABLE, "made-up-key\n")
    with (
        chat_server(lambda handler: send(handler, b"wrong key: made-up-key", 401)) as (url, requests),
        pytest.raises(ModelError, match=f"401.*{API_KEY_VARIABLE}") as raised,
    ):
        complete(url)
    assert requests[0].headers["Authorization"] == "Bearer made-up-key"
    assert "made-up-key" not in str(raised.value)


def test_a_key_that_cannot_be_a_header_is_not_quoted(monkeypatch):
    monkeypatch.setenv(API_KEY_VARIABLE, "made-up\nkey")
    with refusing_url() as url, pytest.raises(ModelError, match=API_KEY_VARIABLE) as raised:
        complete(url)
    assert "made-up" not in str(raised.value)


def test_a_redirect_is_not_followed():
    with (
        chat_server(replying(str)) as (elsewhere, received),
        chat_server(lambda handler: send(handler, b"", 307, Location=elsewhere)) as (url, _),
        pytest.raises(ModelError, match="307"),
    ):
        complete(url)
    assert not received


def test_a_refused_connection():
    with refusing_url() as url, pytest.raises(ModelError, match=r"could not be reached.*Start it"):
        complete(url)


def test_a_silent_server_times_out():
    done = threading.Event()
    with chat_server(lambda _: done.wait(20)) as (url, _):
        with pytest.raises(ModelError, match=r"within 0.05 s. Raise server.timeout"):
            complete(url, timeout=0.05)
        done.set()


def test_a_trickling_server_times_out():
    def trickle(handler):
        send(handler, b"", **{"Content-Length": 2000})
        for _ in range(2000):
            handler.wfile.write(b" ")
            time.sleep(0.005)

    with chat_server(trickle) as (url, _), pytest.raises(ModelError, match=r"server.timeout"):
        complete(url, timeout=0.1)


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"<html>",
        b"\xff\xfe\xfd",
        b"[]",
        b'{"choices": []}',
        b'{"choices": [{"message": {"content": null}}]}',
    ],
)
def test_malformed_replies(body):
    with (
        chat_server(lambda handler: send(handler, body)) as (url, _),
        pytest.raises(ModelError, match="no chat"),
    ):
        complete(url)


def test_a_server_that_does_not_speak_http():
    with chat_server(lambda handler: handler.wfile.write(b"hi\n")) as (url, _), pytest.raises(ModelError):
        complete(url)


def test_an_oversized_reply_is_refused():
    with (
        chat_server(replying(lambda _: "a" * MAX_REPLY_BYTES)) as (url, _),
        pytest.raises(ModelError, match="sent over"),
    ):
        complete(url)


@pytest.mark.parametrize("url", ["", "localhost:8000", "ftp://localhost", "http://", "http://localhost:port"])
def test_a_bad_address_is_refused_before_any_request(url):
    with pytest.raises(SettingError, match=r"server.url is"):
        ServerModel(ServerSettings(url))


def test_a_login_in_the_address_is_not_quoted():
    with pytest.raises(SettingError, match=API_KEY_VARIABLE) as raised:
        ServerModel(ServerSettings("http://me:made-up@localhost/v1"))
    assert "made-up" not in str(raised.value)
