"""Warm-up on a stand-in for a GPU, against a stand-in for the hub."""

import contextvars
import io
import subprocess
import sys
import time
from types import SimpleNamespace
from unittest.mock import Mock

import huggingface_hub
import pytest
import torch
from huggingface_hub import constants
from support.hub_server import hub_server
from support.lvsm import RESOLUTION, random_weights
from support.panels import CAMERA, FLOOR, WALL, at, view_of

from camcue_ros import methods as methods_module
from camcue_ros.config import Settings, override
from camcue_ros.errors import ErrorCode, ModelError, StillDownloadingError
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.memory.memory import Memory
from camcue_ros.methods import Methods
from camcue_ros.models import downloads
from camcue_ros.models.hub import fetch_model, require_model
from camcue_ros.models.lvsm import checkpoint
from camcue_ros.models.vlm import Vlm
from camcue_ros.serving import start_serving
from camcue_ros.synthesis import imaginer

NAME, WEIGHTS = "some/model", bytes(1000)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Only the download's own process can reach it. This one finds what is in the cache, or fails."""
    lvsm = io.BytesIO()
    torch.save({"model": random_weights()}, lvsm)
    files = {"config.json": b"{}", "model.safetensors": WEIGHTS, checkpoint.RELEASED[0]: lvsm.getvalue()}
    for module, name in ((huggingface_hub, "snapshot_download"), (checkpoint, "hf_hub_download")):
        monkeypatch.setattr(module, name, from_cache(getattr(huggingface_hub, name)))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(downloads, "_started", {})
    with hub_server(files) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield hub


def from_cache(download):
    return lambda *args, **kwargs: download(*args, **{**kwargs, "local_files_only": True})


@pytest.fixture
def served():
    """Calls a function as the worker of a node would."""
    context = contextvars.copy_context()
    context.run(start_serving)
    return context.run


@pytest.fixture
def on_gpu(monkeypatch):
    """The methods for a memory, and a list that gains the folder of each VLM that is loaded."""
    loaded = []
    monkeypatch.setattr(Vlm, "on_gpu", True)
    monkeypatch.setattr(Vlm, "warm_up", Vlm.load)
    monkeypatch.setattr(
        "camcue_ros.models.vlm.load_backbone", lambda name, *_: loaded.append(fetch_model(name, "")) or Mock()
    )
    monkeypatch.setattr(imaginer, "_runs_on_cuda", lambda _: True)
    monkeypatch.setattr(methods_module, "_DOWNLOAD_POLL_SECONDS", 0)

    def make(synthesis):
        values = {"device": "cpu", "language.parser": "rules", "vlm.model": NAME}
        values |= {"synthesis.method": synthesis, "synthesis.lvsm_resolution": RESOLUTION}
        settings = override(Settings(), values)
        methods = Methods(settings, Memory(settings.memory), AttachmentCache(None))
        methods.reader = methods.indexer = SimpleNamespace(warm_up=lambda: None)
        return methods, loaded

    return make


def warm_up(methods):
    while methods.warm_up_one():
        pass


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_single_command_does_not_load_the_vlm_ahead(hub, on_gpu, caplog):
    methods, loaded = on_gpu("reprojection")
    warm_up(methods)
    assert not (loaded or downloads._started or caplog.text)


@pytest.mark.slow
def test_a_serving_thread_goes_on_during_the_downloads_and_then_loads_the_models(hub, on_gpu, served):
    methods, loaded = on_gpu("auto")
    views = tuple(view_of([WALL, FLOOR], at(y=y)) for y in (-0.3, 0.0, 0.3))
    scene = SimpleNamespace(views=views, camera=CAMERA)
    served(warm_up, methods)
    assert hub.sending.wait(120) and not loaded
    meanwhile = served(methods.imaginer.imagine, scene, at(), views)
    assert meanwhile.method == "reprojection" and "being downloaded" in meanwhile.details["lvsm_skipped"]
    with pytest.raises(StillDownloadingError, match=r"some/model is being downloaded .* GB so far") as raised:
        served(methods._vlm.load)
    assert raised.value.code == ErrorCode.BUSY

    def details():
        served(warm_up, methods)
        return served(methods.imaginer.imagine, scene, at(), views).details

    hub.gate.set()
    until(lambda: "lvsm_skipped" not in details() and loaded)
    assert "withheld_psnr_lvsm" in details()
    assert [(folder / "model.safetensors").read_bytes() for folder in loaded] == [WEIGHTS]
    downloads._started.clear()
    served(require_model, NAME)  # at the next start, it is there at once
    assert not downloads._started


@pytest.mark.slow
def test_a_failed_download_is_an_error_with_its_remedy(hub, served, monkeypatch):
    def has_failed():
        with pytest.raises((StillDownloadingError, ModelError)) as raised:
            served(require_model, "some/absent")
        return "camcue download" in str(raised.value)

    served(require_model, "/a/mistyped/folder")
    assert not downloads._started
    until(has_failed)
    monkeypatch.setattr(downloads, "_RETRY_SECONDS", 0)
    assert not has_failed()  # it is being tried again


@pytest.mark.slow
def test_a_download_ends_with_the_program_and_leaves_no_partial_file(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    program = (
        "from camcue_ros.models.downloads import HubFiles, _Download\n"
        f"download = _Download(HubFiles({NAME!r}, None, ('*.safetensors',)))\n"
        "input()"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE) as process:
        until(lambda: hub.sending.is_set() and list(tmp_path.rglob("*.incomplete")))
        process.communicate(b"\n", timeout=60)
    until(lambda: not list(tmp_path.rglob("*.incomplete")))
    assert not list(tmp_path.rglob("*.safetensors"))
