"""Choosing the parser."""

import math
import time
from pathlib import Path

from camcue_ros.config import Settings
from camcue_ros.errors import ModelError, SettingError
from camcue_ros.language.schema import Description, ViewpointParser
from camcue_ros.language.viewpoint.llm import LlmParser
from camcue_ros.language.viewpoint.rules import RuleParser
from camcue_ros.language.viewpoint.tagged import SHIPPED, TaggerParser
from camcue_ros.models.chat import ChatModel
from camcue_ros.models.server import ServerModel

_REST_SECONDS = 60.0


def make_parser(settings: Settings, vlm: ChatModel | None = None) -> ViewpointParser:
    """Nothing is loaded before the first parse. Only `auto` falls back, and it is the same on any device."""
    choice, folder = settings.language.parser, settings.language.tagger
    tagger = TaggerParser(Path(folder).expanduser() if folder else SHIPPED)
    if choice == "rules":
        return RuleParser()
    if choice == "tagger":
        return tagger
    if choice == "server":
        return LlmParser(ServerModel(settings.server), "server")
    if choice == "vlm":
        if vlm is None:
            raise SettingError("language.parser is vlm, but there is no VLM here. Set it to auto.")
        return LlmParser(vlm, "vlm")
    local = _Fallback(tagger, RuleParser(), rest=_REST_SECONDS)
    if settings.server.url:
        return _Fallback(LlmParser(ServerModel(settings.server), "server"), local)
    return local


class _Fallback:
    """After each parse, `name` says which parser served, and why if it was the second."""

    def __init__(self, first: ViewpointParser, second: ViewpointParser, rest: float = 0.0) -> None:
        """`rest`: seconds for which a failed `first` is left alone, since a download is slow to fail."""
        self._first, self._second, self._rest = first, second, rest
        self._failed_at, self._failure = -math.inf, ""
        self.name = first.name

    def parse(self, text: str) -> Description:
        if time.monotonic() >= self._failed_at + self._rest:
            try:
                description = self._first.parse(text)
            except ModelError as error:
                self._failed_at, self._failure = time.monotonic(), str(error)
            else:
                self.name = self._first.name
                return description
        description = self._second.parse(text)
        self.name = f"{self._second.name} ({self._first.name} failed: {self._failure})"
        return description
