"""What a curated folder is to hold. It is written first, so that a later run carries on in the same way."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path

from camcue_ros.errors import DatasetError
from camcue_ros.files import PARTIAL, write_whole
from camcue_ros.offline.curation.sources import Source
from camcue_ros.offline.datasets.curated import VERSION

_FILE = "plan.json"
_SCANNET_SCAN = re.compile(r"(scene\d{4})_\d\d")  # of one place, which ScanNet may have scanned many times


@dataclass(frozen=True)
class Options:
    """Named as the command's flags are."""

    writer: str
    per_group: int
    held_out: float
    frames: int
    seed: int
    dense: bool = False


@dataclass(frozen=True)
class PlannedScene:
    name: str
    is_test: bool


def plan_scenes(
    folder: Path, sources: Sequence[Source], options: Options, test_share: float
) -> dict[str, PlannedScene]:
    """Every scene of the folder by its source's identity: those of earlier runs unchanged, then the new.

    The last of the new are for testing, until `test_share` of all places are.
    """
    scenes = _read(folder, options)
    names = {identity: scene.name for identity, scene in scenes.items()}
    for source in sources:
        if source.identity not in scenes:
            source.check()  # or a mistaken one would keep its place in the split
        base = re.sub(r"[^\w-]", "_", source.name)
        spellings = (base if number == 1 else f"{base}-{number}" for number in count(1))
        names.setdefault(source.identity, next(name for name in spellings if name not in names.values()))

    is_test = {_place(scene.name): scene.is_test for scene in scenes.values()}
    new = [place for place in dict.fromkeys(map(_place, names.values())) if place not in is_test]
    wanted = round(test_share * (len(is_test) + len(new))) - sum(is_test.values())
    is_test |= {place: rank < wanted for rank, place in enumerate(reversed(new))}
    scenes = {identity: PlannedScene(name, is_test[_place(name)]) for identity, name in names.items()}

    content = {
        "version": VERSION,
        "options": asdict(options),
        "scenes": {k: asdict(v) for k, v in scenes.items()},
    }
    folder.mkdir(parents=True, exist_ok=True)
    write_whole(folder / _FILE, [json.dumps(content, indent=2), "\n"])
    return scenes


def _read(folder: Path, options: Options) -> dict[str, PlannedScene]:
    path = folder / _FILE
    if not path.exists():
        if folder.is_file() or any(entry.suffix != PARTIAL for entry in folder.glob("*")):
            raise DatasetError(f"{folder} holds something else. Give --out a new or empty folder.")
        return {}
    try:
        content = json.loads(path.read_text("utf-8-sig"))
        if content["version"] != VERSION:
            raise DatasetError(f"{path} has format version {content['version']!r}. Upgrade camcue_ros.")
        for name, value in asdict(options).items():
            if (earlier := content["options"][name]) != value:
                raise DatasetError(
                    f"{folder} was begun with --{name.replace('_', '-')} {earlier}, not {value}. "
                    "Give the same to carry on, or another --out."
                )
        return {identity: PlannedScene(**scene) for identity, scene in content["scenes"].items()}
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise DatasetError(f"{path} is damaged ({error!r}). Restore it, or give another --out.") from None


def _place(name: str) -> str:
    scan = _SCANNET_SCAN.match(name)
    return scan.group(1) if scan else name
