"""Wherever a view from LVSM is shown, so is its licence."""

from dataclasses import replace

import numpy as np
import pytest
from support.lvsm import write_tiny_lvsm
from support.panels import FLOOR, WALL, at, view_of

from camcue_ros.backend.interface import Reply
from camcue_ros.cli.reply import describe, success, to_json
from camcue_ros.config import Settings, override
from camcue_ros.memory.memory import Memory
from camcue_ros.page import cards
from camcue_ros.pipeline import Pipeline
from camcue_ros.query import Query
from camcue_ros.report.picture import draw_result


@pytest.mark.parametrize("method", ["lvsm", "reprojection"])
def test_the_licence_goes_with_lvsms_view_and_with_no_other(method, tmp_path):
    settings = override(Settings(device="cpu"), {**write_tiny_lvsm(tmp_path), "synthesis.method": method})
    memory = Memory(settings.memory)
    memory.restore([view_of([WALL, FLOOR], at(y=y)).keyframe for y in (-0.4, 0.0, 0.4)])
    pipeline = Pipeline(settings, memory)
    result = pipeline.ask(Query(camera_pose=at()))
    reply = Reply("", 1.0, "map", result.camera_pose, None, result.evidence, result.view.image, None)
    fields = success(0, reply)
    for text in (to_json(fields), describe(fields), cards.reply("Here", reply, [])):
        assert ("CC BY-NC-SA 4.0" in text) == (method == "lvsm")
    unmarked = replace(result, view=replace(result.view, licence=""))
    pictures = [draw_result(each, pipeline.scene()) for each in (result, unmarked)]
    assert np.array_equal(*pictures) == (method == "reprojection")
