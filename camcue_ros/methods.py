"""The method that the settings choose for each stage. Each is made when a query first needs it."""

from functools import cached_property

import torch

from camcue_ros.answering.geometric import GeometricAnswerer
from camcue_ros.answering.server import ServerAnswerer
from camcue_ros.answering.vlm import VlmAnswerer
from camcue_ros.config import Settings
from camcue_ros.grounding.landmarks import LandmarkGrounder
from camcue_ros.grounding.learned import LearnedGrounder
from camcue_ros.language.parsers import make_parser
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.models.vlm import Vlm
from camcue_ros.scene.depth.source import DepthSource
from camcue_ros.scene.recogniser import Recogniser
from camcue_ros.stages import Answerer, Grounder
from camcue_ros.synthesis.imaginer import Imaginer


class Methods:
    def __init__(self, settings: Settings, cache: AttachmentCache) -> None:
        self._settings = settings
        self.depth = DepthSource(settings, cache)
        self.recogniser = Recogniser(settings, cache)
        self.imaginer = Imaginer(settings)

    @cached_property
    def grounder(self) -> Grounder:
        settings = self._settings
        reads_words = self._vlm.on_gpu or settings.language.parser == "vlm"
        search = LandmarkGrounder(settings, make_parser(settings, self._vlm if reads_words else None))
        method = settings.grounding.method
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
    def _vlm(self) -> Vlm:
        return Vlm(self._settings)

    @staticmethod
    def release_gpu_memory() -> None:
        torch.cuda.empty_cache()
