import json
import re
import subprocess
import sys
import time
from importlib.util import find_spec
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import pytest
from support.chat_server import chat_server, refusing_url, replying
from support.staged_room import box, staged

from camcue_ros.answering.server import ServerAnswerer
from camcue_ros.config import Settings, override
from camcue_ros.errors import CannotTellError, NotFoundError
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at
from camcue_ros.language.request import Request
from camcue_ros.query import ImaginedView, Query
from camcue_ros.stages import Grounding, Imagination, Situation

CAMERA = Intrinsics.from_field_of_view(96, 24, 1.2)
RED = np.full((24, 96, 3), (220, 20, 20), np.uint8)  # wide, so that a real model cuts it into few tiles
COLOURS = ("blue", "green", "red", "dark red")
ROOM, POSE = staged(box("lamp", (0, 2, 1)), box("piano", (3, 0, 1), confidence=0.2)), camera_at((0, 0, 1), 0)
SMALL_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"


def settings_for(url):
    return override(Settings(), {"server.url": url, "server.model": SMALL_MODEL, "server.timeout": 600})


def ask(url, options=COLOURS, trust=0.9, focus=()):
    query = Query("at the desk", "What colour is this picture?", options)
    view = ImaginedView(RED, CAMERA, np.eye(4), np.ones((24, 96), bool))
    imagination = Imagination(view, trust, "reprojection", (SimpleNamespace(image=RED),) * 6)
    answer = ServerAnswerer(settings_for(url)).answer(
        Situation(Request(query), ROOM, ROOM.object_map, Grounding(POSE, 1, "given"), imagination, focus)
    )
    return answer, answer.details["answered_from"]


@pytest.mark.parametrize(
    "form",
    ['{{"answer": "{}"}}', '```json\n{{"answer": "red"}}\n```', "{}. red", "Answer: **{}**.", "({})", "Red."],
)
def test_the_option_is_followed_through_the_orders(form):
    with chat_server(replying(lambda prompt: form.format(re.search(r"(\w)\. red", prompt)[1]))) as (
        url,
        asked,
    ):
        answer, _ = ask(url)
    assert answer.text == "red" and answer.confidence > 0.8
    assert len({request.body["messages"][0]["content"][-1]["text"] for request in asked}) == 3


@pytest.mark.parametrize("options", [("yes", "no"), COLOURS])
def test_a_model_that_always_says_the_same_letter_cannot_tell(options):
    with chat_server(replying(lambda _: "A")) as (url, _), pytest.raises(CannotTellError, match="guessing"):
        ask(url, options)


@pytest.mark.parametrize(
    ("reply", "options"),
    [
        ('{"answer": "cannot_tell"}', ("Yes", "No")),
        ('{"answer": "cannot_tell"}', ("Yes", "cannot tell")),
        ("There is no way to tell", ("Yes", "No")),
        ("No, I cannot tell.", ("Yes", "No")),
        ('{"answer": "It is not wood"}', ("Wood", "Metal")),
        ("A dark red one", COLOURS),
        ("blue or green", COLOURS),
        ("Z", COLOURS),
        ('{"status": "cannot_tell", "answer": "Perhaps red."}', ()),
        ('{"status": "answered", "answer": "Cannot tell."}', ()),
        ('{"status": "answered", "answer": null}', ()),
        ("There is no way to tell", ()),
    ],
)
def test_a_reply_that_does_not_answer_is_never_an_answer(reply, options):
    with chat_server(replying(lambda _: reply)) as (url, _), pytest.raises(CannotTellError):
        ask(url, options)


@pytest.mark.parametrize(
    ("reply", "options"), [('{"answer": "not_there"}', COLOURS), ('{"status": "not_there"}', ())]
)
def test_a_thing_that_is_not_there(reply, options):
    with chat_server(replying(lambda _: reply)) as (url, _), pytest.raises(NotFoundError):
        ask(url, options)


def test_an_option_must_outvote_the_refusals():
    replies = ["A", "cannot_tell"]
    with chat_server(replying(lambda _: replies.pop(0))) as (url, asked), pytest.raises(CannotTellError):
        ask(url, ("yes", "no"))
    schema = asked[0].body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["answer"]["enum"] == ["A", "B", "not_there", "cannot_tell"]


@pytest.mark.parametrize(
    ("trust", "crops", "source", "pictures"),
    [(0.5, 0, "imagined view", 1), (0.4, 0, "real frames", 4), (0.9, 3, "imagined view and object crops", 3)],
)
def test_what_is_shown(trust, crops, source, pictures):
    reply = json.dumps({"status": "answered", "answer": "It is red."})
    with chat_server(replying(lambda _: reply)) as (url, asked):
        answer, shown = ask(url, (), trust, (RED,) * crops)
    *images, prompt = asked[0].body["messages"][0]["content"]
    assert (answer.text, shown, len(images)) == ("It is red.", source, pictures)
    assert ("at the desk" in prompt["text"]) == (source == "real frames")


@pytest.fixture
def real_server(tmp_path):
    if missing := [name for name in ("fastapi", "openai", "uvicorn") if find_spec(name) is None]:
        pytest.skip(f"`transformers serve` needs {', '.join(missing)}: pip install 'transformers[serving]'")
    with refusing_url() as url:
        address = ["--host", "127.0.0.1", "--port", str(urlsplit(url).port)]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", SMALL_MODEL, *address]
    log = tmp_path / "serve.log"
    with (
        log.open("w") as file,
        subprocess.Popen([*command, "--device", "cpu"], stdout=file, stderr=file) as server,
    ):
        try:
            deadline = time.monotonic() + 600
            while url.removesuffix("/v1") not in log.read_text():
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.5)
            yield url
        finally:
            server.terminate()


@pytest.mark.slow
def test_a_real_server_answers_rightly_or_not_at_all(real_server):
    try:
        answer, _ = ask(real_server, ("blue", "red"))
    except CannotTellError as error:  # a model this small may favour one letter
        assert "guessing" in str(error)
    else:
        assert answer.text == "red" and answer.confidence > 0.5


def test_the_prompt_holds_the_listed_objects_as_seen_from_the_pose():
    with chat_server(replying(lambda _: '{"status": "answered", "answer": "Red."}')) as (url, asked):
        ask(url, ())
    prompt = asked[0].body["messages"][0]["content"][-1]["text"]
    assert '"name": "lamp", "where": "on my left", "metres_away": 1.8' in prompt and "piano" not in prompt
