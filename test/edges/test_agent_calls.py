"""Slow, cancelled and mistaken calls, through the MCP package's own client."""

import asyncio
import json
import re
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from mcp import Client
from mcp.client.stdio import DEFAULT_INHERITED_ENV_VARS
from support.home import write_home

from camcue_ros import agent_calls
from camcue_ros.agents import make_server
from camcue_ros.backend.interface import Reply
from camcue_ros.backend.local import LocalBackend
from camcue_ros.backend.thread import BackendThread
from camcue_ros.config import Settings, override
from camcue_ros.query import Evidence

EVIDENCE = Evidence(1.0, (), 0.8, "", (), (), (), ())
REPLY = Reply("Yes", 0.9, "map", np.eye(4), None, EVIDENCE, np.zeros((8, 8, 3), np.uint8), None)


class SlowBackend(LocalBackend):
    """A real map, whose questions go on, step by step, until `gate` is set."""

    def __init__(self, folder, progress):
        settings = override(Settings(), {"node.memory_folder": str(folder / "kept")})
        super().__init__(write_home(folder), settings)
        self.gate, self.begun, self.ended, self.reply = threading.Event(), [], [], REPLY
        self._steps = lambda: progress(iter(self.gate.is_set, True), "Thinking")

    def prepare(self, progress):
        pass

    def ask(self, query):
        self.begun.append(query.question)
        try:
            for _ in self._steps():
                time.sleep(0.005)
        finally:
            self.ended.append(query.question)
        return self.reply


@pytest.fixture
def converse(tmp_path, monkeypatch):
    monkeypatch.setattr(agent_calls, "_REPORT_SECONDS", 0.02)
    thread = BackendThread(lambda progress: SlowBackend(tmp_path, progress))

    async def run(dialogue, patience):
        backend = thread.opened.result()
        async with Client(make_server(thread, patience)) as client:
            while "doing" in fields_of(await client.call_tool("status")):
                await asyncio.sleep(0.01)
            await dialogue(client, backend)

    yield lambda dialogue, patience=60: asyncio.run(asyncio.wait_for(run(dialogue, patience), 120))
    assert thread.stop(60)


def fields_of(result):
    assert not result.is_error, result.content[0].text
    return json.loads(result.content[0].text)


async def until(condition):
    while not condition():
        await asyncio.sleep(0.005)


def test_no_schema_holds_a_number_beyond_32_bits(converse):
    async def dialogue(client, _):
        numbers = []
        for tool in (await client.list_tools()).tools:
            json.loads(json.dumps(tool.input_schema), parse_int=numbers.append, parse_float=numbers.append)
            assert tool.input_schema["additionalProperties"] is False
        assert 0 < max(abs(float(number)) for number in numbers) < 2**31
        refused = await client.call_tool("name_place", {"name": "mine", "object_id": 2**63})
        assert refused.is_error and "find_objects" in refused.content[0].text

    converse(dialogue)


def test_an_argument_that_would_be_ignored_is_refused(converse):
    async def dialogue(client, backend):
        for tool, arguments, words in (
            (
                "name_place",
                {"name": "dock", "x": 1, "y": 2},
                "no argument 'x', 'y'. It takes name, object_id",
            ),
            ("find_objects", {"query": "sofa"}, "It takes phrase"),
            ("status", {"verbose": True}, "It takes none"),
            ("ask", {"viewpoint": "at the desk", "heading": 90}, "needs a position"),
        ):
            refused = await client.call_tool(tool, arguments)
            assert refused.is_error and words in refused.content[0].text
        assert not backend.begun

    converse(dialogue)


def test_a_slow_call_reports_progress_and_status_does_not_wait_for_it(converse):
    async def dialogue(client, backend):
        reports = []

        async def on_progress(progress, total, message):
            reports.append((progress, message))

        backend.reply = replace(REPLY, evidence=replace(EVIDENCE, details={"view_licence": "Its terms."}))
        asking = asyncio.create_task(
            client.call_tool("ask", {"question": "A"}, progress_callback=on_progress)
        )
        await until(lambda: len(reports) >= 3 and reports[-1][1] == "Thinking")
        assert (np.diff([progress for progress, _ in reports]) > 0).all()
        for _ in range(2):
            status = fields_of(await client.call_tool("status"))
            assert status["ready"] and status["doing"] == "Thinking"
        backend.gate.set()
        assert fields_of(await asking)["view_licence"] == "Its terms."

    converse(dialogue)


def test_a_cancelled_call_stops_or_never_begins(converse):
    async def dialogue(client, backend):
        async def start(tool, **arguments):
            waiting = asyncio.Event()

            async def on_progress(*_):
                waiting.set()

            call = asyncio.create_task(client.call_tool(tool, arguments, progress_callback=on_progress))
            await waiting.wait()
            return call

        running = await start("ask", question="A")
        queued = await start("name_place", name="dock", position=[1, 1, 0])
        await until(lambda: backend.begun)
        for call in (queued, running):
            call.cancel()
            await asyncio.wait([call])
            await client.call_tool("status")  # the server has now heard
        await until(lambda: backend.ended)
        assert "dock" not in str(fields_of(await client.call_tool("find_objects")))

    converse(dialogue)


def test_a_call_that_runs_out_of_time_goes_on_and_the_same_call_gets_its_result(converse):
    async def dialogue(client, backend):
        for _ in range(2):
            late = await client.call_tool("ask", {"question": "A"})
            assert late.is_error and re.search("BUSY.*same call again", late.content[0].text)
        backend.gate.set()
        await until(lambda: backend.ended)
        assert fields_of(await client.call_tool("ask", {"question": "A"}))["answer"] == "Yes"
        assert backend.begun == ["A"]

    converse(dialogue, patience=0.1)


def test_the_manuals_examples_pass_on_what_the_client_would_not():
    manual = (Path(__file__).parents[2] / "docs/page.md").read_text("utf-8")
    servers = [
        json.loads(text)["mcpServers"]["camcue"] for text in re.findall("```json(.+?)```", manual, re.S)
    ]
    assert servers and "ROS_DOMAIN_ID" not in DEFAULT_INHERITED_ENV_VARS
    assert all("ROS_DOMAIN_ID" in server["env"] for server in servers)
