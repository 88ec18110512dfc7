"""Stand-ins that refuse, think and loop as the sources of Ollama, vLLM and OpenAI's API say."""

import json
import math
import threading

import numpy as np
import pytest
from pydantic import BaseModel
from support.chat_server import chat_server, replying, send

from camcue_ros.config.language import ServerSettings
from camcue_ros.errors import ModelError
from camcue_ros.models import server
from camcue_ros.models.server import ServerModel

PICTURES = [np.zeros((8, 8, 3), np.uint8)] * 2


class Letter(BaseModel):
    answer: str


def finish(handler, content, reason="stop", **fields):
    choice = {"message": {"content": content}, "finish_reason": reason, **fields}
    send(handler, json.dumps({"choices": [choice]}).encode())


def refuse(handler, words, status=400):
    send(handler, words.encode(), status, **{"Retry-After": 0.001})


def ask_twice(respond, images=()):
    """The bodies of the requests that two replies took."""
    with chat_server(respond) as (url, requests):
        model = ServerModel(ServerSettings(url))
        assert [model.reply("Hello", images, Letter).text for _ in range(2)] == ["A", "A"]
    return [request.body for request in requests]


def test_ollamas_500_for_a_second_picture_brings_a_grid():
    def respond(handler):
        if len(handler.body["messages"][0]["content"]) > 2:
            return refuse(handler, "this model only supports one image", 500)
        finish(handler, "A")

    assert [len(body["messages"][0]["content"]) for body in ask_twice(respond, PICTURES)][-3:] == [3, 2, 2]


def test_any_other_500_is_a_failure():
    with (
        chat_server(lambda handler: refuse(handler, "the runner crashed", 500)) as (url, requests),
        pytest.raises(ModelError, match=r"500.*crashed"),
    ):
        ServerModel(ServerSettings(url)).complete("Hello", PICTURES)
    assert all(request.body == requests[0].body for request in requests)


def test_a_loop_of_white_space_is_cut_short_and_asked_again_without_the_grammar():
    def respond(handler):
        if "response_format" in handler.body:
            return finish(handler, '{"answer":' + " \n" * handler.body["max_tokens"], "length")
        finish(handler, "A")

    assert ["response_format" in body for body in ask_twice(respond)] == [True, False, True, False]


def test_a_model_that_thinks_regardless_gets_no_limit_from_then_on():
    def respond(handler):
        finish(handler, *((None, "length") if "max_tokens" in handler.body else ("A",)))

    bodies = ask_twice(respond)
    assert ["max_tokens" in body for body in bodies] == [True, False, False]
    assert "max_completion_tokens" not in bodies[-1] and "response_format" in bodies[-1]


def test_the_limit_takes_its_other_name_where_the_first_is_refused():
    def respond(handler):
        if "max_tokens" in handler.body:
            return refuse(handler, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
        finish(handler, "A")

    assert ["max_completion_tokens" in body for body in ask_twice(respond)] == [False, True, True]


def test_a_server_that_refuses_newer_fields_without_naming_them_still_serves():
    def respond(handler):
        if handler.body.keys() - {"model", "messages", "temperature", "response_format"}:
            return refuse(handler, "Bad request")
        finish(handler, "A")

    bodies = ask_twice(respond, PICTURES)
    assert len(bodies) == 3 and len(bodies[-1]["messages"][0]["content"]) == 3


def test_the_probability_is_the_answers_and_not_that_of_what_the_schema_forced():
    tokens = {"Not B": 0.3, "</think>": 0.9, '{"': 0.01, 'answer": "': 0.2, "B": 0.6, '"}': 0.1}
    logprobs = {"content": [{"token": token, "logprob": math.log(p)} for token, p in tokens.items()]}

    def respond(handler):
        finish(handler, "".join(tokens), logprobs=logprobs if handler.body.get("logprobs") else None)

    with chat_server(respond) as (url, _), chat_server(replying(lambda _: "B")) as (plain, _):
        weighed, bare = (ServerModel(ServerSettings(each)).reply("Hi", (), Letter) for each in (url, plain))
    assert weighed.probability_of("B") == pytest.approx(0.6)
    assert bare.probability_of("B") is None


def test_a_stalled_server_is_left_alone_for_ever_longer_until_it_answers(monkeypatch):
    done, clock = threading.Event(), [0.0]
    monkeypatch.setattr(server, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    with chat_server(lambda handler: done.wait(20) and finish(handler, "A")) as (url, _):
        model = ServerModel(ServerSettings(url, timeout=0.05))
        for rest in (60, 120):
            with pytest.raises(ModelError, match=r"within 0.05 s. Raise"):
                model.complete("Hello")
            with pytest.raises(ModelError, match=f"left alone for {rest} s"):
                model.complete("Hello")
            clock[0] += rest
        done.set()
        model._settings = ServerSettings(url)
        assert model.complete("Hello") == "A"
