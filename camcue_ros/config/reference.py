"""Writes config/camcue.yaml: `python -m camcue_ros.config.reference > config/camcue.yaml`."""

import json
import textwrap

from camcue_ros.config import Settings
from camcue_ros.config.fields import Entry, entries

_HEADER = """\
# Every setting, at its default. Copy this file, keep the lines that you change, and pass it as
# `params_file:=FILE` to the launch file or as `--params FILE` to the command.
/**:
  ros__parameters:
"""


def parameter_file() -> str:
    return _HEADER + textwrap.indent(commented_yaml(Settings()), " " * 4)


def commented_yaml(settings: object) -> str:
    """Each setting under its meaning and its limits."""
    lines, last_section = [], ""
    for entry in entries(settings):
        section, _, name = entry.name.rpartition(".")
        if section != last_section:
            lines += ["", f"{section}:"]
        last_section, indent = section, "  " if section else ""
        lines += textwrap.wrap(
            _explain(entry), 106, initial_indent=f"{indent}# ", subsequent_indent=f"{indent}# "
        )
        # ROS cannot tell an empty list's type, and refuses it.
        lines.append(f"{indent}{'# ' if entry.value == () else ''}{name}: {json.dumps(entry.value)}")
    return "\n".join(lines) + "\n"


def _explain(entry: Entry) -> str:
    if entry.choices:
        return f"{entry.doc} One of: {', '.join(entry.choices)}."
    if entry.within:
        return f"{entry.doc} From {entry.within[0]:.10g} to {entry.within[1]:.10g}."
    return entry.doc


if __name__ == "__main__":
    print(parameter_file(), end="")
