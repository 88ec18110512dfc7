"""Reprojection and the pose search on CUDA: no weights, no network and no ROS."""

import pytest
import torch
from support.devices import assert_reprojection_agrees, assert_search_agrees

from camcue_ros.geometry.torch_device import TorchDevice

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")]


@pytest.mark.parametrize("check", [assert_reprojection_agrees, assert_search_agrees])
def test_cuda_agrees_with_numpy(check):
    check(TorchDevice(torch.device("cuda")))
