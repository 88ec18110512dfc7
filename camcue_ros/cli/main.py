"""Answer questions from a viewpoint described in words, using what a robot's camera has seen."""

import argparse
import logging
import os
import signal
import sys
from importlib import import_module

from camcue_ros import __version__
from camcue_ros.errors import CamCueError

# Each is a module here with `add_arguments(parser)` and `run(args)`, and imports little until it runs.
_COMMANDS = (
    "demo",
    "ask",
    "objects",
    "view",
    "mcp",
    "node",
    "play",
    "query",
    "curate",
    "train",
    "eval",
    "bench",
    "check",
    "download",
)


def main(argv: list[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("camcue_ros").setLevel(logging.INFO)
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")  # it remarks on the stock models' own configs
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        status = import_module(f"camcue_ros.cli.{args.command}").run(args)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
        return 128 + signal.SIGPIPE
    except Exception as error:
        if os.environ.get("CAMCUE_DEBUG"):
            raise
        expected = isinstance(error, CamCueError | OSError)
        message = str(error) if expected else f"{error!r}. Set CAMCUE_DEBUG=1 for the traceback."
        print(f"camcue {args.command}: {message}", file=sys.stderr)
        return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="camcue", description=__doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in _COMMANDS:
        module = import_module(f"camcue_ros.cli.{name}")
        text = module.__doc__ or ""
        module.add_arguments(
            commands.add_parser(name, help=text.partition("\n")[0], description=text, allow_abbrev=False)
        )
    return parser
