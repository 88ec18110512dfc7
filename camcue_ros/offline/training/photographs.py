"""Model-written descriptions of real frames, as cases on the maps that perception makes of their rooms."""

import json
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from camcue_ros.config import Settings, override
from camcue_ros.grounding.reference import wanted_for
from camcue_ros.language.request import Request
from camcue_ros.language.schema import Style
from camcue_ros.language.viewpoint.tagged import TaggerParser
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.offline.training.usage import Case
from camcue_ros.perception.indexer import Indexer
from camcue_ros.query import Query
from camcue_ros.recordings.sources import remember

DESCRIPTIONS = Path(__file__).with_suffix(".jsonl")
_SETTINGS = override(Settings(), {"device": "cpu", "detector.precision": "float32"})


def described_frames(folder: Path) -> Iterator[Case]:
    """`folder` holds the recordings. Each is mapped with its depth and without."""
    rows, parser = map(json.loads, DESCRIPTIONS.read_text(encoding="utf-8").splitlines()), TaggerParser()
    for room, group in groupby(rows, lambda row: row["scene"]):
        told = [(row, parser.parse(row["viewpoint"])) for row in group]
        for use_depth in (True, False):
            settings = override(_SETTINGS, {"input.use_depth": use_depth})
            memory = remember(folder / room, settings)
            indexer = Indexer(settings, memory, AttachmentCache(settings.cache_path))
            indexer.finish()
            for row, description in told:
                if description.style is Style.PHOTO:
                    scene = indexer.scene(wanted_for(Request(Query(row["viewpoint"]), description).things))
                    place, yaw = np.array(row["position"]), np.radians(row["heading_deg"])
                    yield Case(description, scene.object_map, place, yaw, scene.camera.horizontal_fov / 2)
