"""Choosing the parser."""

from camcue_ros.config import Settings
from camcue_ros.language.rules import RuleParser
from camcue_ros.language.schema import ViewpointParser
from camcue_ros.models.chat import ChatModel


def make_parser(settings: Settings, gpu_vlm: ChatModel | None) -> ViewpointParser:
    return RuleParser()
