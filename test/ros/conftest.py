import threading
from contextlib import closing

import pytest


class Script:
    """How the pipeline behaves. It can hold a query at a gate, or fail."""

    def __init__(self):
        self.gate, self.entered, self.closed = threading.Event(), threading.Event(), threading.Event()
        self.gate.set()
        self.error = self.index_error = None


@pytest.fixture
def script(monkeypatch):
    """The real pipeline, but that it runs no detector in the background."""
    from camcue_ros import pipeline

    script = Script()

    class Scripted(pipeline.Pipeline):
        def index_one(self):
            if script.index_error:
                raise script.index_error
            return False

        def ask(self, *arguments):
            script.entered.set()
            script.gate.wait()
            if script.error:
                raise script.error
            return super().ask(*arguments)

        def close(self):
            super().close()
            script.closed.set()

    monkeypatch.setattr(pipeline, "Pipeline", Scripted)
    return script


@pytest.fixture
def peer():
    from support.ros import Peer

    with closing(Peer()) as peer:
        yield peer


@pytest.fixture
def node(script, tmp_path):
    """An active node that remembers a simulated room."""
    from support.ros import frames, running_node

    with running_node({"node.queue_size": 1, "node.memory_folder": str(tmp_path)}) as node:
        node.session().memory.restore(frames())
        yield node
        script.gate.set()
