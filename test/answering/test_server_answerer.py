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

from camcue_ros.answering.server import ServerAnswerer
from camcue_ros.config import Settings, override
from camcue_ros.errors import ModelError
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.language.viewpoint.parsers import make_parser
from camcue_ros.query import ImaginedView, Query
from camcue_ros.stages import Grounding, Imagination, QueryContext

CAMERA = Intrinsics.from_field_of_view(96, 24, 1.2)
RED = np.full((24, 96, 3), (220, 20, 20), np.uint8)  # wide, so that a real model cuts it into few tiles
COLOURS = ("blue", "green", "red", "dark red")
SMALL_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"


def settings_for(url):
    return override(Settings(), {"server.url": url, "server.model": SMALL_MODEL, "server.timeout": 600})


def ask(url, options=COLOURS, trust=0.9, focus=()):
    query = Query("at the desk", "What colour is this picture?", options)
    context = QueryContext(query, None, CAMERA, focus=focus)
    view = ImaginedView(RED, CAMERA, np.eye(4), np.ones((24, 96), bool))
    imagination = Imagination(view, trust, "reprojection", (SimpleNamespace(image=RED),) * 6)
    answer = ServerAnswerer(settings_for(url)).answer(context, Grounding(np.eye(4), 1, "given"), imagination)
    return answer, context.details["answered_from"]


@pytest.mark.parametrize(
    "form", ["{}", "{}. red", "Answer: {}", "The answer is **{}**.", "({})", "It is red."]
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
def test_a_model_that_always_says_the_same_letter_is_no_better_than_chance(options):
    with chat_server(replying(lambda _: "A")) as (url, _):
        assert ask(url, options)[0].confidence == pytest.approx(1 / len(options))


def test_an_article_is_not_a_letter_and_the_longer_option_wins():
    with chat_server(replying(lambda _: "A dark red one")) as (url, _):
        assert ask(url)[0].text == "dark red"


@pytest.mark.parametrize("reply", ["", "Z", "I cannot tell", "blue or green"])
def test_a_reply_that_is_no_option_is_an_error(reply):
    with chat_server(replying(lambda _: reply)) as (url, _), pytest.raises(ModelError, match="none of the"):
        ask(url)


@pytest.mark.parametrize(
    ("trust", "crops", "source", "pictures"),
    [(0.5, 0, "imagined view", 1), (0.4, 0, "real frames", 4), (0.9, 3, "imagined view and object crops", 3)],
)
def test_what_is_shown(trust, crops, source, pictures):
    with chat_server(replying(lambda _: "It is red.")) as (url, asked):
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
def test_a_real_server(real_server, monkeypatch):
    answer, _ = ask(real_server, ("blue", "red"))
    assert answer.text == "red" and answer.confidence > 0.5

    # This model is far too small to fill the schema, so its replies are real malformed output.
    monkeypatch.setattr("camcue_ros.language.viewpoint.llm._MAX_TOKENS", 24)
    parser = make_parser(override(settings_for(real_server), {"language.parser": "server"}), None)
    with pytest.raises(ModelError, match="twice failed"):
        parser.parse("next to the wardrobe, facing the window")
