import numpy as np
import pytest
import torch
from support.devices import assert_reprojection_agrees, assert_search_agrees

from camcue_ros.geometry.torch_device import TorchDevice


class AsOnAGpu(torch.overrides.TorchFunctionMode):
    """A tensor on the CPU mixes with NumPy's arrays, where one on a GPU would fail."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        parts = [part for arg in args for part in (arg if isinstance(arg, tuple | list) else [arg])]
        assert function is not torch.Tensor.__array__ and not any(isinstance(p, np.ndarray) for p in parts)
        return function(*args, **kwargs or {})


@pytest.mark.parametrize("check", [assert_reprojection_agrees, assert_search_agrees])
def test_torch_agrees_with_numpy(check):
    with AsOnAGpu():
        check(TorchDevice(torch.device("cpu")))
