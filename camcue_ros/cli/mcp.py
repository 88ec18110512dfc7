"""Serve a recording, a map or the running node to an LLM agent, as MCP tools over stdio."""

import argparse

from camcue_ros.cli.options import add_setting_arguments, add_source_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser, or_node=True)
    add_setting_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from camcue_ros.cli.session import in_background, opener, require_extra

    require_extra("mcp", "mcp>=2.3,<3", "mcp")
    from camcue_ros.agents import make_server

    with in_background(opener(args)) as backend:
        make_server(backend).run("stdio")
    return 0
