"""Labelled proposals from whole rooms, found as the indexer finds them."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from camcue_ros.config import Settings, override
from camcue_ros.memory.cache import AttachmentCache
from camcue_ros.memory.memory import Memory
from camcue_ros.offline.benchmark.system_rooms import noisy_tour
from camcue_ros.offline.naming.fit import Examples
from camcue_ros.offline.naming.labels import Label, from_boxes, from_room, labelled_rooms
from camcue_ros.perception.depth.source import DepthSource
from camcue_ros.perception.mapper import Mapper
from camcue_ros.perception.objects.evidence import evidence_of
from camcue_ros.perception.objects.level_objects import VERIFYING
from camcue_ros.perception.objects.proposals import Proposal
from camcue_ros.perception.objects.recogniser import Recogniser
from camcue_ros.perception.scheduler import run
from camcue_ros.recordings.sources import remember
from camcue_ros.sim.room import KINDS, furnish
from camcue_ros.views.view import View

_SETTINGS = override(Settings(), {"device": "cpu", "detector.precision": "float32"})
_SEEDS = range(1, 7)  # none of which `make score` uses
_FRAMES = 32
_FAINTEST = 0.1  # the weight of a proposal

Labeller = Callable[[Sequence[Proposal]], list[Label]]


def examples_by_room(folder: Path) -> dict[str, dict[str, Examples]]:
    """Return the "unverified" and the "verified" examples of each room. The simulated ones count as one."""
    cache = AttachmentCache(_SETTINGS.cache_path)
    recogniser = Recogniser(_SETTINGS, cache)

    def examples_in(memory: Memory, label: Labeller) -> dict[str, Examples]:
        return _examples(recogniser, DepthSource(_SETTINGS, cache).views(memory.snapshot().keyframes), label)

    parts: dict[str, list[dict[str, Examples]]] = {"simulated": []}
    for name in labelled_rooms():
        memories = (
            remember(folder / name, override(_SETTINGS, {"input.use_depth": on})) for on in (True, False)
        )
        parts[name] = [examples_in(memory, partial(from_boxes, name)) for memory in memories]
    for seed in _SEEDS:
        room, memory = furnish(seed, first=KINDS[(seed - 1) % len(KINDS)]), Memory(_SETTINGS.memory)
        for frame in noisy_tour(room, _FRAMES):
            memory.judge(frame)
        parts["simulated"].append(examples_in(memory, partial(from_room, room)))
    return {
        name: {model: Examples.joined([part[model] for part in its]) for model in its[0]}
        for name, its in parts.items()
    }


def _examples(
    recogniser: Recogniser,
    views: Sequence[View],
    label: Labeller,
) -> dict[str, Examples]:
    mapper = Mapper(recogniser)
    mapper.follow(views)
    deque(run(mapper.stages(with_objects=True)), maxlen=0)
    (level,), vocabulary = mapper.catalogue.levels, mapper.catalogue.vocabulary
    labels, evidence = label(level.proposals), evidence_of(level.proposals, vocabulary)
    is_true = np.array([np.isin(vocabulary.names, list(names or ())) for names in labels])
    known = [row for row, names in enumerate(labels) if names is not None]
    # The weights decide what the indexer verifies, so they must not decide what they are fitted on.
    embeddings = {}
    for row in (row for row in known if level.proposals[row].instance.weight > _FAINTEST):
        proposal = level.proposals[row]
        crops = proposal.crops[: 2 if proposal.instance.weight > VERIFYING.well_seen else 1]
        for seen in crops:
            recogniser.verify(seen)
        embeddings[row] = recogniser.mean_appearance(crops)
    logits = recogniser.verifier_logits(np.array(list(embeddings.values())), vocabulary)
    return {
        "unverified": Examples(evidence.of(known), is_true[known]),
        "verified": Examples(evidence.of(list(embeddings)).with_verifier(logits), is_true[list(embeddings)]),
    }
