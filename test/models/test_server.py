import base64
import io
import json
import threading
import time

import numpy as np
import PIL.Image
import pytest
from pydantic import BaseModel
from support.chat_server import chat_server, refusing_url, replying, send

from camcue_ros.config.language import ServerSettings
from camcue_ros.errors import ModelError, SettingError
from camcue_ros.models.server import ServerModel
from camcue_ros.models.server_link import API_KEY_VARIABLE, MAX_REPLY_BYTES


@pytest.fixture(autouse=True)
def _no_key(monkeypatch):
    monkeypatch.delenv(API_KEY_VARIABLE, raising=False)


def complete(url, timeout=20.0, images=()):
    return ServerModel(ServerSettings(url, "tiny", timeout)).complete("Hello", images)


def test_the_request_holds_the_pictures_and_then_the_prompt():
    red = np.full((1200, 2048, 3), (255, 0, 0), np.uint8)
    with chat_server(replying(lambda prompt: f" {prompt}!\n")) as (url, requests):
        assert complete(f" {url}/ ", images=[red]) == "Hello!"
    (request,) = requests
    assert request.path == "/v1/chat/completions" and "Authorization" not in request.headers
    options = {key: value for key, value in request.body.items() if key != "messages"}
    assert options == {"model": "tiny", "temperature": 0, "max_tokens": 512, "reasoning_effort": "none"}
    kind, data = request.body["messages"][0]["content"][0]["image_url"]["url"].split(",")
    picture = np.asarray(PIL.Image.open(io.BytesIO(base64.b64decode(data))))
    assert kind == "data:image/jpeg;base64" and picture.shape == (600, 1024, 3)
    assert np.allclose(picture[0, 0], (255, 0, 0), atol=3)


@pytest.mark.parametrize("reply", ["<think>A or\nB?</think>\nB", "Not A.</think>B"])
def test_a_reasoning_models_thoughts_are_dropped(reply):
    with chat_server(replying(lambda _: reply)) as (url, _):
        assert complete(url) == "B"


@pytest.mark.parametrize(
    ("message", "finish", "cause"),
    [
        ({"content": None, "reasoning": "Maybe A"}, "length", "ran out of tokens"),
        ({"content": "Maybe A, but"}, "length", "ran out of tokens"),
        ({"content": "<think>Maybe A"}, "stop", "empty reply"),
        ({"content": None}, "stop", "empty reply"),
        ({"content": None, "refusal": "Not that"}, "stop", "declined.*Not that"),
    ],
)
def test_an_unfinished_reply_is_no_answer(message, finish, cause):
    body = json.dumps({"choices": [{"message": message, "finish_reason": finish}]}).encode()
    with chat_server(lambda handler: send(handler, body)) as (url, _), pytest.raises(ModelError, match=cause):
        complete(url)


class Colour(BaseModel):
    name: str


@pytest.mark.parametrize("key", ["temperature", "response_format", "reasoning_effort"])
def test_a_refused_parameter_is_left_out_from_then_on(key):
    def respond(handler):
        if key in handler.body:
            return send(handler, json.dumps({"error": {"message": f"Unsupported: '{key}'"}}).encode(), 400)
        replying(str)(handler)

    with chat_server(respond) as (url, requests):
        model = ServerModel(ServerSettings(url))
        assert [model.complete(word, schema=Colour) for word in ("one", "two")] == ["one", "two"]
    assert [len(request.body) for request in requests] == [6, 5, 5]
    assert requests[0].body["response_format"]["json_schema"]["schema"]["required"] == ["name"]


def test_a_server_that_takes_one_picture_gets_them_all_in_a_grid():
    def respond(handler):
        if len(handler.body["messages"][0]["content"]) > 2:
            return send(handler, b"At most 1 image(s) may be provided", 400)
        replying(str)(handler)

    greys = [np.full((600, 600, 3), 40 * step, np.uint8) for step in range(1, 7)]
    with chat_server(respond) as (url, requests):
        assert "grid of 6" in complete(url, images=greys)
    data = requests[-1].body["messages"][0]["content"][0]["image_url"]["url"].split(",")[1]
    sheet = np.asarray(PIL.Image.open(io.BytesIO(base64.b64decode(data))))
    assert np.allclose(sheet[170::341, 170::341, 0].ravel(), range(40, 280, 40), atol=3)


def test_a_refusal_that_nothing_mends_ends_with_its_words():
    with (
        chat_server(lambda handler: send(handler, b"no images", 400)) as (url, requests),
        pytest.raises(ModelError, match=r"400.*no images.*server.model"),
    ):
        complete(url, images=[np.zeros((8, 8, 3), np.uint8)] * 2)
    assert len(requests) == 3  # as it was, as a grid, and with the fewest fields


def test_a_busy_server_is_tried_again():
    statuses = [429, 503]

    def respond(handler):
        if statuses:
            return send(handler, b"", statuses.pop(0), **{"Retry-After": 0.01})
        replying(str)(handler)

    with chat_server(respond) as (url, _):
        assert complete(url) == "Hello"


def test_a_wait_longer_than_the_timeout_is_not_begun():
    with (
        chat_server(lambda handler: send(handler, b"", 429, **{"Retry-After": 100})) as (url, requests),
        pytest.raises(ModelError, match=r"429.*busy"),
    ):
        complete(url)
    assert len(requests) == 1


def test_the_environment_of_other_programs_is_not_used(monkeypatch):
    with chat_server(replying(str)) as (elsewhere, received), chat_server(replying(str)) as (url, requests):
        for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"OPENAI_{name}", "made-up")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: made-up\nX-Key: made-up\nHost: made-up")
        for name in ("OPENAI_BASE_URL", "http_proxy", "all_proxy"):
            monkeypatch.setenv(name, elsewhere)
        monkeypatch.setenv("no_proxy", "")
        assert complete(url + "?api-version=1") == "Hello"
    assert not received and "made-up" not in str(requests[0].headers)
    assert requests[0].path == "/v1/chat/completions?api-version=1"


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
