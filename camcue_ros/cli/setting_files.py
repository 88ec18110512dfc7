"""Settings from YAML: a ROS 2 parameter file, or plain nested values."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from camcue_ros.config import Settings, entries
from camcue_ros.errors import SettingError

_NODE_NAME = "camcue"
_SECTION = "ros__parameters"
_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides")
_log = logging.getLogger(__name__)


def read_nested(path: Path) -> dict[str, object]:
    """A YAML file's values by dotted name."""
    tree = _load(path)
    if not isinstance(tree, dict):
        raise SettingError("It holds no settings. Write each as `name: value`.")
    return dict(_flatten(tree))


def read_parameters(path: Path) -> dict[str, object]:
    """What the file gives a node called camcue in any namespace, or else its only node."""
    nodes = list(_nodes(_load(path)))
    named = {name for name, _ in nodes if not name.endswith("*")}
    ours = {name for name in named if name.rpartition("/")[2] == _NODE_NAME}
    if not ours and len(named) == len(nodes):
        ours = named
    if not nodes:
        raise SettingError(
            f"There is no {_SECTION} section. Put the settings under `/**:` and `{_SECTION}:`."
        )
    if len(ours) > 1:
        raise SettingError(f"It has settings for {', '.join(sorted(ours))}. Keep one, named {_NODE_NAME}.")

    known = {entry.name for entry in entries(Settings())}
    values = {}
    for node, section in nodes:
        if node in named - ours:
            continue
        for name, value in _flatten(section):
            if name.partition(".")[0] in _ROS_OWN:
                continue
            if name in known or node in ours or len(nodes) == 1:
                values[name] = value
            else:
                _log.warning(
                    "%s: %s is not a camcue setting, so it is taken to be another node's.", path, name
                )
    return values


def _load(path: Path) -> object:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return yaml.safe_load(file)
    except OSError as error:
        raise SettingError(f"{error.strerror}. Give a readable file.") from None
    except UnicodeError:
        raise SettingError("It is not UTF-8 text. Save it as UTF-8.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise SettingError(f"It is not valid YAML: {' '.join(str(error).split())}") from None


def _nodes(tree: object, name: str = "") -> Iterator[tuple[str, Any]]:
    """Each node's full name and its parameters. Namespaces may be nested keys."""
    for key, value in tree.items() if isinstance(tree, dict) else ():
        if key == _SECTION:
            if not isinstance(value, dict):
                raise SettingError(f"{name} has no settings under {_SECTION}. Indent them below it.")
            yield name, value
        elif isinstance(value, dict):
            yield from _nodes(value, f"{name}/{str(key).strip('/')}")
        else:
            raise SettingError(f"{key} is not under `NODE:` and `{_SECTION}:`. Indent it below them.")


def _flatten(section: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in section.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
