"""config/paper.yaml through the service: learned grounding, LVSM and the second pass, with test weights."""

from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from support.backbones import write_tiny_checkpoint
from support.lvsm import write_tiny_lvsm
from support.ros import frames, running_node

from camcue_ros.errors import ModelError, NotFoundError
from camcue_ros.geometry.poses import make_pose
from camcue_ros.ros.client import Client

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("script")]
PAPER = ("--params-file", str(Path(__file__).parents[2] / "config" / "paper.yaml"))
STEP = make_pose(np.eye(3), (0.05, 0, 0.1))


def write_weights(folder):
    """The pose head always says one STEP from the first context view, where there is something to see."""
    values = write_tiny_checkpoint(folder) | write_tiny_lvsm(folder)
    path = Path(values["grounding.checkpoint"], "camcue.safetensors")
    tensors = {key: value.clone() for key, value in load_file(path).items()}
    tensors["pose_adapter.readout"].zero_()
    tensors["pose_adapter.offset"] = torch.from_numpy(STEP).float().flatten()
    save_file(tensors, path)
    return values | {"device": "cpu", "language.parser": "rules"}


def test_one_call_runs_the_papers_three_methods_and_names_them(tmp_path):
    remembered = {str(frame.stamp_ns): frame for frame in frames()[:5]}
    with running_node(write_weights(tmp_path), *PAPER) as node, Client() as client:
        node.session().memory.restore(list(remembered.values()))
        for viewpoint, found in (("from where you are", True), ("hmm, wherever", False)):
            # Random weights pick either option, so neither may be a denial, which five frames cannot support.
            reply = client.query(viewpoint, "Is the room tidy or messy?", ["Tidy", "Messy"])
            methods, details = {s.name: s.method for s in reply.evidence.stages}, reply.evidence.details
            assert (methods["ground"], methods["imagine"]) == ("learned", "lvsm")
            assert methods["answer"] == "vlm second pass"
            assert {reply.answer, details["first_answer"]} <= {"Tidy", "Messy"}
            assert reply.view.shape == frames()[0].image.shape and "non-commercial" in details["view_licence"]
            first, _, _, _ = details["grounding_stamps_ns"].split()
            np.testing.assert_allclose(reply.camera_pose, remembered[first].camera_pose @ STEP, atol=1e-6)
            assert ("search_failed" not in details) == found == (reply.evidence.pose_confidence > 0.5)
        with pytest.raises(NotFoundError, match="piano"):
            client.query("next to the piano")


def test_without_a_checkpoint_it_says_so_and_does_not_fall_back(tmp_path):
    with running_node(write_tiny_lvsm(tmp_path), *PAPER) as node, Client() as client:
        node.session().memory.restore(frames()[:5])
        with pytest.raises(ModelError, match=r"Set grounding\.checkpoint"):
            client.query("from where you are")
