"""The thread that works for the node, the page or an agent, while another thread takes their requests."""

import sys
from collections.abc import Sequence
from contextvars import ContextVar
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

_is_serving = ContextVar("is_serving", default=False)


def start_serving() -> None:
    """Declare that this thread serves callers for as long as the program runs.

    It then loads the GPU's models ahead of need, never waits for their download, and may import torch while
    other threads use SciPy.
    """
    _is_serving.set(True)
    if _TorchFinder not in sys.meta_path:
        sys.meta_path.insert(0, _TorchFinder)


def is_serving() -> bool:
    return _is_serving.get()


class _TorchLoader(SourceFileLoader):
    """Gives torch a `Tensor` from the moment that it appears in `sys.modules`.

    SciPy tests its arguments against `sys.modules["torch"].Tensor`, and fails on any thread while another is
    still importing torch. Nothing is an instance of the placeholder, and torch replaces it with its own.
    """

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module = ModuleType(spec.name)
        vars(module)["Tensor"] = type("Tensor", (), {})
        return module


class _TorchFinder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name == "torch" else None
        if spec is None or not isinstance(spec.loader, SourceFileLoader):
            return None
        spec.loader = _TorchLoader(name, spec.loader.path)
        return spec
