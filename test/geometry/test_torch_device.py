import numpy as np
import torch
from support.devices import assert_reprojection_agrees, assert_search_agrees

from camcue_ros.geometry.torch_device import TorchDevice


class AsOnAGpu(torch.overrides.TorchFunctionMode):
    """A tensor on the CPU mixes with NumPy's arrays, where one on a GPU would fail."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        parts = [part for arg in args for part in (arg if isinstance(arg, tuple | list) else [arg])]
        is_upload = function is torch.Tensor.new_tensor or "device" in (kwargs or {})
        assert function is not torch.Tensor.__array__
        assert is_upload or not any(isinstance(part, np.ndarray) for part in parts)
        return function(*args, **kwargs or {})


def test_torch_draws_as_numpy_does():
    with AsOnAGpu():
        assert_reprojection_agrees(TorchDevice(torch.device("cpu")))


def test_the_search_mixes_no_arrays_with_its_tensors():
    with AsOnAGpu():
        assert_search_agrees(torch.device("cpu"))
