"""`camcue mcp` over stdio, with the MCP package's own client."""

import asyncio
import base64
import io
import json
import os
import sys
from dataclasses import replace

import numpy as np
import pytest
from mcp import Client, StdioServerParameters
from PIL import Image
from support.home import write_home

pytestmark = pytest.mark.slow


def converse(arguments, dialogue):
    """Runs `dialogue(call, tools)` once the server is ready."""
    command = ["-m", "camcue_ros", "mcp", *map(str, arguments)]

    async def run():
        server = StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))
        async with Client(server) as client:

            async def call(tool, **fields):
                return await client.call_tool(tool, fields)

            while "doing" in fields_of(await call("status")):
                await asyncio.sleep(0.2)
            await dialogue(call, (await client.list_tools()).tools)

    asyncio.run(asyncio.wait_for(run(), 300))


def fields_of(result):
    assert not result.is_error, result.content[0].text
    return json.loads(result.content[0].text)


def test_an_agent_asks_finds_and_names_and_is_refused_with_the_remedy(tmp_path):
    source = write_home(tmp_path)
    before = source.read_bytes()

    async def dialogue(call, tools):
        assert {tool.name for tool in tools} == {"ask", "find_objects", "name_place", "status"}
        reply = fields_of(
            await call(
                "ask", viewpoint="sitting on the sofa, facing the TV", question="Is the door on my left?"
            )
        )
        assert reply["answer"] == "Yes" and abs(reply["pose"]["heading"] - 90) < 20 and reply["goal"]
        (found,) = fields_of(await call("find_objects", phrase="couch"))["objects"]
        assert (found["id"], found["name"]) == (2, "sofa")

        named = fields_of(await call("name_place", name="the charging corner", position=[0.6, 3.4, 0]))
        assert str(tmp_path / "kept") in named["saved"]
        place = fields_of(await call("ask", viewpoint="in the charging corner"))["pose"]["position"]
        assert np.hypot(place[0] - 0.6, place[1] - 3.4) < 0.7

        for tool, fields, words in (
            ("ask", {"question": "Where is the umbrella?"}, "NOT_FOUND"),
            ("ask", {"viewpoint": "on the sofa", "question": "Who bought the desk?"}, "CANNOT_TELL"),
            ("name_place", {"name": "here"}, "Give an object_id or a position"),
        ):
            refused = await call(tool, **fields)
            assert refused.is_error and words in refused.content[0].text

    converse([source, "--set", f"node.memory_folder={tmp_path / 'kept'}"], dialogue)
    assert source.read_bytes() == before
    (journal,) = (tmp_path / "kept" / "camcue-edits").glob("*.json")
    assert "the charging corner" in journal.read_text()


def test_beside_a_node_it_gets_the_view_in_the_upright_frame_and_publishes_no_goal(monkeypatch):
    from geometry_msgs.msg import PoseStamped
    from support.ros import Peer, frames, pose_request, running_node

    from camcue_ros.geometry.poses import yaw_of
    from camcue_ros.pipeline import Pipeline

    monkeypatch.setattr(Pipeline, "index_one", lambda _: False)
    over, pose = np.diag([1.0, -1, -1, 1]), frames()[1].camera_pose

    async def dialogue(call, _):
        result = await call("ask", position=pose[:3, 3].tolist(), heading=float(np.degrees(yaw_of(pose))))
        reply = fields_of(result)
        assert reply["frame_id"] == "camcue_upright_frame"
        assert reply["pose"]["position"] == pytest.approx(pose[:3, 3], abs=0.01) and reply["goal"]
        assert Image.open(io.BytesIO(base64.b64decode(result.content[1].data))).size == (160, 120)
        assert fields_of(await call("status"))["keyframes"] == len(frames())

    with running_node() as node:
        node.session().memory.restore([replace(f, camera_pose=over @ f.camera_pose) for f in frames()])
        peer = Peer()
        try:
            goals = peer.listen(PoseStamped, "nav_goal", 5)
            converse([], dialogue)
            request = pose_request()
            request.pose.header.frame_id = "camcue_upright_frame"
            published = peer.query(request).nav_goal
            peer.wait(lambda: goals)
            assert goals == [published]
        finally:
            peer.close()
