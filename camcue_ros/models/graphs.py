"""CUDA graphs: a short pass costs the host more to launch, kernel by kernel, than the GPU to run."""

import logging
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any
from weakref import WeakValueDictionary

import torch
from torch import Tensor

_MOST_SHAPES = 16
_MOST_BYTES = 400 * 10**6  # of the inputs that the graphs hold
_log = logging.getLogger(__name__)

Function = Callable[..., tuple[Tensor, ...]]


class Graphed:
    """A function of tensors that is recorded when it meets the same shapes again, and then replayed.

    It must neither wait for the GPU nor keep state. On a CPU, or once a recording has failed, it is simply
    called. The graphs run one at a time and their outputs are copied at once, so they share their memory.
    """

    def __init__(self, function: Function) -> None:
        self._function, self._has_failed = function, False
        self._graphs: OrderedDict[Hashable, _Graph | None] = OrderedDict()
        self._buffers: WeakValueDictionary[Hashable, Tensor] = WeakValueDictionary()

    @property
    def recorded(self) -> int:
        return sum(graph is not None for graph in self._graphs.values())

    def __call__(self, *inputs: Tensor, variant: Hashable = None) -> tuple[Tensor, ...]:
        """Calls that differ in `variant` never share a graph."""
        if not inputs[0].is_cuda or self._has_failed or sum(each.nbytes for each in inputs) > _MOST_BYTES:
            return self._function(*inputs)
        key = (variant, *((each.shape, each.dtype) for each in inputs))
        graph = self._graphs.get(key)
        with torch.cuda.device(inputs[0].device):
            if graph is None and key in self._graphs:
                graph = self._record(inputs)
            self._graphs[key] = graph
            self._graphs.move_to_end(key)
            while len(self._graphs) > _MOST_SHAPES or (len(self._graphs) > 1 and self._bytes > _MOST_BYTES):
                self._graphs.popitem(last=False)
            return graph.replay(inputs) if graph else self._function(*inputs)

    @property
    def _bytes(self) -> int:
        return sum(each.nbytes for each in self._buffers.values())

    def _record(self, inputs: Sequence[Tensor]) -> "_Graph | None":
        pool = next((other.pool for other in self._graphs.values() if other), None)
        try:
            buffers = [
                self._buffers.setdefault((place, each.shape, each.dtype), each.clone())
                for place, each in enumerate(inputs)
            ]
            return _Graph(self._function, buffers, pool)
        except RuntimeError as error:
            cause = str(error).partition("\n")[0]
            _log.warning("Going on more slowly, since a CUDA graph could not be recorded: %s", cause)
        self._has_failed = True
        self._graphs.clear()
        return None


class _Graph:
    def __init__(self, function: Function, inputs: Sequence[Tensor], pool: Any) -> None:
        self._inputs, self._graph = inputs, torch.cuda.CUDAGraph()
        stream = _side_stream(inputs[0].device)
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            # The libraries allocate their workspaces on a stream's first use, which cannot be recorded.
            function(*inputs)
            # Other threads may be indexing on the same GPU meanwhile.
            with torch.cuda.graph(self._graph, pool, stream, capture_error_mode="thread_local"):
                self._outputs = function(*inputs)
        self.pool = self._graph.pool()

    def replay(self, inputs: Sequence[Tensor]) -> tuple[Tensor, ...]:
        for fixed, given in zip(self._inputs, inputs, strict=True):
            fixed.copy_(given)
        self._graph.replay()
        return tuple(each.clone() for each in self._outputs)


@cache
def _side_stream(device: torch.device) -> torch.cuda.Stream:
    """Graphs share a pool's memory only if they were recorded on the same stream."""
    return torch.cuda.Stream(device)
