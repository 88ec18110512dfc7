"""The method that the settings choose for each stage. Each is made when a query first needs it."""

from contextlib import suppress
from functools import cached_property

import torch

from camcue_ros.answering.geometric import GeometricAnswerer
from camcue_ros.answering.server import ServerAnswerer
from camcue_ros.answering.vlm import VlmAnswerer
from camcue_ros.config import Settings
from camcue_ros.errors import CamCueError
from camcue_ros.geometry.device import HOST
from camcue_ros.geometry.torch_device import TorchDevice
from camcue_ros.grounding.landmarks import LandmarkGrounder
from camcue_ros.grounding.learned import LearnedGrounder
from camcue_ros.language.schema import ViewpointParser
from camcue_ros.language.viewpoint.parsers import make_parser
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.models.runtime import choose_device
from camcue_ros.models.vlm import Vlm
from camcue_ros.perception.depth.source import DepthSource
from camcue_ros.perception.objects.recogniser import Recogniser
from camcue_ros.stages import Answerer, Grounder
from camcue_ros.synthesis.imaginer import Imaginer


class Methods:
    def __init__(self, settings: Settings, cache: AttachmentCache) -> None:
        self._settings = settings
        device = choose_device(settings.device)
        self._geometry = TorchDevice(device) if device.type == "cuda" else HOST
        self.depth = DepthSource(settings, cache)
        self.recogniser = Recogniser(settings, cache)
        self.imaginer = Imaginer(settings, self._geometry)
        self._warmed = 0

    def warm_up_one(self) -> bool:
        """Load one more model. False when none was left. One that fails is left for a query to report."""
        steps = self.recogniser.warm_up, self._warm_up_parser, self.imaginer.warm_up, self._warm_up_vlm
        if self._warmed == len(steps):
            return False
        self._warmed += 1
        with suppress(CamCueError):
            steps[self._warmed - 1]()
        return True

    @cached_property
    def grounder(self) -> Grounder:
        settings, method = self._settings, self._settings.grounding.method
        search = LandmarkGrounder(settings, self._parser, self._geometry)
        if method == "learned" or (method == "auto" and settings.grounding.checkpoint):
            return LearnedGrounder(settings, self._vlm, search)
        return search

    @cached_property
    def answerers(self) -> list[Answerer]:
        """In the order that they are tried."""
        settings, method = self._settings, self._settings.answering.method
        chain: list[Answerer] = [GeometricAnswerer(settings)] if method in ("auto", "geometry") else []
        if method == "server" or (method == "auto" and settings.server.url):
            chain.append(ServerAnswerer(settings))
        elif method != "geometry":
            chain.append(VlmAnswerer(settings, self._vlm))
        return chain

    @cached_property
    def _parser(self) -> ViewpointParser:
        return make_parser(self._settings, self._vlm)

    def _warm_up_parser(self) -> None:
        if not self._settings.server.url:  # a server may charge for it
            self._parser.parse("at the desk, facing the window")

    def _warm_up_vlm(self) -> None:
        """On a CPU it waits for a question that needs it, since it would double the node's memory."""
        answers = any(isinstance(answerer, VlmAnswerer) for answerer in self.answerers)
        if isinstance(self.grounder, LearnedGrounder) or (answers and self._vlm.on_gpu):
            self._vlm.warm_up()

    @cached_property
    def _vlm(self) -> Vlm:
        return Vlm(self._settings)

    @staticmethod
    def release_gpu_memory() -> None:
        torch.cuda.empty_cache()
