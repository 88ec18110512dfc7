"""The method that the settings choose for each stage. Each is made when a query first needs it."""

import logging
import time
from functools import cached_property
from pathlib import Path

import torch

from camcue_ros.answering.geometric import GeometricAnswerer
from camcue_ros.answering.server import ServerAnswerer
from camcue_ros.answering.vlm import VlmAnswerer
from camcue_ros.config import Settings
from camcue_ros.errors import CamCueError, SettingError, StillDownloadingError
from camcue_ros.geometry.device import HOST, Device
from camcue_ros.geometry.torch_device import TorchDevice
from camcue_ros.grounding.landmarks import LandmarkGrounder
from camcue_ros.grounding.learned import LearnedGrounder
from camcue_ros.language.question.reader import SHIPPED, QuestionReader
from camcue_ros.language.schema import ViewpointParser
from camcue_ros.language.viewpoint.parsers import make_parser
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.memory.memory import Memory
from camcue_ros.models.runtime import choose_device
from camcue_ros.models.vlm import Vlm
from camcue_ros.perception.indexer import Indexer
from camcue_ros.perception.supplied import SuppliedMap
from camcue_ros.serving import is_serving
from camcue_ros.stages import Answerer, Grounder
from camcue_ros.synthesis.imaginer import Imaginer

_DOWNLOAD_POLL_SECONDS = 2.0
_log = logging.getLogger(__name__)


class Methods:
    def __init__(self, settings: Settings, source: Memory | SuppliedMap, cache: AttachmentCache) -> None:
        self._settings, self._source, self._cache = settings, source, cache
        self._has_frames = isinstance(source, Memory)
        self._warmed: set[int] = set()
        self._warm_up_at = 0.0

    def warm_up_one(self) -> bool:
        """Load one more model. False when none is left, or only those that are still being downloaded.

        A failure is logged, and a query tries again.
        """
        if time.monotonic() < self._warm_up_at:
            return False
        steps = [self._warm_up_parser, self.reader.warm_up]
        if self._has_frames:
            steps += [self.indexer.warm_up, self.imaginer.warm_up, self._warm_up_vlm]
        for number, step in enumerate(steps):
            if number in self._warmed:
                continue
            self._warmed.add(number)
            try:
                step()
            except StillDownloadingError:
                self._warmed.remove(number)
                continue
            except CamCueError as error:
                _log.warning("%s", error)
            return True
        self._warm_up_at = time.monotonic() + _DOWNLOAD_POLL_SECONDS
        return False

    @cached_property
    def indexer(self) -> Indexer | SuppliedMap:
        source = self._source
        return Indexer(self._settings, source, self._cache) if isinstance(source, Memory) else source

    @cached_property
    def parser(self) -> ViewpointParser:
        return make_parser(self._settings, self._vlm)

    @cached_property
    def reader(self) -> QuestionReader:
        folder = self._settings.language.reader
        return QuestionReader(Path(folder).expanduser() if folder else SHIPPED)

    @cached_property
    def grounder(self) -> Grounder:
        settings, method = self._settings, self._settings.grounding.method
        search = LandmarkGrounder(settings, choose_device(settings.device))
        if method == "learned" and not self._has_frames:
            raise SettingError(
                "grounding.method is learned, which needs frames, and a map has none. Use auto."
            )
        if method == "learned" or (method == "auto" and settings.grounding.checkpoint and self._has_frames):
            return LearnedGrounder(settings, self._vlm, search)
        return search

    @cached_property
    def imaginer(self) -> Imaginer:
        return Imaginer(self._settings, self._geometry)

    @cached_property
    def answerers(self) -> list[Answerer]:
        """In the order that they are tried."""
        settings, method = self._settings, self._settings.answering.method
        chain: list[Answerer] = [GeometricAnswerer(settings)] if method in ("auto", "geometry") else []
        if not self._has_frames:
            return chain
        if self.asks_server:
            chain.append(ServerAnswerer(settings))
        elif method != "geometry":
            chain.append(VlmAnswerer(settings, self._vlm))
        return chain

    @property
    def asks_server(self) -> bool:
        method = self._settings.answering.method
        return self._has_frames and (
            method == "server" or (method == "auto" and bool(self._settings.server.url))
        )

    def _warm_up_parser(self) -> None:
        if not self._settings.server.url:  # a server may charge for it
            self.parser.parse("at the desk, facing the window")

    def _warm_up_vlm(self) -> None:
        """The answering VLM is loaded ahead only by a program that keeps serving, and only on a GPU.

        A single command may never need it, and on a CPU it would double the node's memory.
        """
        answers = any(isinstance(answerer, VlmAnswerer) for answerer in self.answerers)
        if isinstance(self.grounder, LearnedGrounder) or (answers and is_serving() and self._vlm.on_gpu):
            self._vlm.warm_up()

    @cached_property
    def _vlm(self) -> Vlm:
        return Vlm(self._settings)

    @cached_property
    def _geometry(self) -> Device:
        device = choose_device(self._settings.device)
        return TorchDevice(device) if device.type == "cuda" else HOST

    @staticmethod
    def release_gpu_memory() -> None:
        torch.cuda.empty_cache()
