"""Reprojection and the pose search on CUDA: no weights, no network and no ROS."""

import pytest
import torch
from support.devices import assert_reprojection_agrees, assert_search_agrees

from camcue_ros.geometry.torch_device import TorchDevice

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")]


def test_cuda_draws_as_numpy_does():
    assert_reprojection_agrees(TorchDevice(torch.device("cuda")))


def test_cuda_finds_the_poses_that_the_cpu_does():
    assert_search_agrees(torch.device("cuda"))
