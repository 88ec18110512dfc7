"""CUDA graphs: a short pass costs the host more to launch, kernel by kernel, than the GPU to run."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import torch
from torch import Tensor

_MOST_SHAPES = 16  # each holds a copy of its inputs

Function = Callable[..., tuple[Tensor, ...]]


class Graphed:
    """A function of tensors that is recorded when it meets the same shapes again, and then replayed.

    It must neither wait for the GPU nor keep state. On a CPU it is simply called.
    """

    def __init__(self, function: Function) -> None:
        self._function = function
        self._graphs: OrderedDict[Hashable, _Graph | None] = OrderedDict()

    @property
    def recorded(self) -> int:
        return sum(graph is not None for graph in self._graphs.values())

    def __call__(self, *inputs: Tensor, variant: Hashable = None) -> tuple[Tensor, ...]:
        """Calls that differ in `variant` never share a graph."""
        if not inputs[0].is_cuda:
            return self._function(*inputs)
        key = (variant, *((each.shape, each.dtype) for each in inputs))
        graph = self._graphs.get(key)
        with torch.cuda.device(inputs[0].device):
            if graph is None and key in self._graphs:
                # They run one at a time and their outputs are copied at once, so they can share memory.
                pool = next((other.pool for other in self._graphs.values() if other), None)
                graph = _Graph(self._function, inputs, pool)
            self._graphs[key] = graph
            self._graphs.move_to_end(key)
            if len(self._graphs) > _MOST_SHAPES:
                self._graphs.popitem(last=False)
            return graph.replay(inputs) if graph else self._function(*inputs)


class _Graph:
    def __init__(self, function: Function, inputs: Sequence[Tensor], pool: Any) -> None:
        self._inputs = [each.clone() for each in inputs]
        # The libraries allocate their workspaces on a stream's first use, which cannot be recorded.
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            function(*self._inputs)
        torch.cuda.current_stream().wait_stream(stream)
        self._graph = torch.cuda.CUDAGraph()
        # Other threads may be indexing on the same GPU meanwhile.
        with torch.cuda.graph(self._graph, pool, stream, capture_error_mode="thread_local"):
            self._outputs = function(*self._inputs)
        self.pool = self._graph.pool()

    def replay(self, inputs: Sequence[Tensor]) -> tuple[Tensor, ...]:
        for fixed, given in zip(self._inputs, inputs, strict=True):
            fixed.copy_(given)
        self._graph.replay()
        return tuple(each.clone() for each in self._outputs)
