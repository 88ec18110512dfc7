"""SciPy on one thread, while the serving thread is half-way through importing torch."""

import subprocess
import sys

import pytest

# It holds torch's import at its first submodule, and meanwhile does what a frame or a status call does.
PROGRAM = """
import sys, threading
import numpy as np
from camcue_ros.geometry.poses import pose_from_values, pose_to_values
{start}
reached, carry_on = threading.Event(), threading.Event()

class Hold:
    def find_spec(name, path, target=None):
        if name.startswith("torch."):
            reached.set()
            carry_on.wait()

sys.meta_path.insert(0, Hold)
{submit}(lambda _: __import__("torch"){arguments})
assert reached.wait(60)
assert np.allclose(pose_from_values(pose_to_values(np.eye(4))), np.eye(4))
if {finish}:
    carry_on.set()
    import torch
    assert isinstance(torch.ones(1), torch.Tensor) and torch.nn.modules.linear.Tensor is torch.Tensor
"""
NODE = {
    "start": "from camcue_ros.ros.dispatcher import Dispatcher; worker = Dispatcher(None).worker",
    "submit": "worker.submit",
    "arguments": ", 1",
    "finish": False,
}
PAGE_OR_AGENT = {
    "start": "from camcue_ros.backend.thread import BackendThread; backend = BackendThread(lambda _: None)",
    "submit": "backend.submit",
    "arguments": "",
    "finish": True,
}


@pytest.mark.slow
@pytest.mark.parametrize("edge", [NODE, PAGE_OR_AGENT], ids=["node", "page or agent"])
def test_poses_can_be_converted_while_torch_is_being_imported(edge):
    result = subprocess.run([sys.executable, "-c", PROGRAM.format(**edge)], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
