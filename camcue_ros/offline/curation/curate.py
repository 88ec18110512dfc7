"""One scene after another: frames, groups, words. Whatever is on disk already is not made again."""

import logging
import zlib
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from pathlib import Path

import numpy as np
import PIL.Image

from camcue_ros.errors import DatasetError
from camcue_ros.memory.keyframe import PosedFrame
from camcue_ros.models.camcue.sample import Camera
from camcue_ros.offline.curation.balance import Balance
from camcue_ros.offline.curation.groups import DepthView, Group, select_groups
from camcue_ros.offline.curation.plan import Options, PlannedScene, plan_scenes
from camcue_ros.offline.curation.sources import Source
from camcue_ros.offline.curation.writers import Writer
from camcue_ros.offline.datasets import curated
from camcue_ros.offline.datasets.curated import FRAMES, SAMPLES, SCENES, Record, read_records, write_records
from camcue_ros.offline.datasets.examples import DEPTH_UNIT, Example, Shot
from camcue_ros.progress import Progress, silent

_HELD_OUT_IN_TEST_SCENES = 1 / 3
_PATIENCE = 10  # views in a row for which a model writes nothing, before it is given up on
_log = logging.getLogger(__name__)


def curate(
    sources: Sequence[Source],
    folder: Path,
    options: Options,
    test_share: float,
    model_writer: Writer | None = None,
    progress: Progress = silent,
) -> None:
    """Adds the sources to `folder`. Without `model_writer`, the words are written from geometry."""
    scenes = plan_scenes(folder, sources, options, test_share)
    for source in sources:
        scene = _SceneFolder(folder, scenes[source.identity], options, progress)
        if not (scene.path / SAMPLES).exists():
            scene.fill(copy(source), model_writer)  # a copy, so that the frames and models it loads are freed
    parts = [folder / SCENES / scene.name / SAMPLES for scene in scenes.values()]
    write_records(folder / SAMPLES, (r for part in parts if part.exists() for r in read_records(part, dict)))


class _SceneFolder:
    def __init__(self, root: Path, scene: PlannedScene, options: Options, progress: Progress) -> None:
        self._root, self._scene, self._options, self._progress = root, scene, options, progress
        self._seed = [options.seed, zlib.crc32(scene.name.encode())]
        self.path = root / SCENES / scene.name

    def fill(self, source: Source, model_writer: Writer | None) -> None:
        _log.info("%s", self._scene.name)
        if not (self.path / FRAMES).exists():
            self.path.mkdir(parents=True, exist_ok=True)
            write_records(self.path / FRAMES, self._save(source.frames(self._progress)))
        frames = list(read_records(self.path / FRAMES, dict))
        shots = [curated.shot_from(frame, self._root) for frame in frames]
        held_out = [frame["held_out"] for frame in frames]
        groups = list(self._groups(shots, held_out))
        if groups:
            writer = model_writer or source.writer(self._progress)
            records = list(self._write(groups, shots, held_out, writer, patient=model_writer is None))
        else:
            records = []
            _log.warning(
                "%s has no view that four others, 0.4 to 2.5 m away, cover. Record it from more places.",
                self._scene.name,
            )
        write_records(self.path / SAMPLES, records)
        for part in self.path.glob("*.group"):
            part.unlink()

    def _save(self, frames: Iterable[PosedFrame]) -> Iterator[Record]:
        rng = np.random.default_rng(self._seed)
        share = _HELD_OUT_IN_TEST_SCENES if self._scene.is_test else self._options.held_out
        for number, frame in enumerate(frames):
            assert frame.depth is not None
            image, depth = self.path / f"{number:05}.jpg", self.path / f"{number:05}.depth.png"
            PIL.Image.fromarray(frame.image).save(image, quality=95)
            units = np.round(frame.depth / DEPTH_UNIT)
            units = np.where(units < 2**16, units, 0)
            PIL.Image.fromarray(units.astype(np.uint16)).save(depth, compress_level=1)
            shot = Shot(image, Camera(frame.intrinsics, frame.camera_pose), depth)
            yield curated.shot_record(shot, self._root) | {"held_out": bool(rng.random() < share)}

    def _groups(self, shots: list[Shot], held_out: list[bool]) -> Iterator[Group]:
        """A frame that is held out is never a context view, so no training has seen it."""
        views = list(map(_depth_view, shots))
        targets = [index for index, held in enumerate(held_out) if held or not self._scene.is_test]
        others = [index for index, held in enumerate(held_out) if not held]
        return select_groups(views, targets, others, self._options.dense)

    def _write(
        self, groups: list[Group], shots: list[Shot], held_out: list[bool], writer: Writer, patient: bool
    ) -> Iterator[Record]:
        balance, failures, written = Balance(), 0, 0
        for group in self._progress(groups, "Writing"):
            part = self.path / f"{group.target:05}.group"
            if part.exists():
                records = list(read_records(part, dict))
                for record in records:
                    balance.count(record["type"], record["answer"])
            else:
                split = "test" if self._scene.is_test else "val" if held_out[group.target] else "train"
                examples = self._examples(group, shots, split, writer, balance)
                records = [curated.example_record(example, self._root) for example in examples]
                if records:
                    write_records(part, records)
            failures, written = (0, written + 1) if records else (failures + 1, written)
            if not patient and failures == min(_PATIENCE, len(groups)):
                raise DatasetError(
                    f"The model wrote nothing usable for {failures} views in a row. Set server.model to a "
                    "stronger vision-language model, and run the same command to carry on."
                )
            yield from records
        if not written:
            _log.warning(
                "Too few objects were recognised in %s to word a view. Try --writer vlm.", self._scene.name
            )

    def _examples(
        self, group: Group, shots: list[Shot], split: str, writer: Writer, balance: Balance
    ) -> Iterator[Example]:
        target, rng = shots[group.target], np.random.default_rng([*self._seed, group.target])
        asked: set[str] = set()
        for number, draft in enumerate(writer.write(target.posed_frame(), self._options.per_group, rng)):
            question = balance.choose([each for each in draft.questions if each.question not in asked])
            asked |= {question.question} if question else set()
            yield Example(
                id=f"{self._scene.name}-{group.target:05}-{number}",
                context=tuple(shots[index] for index in group.context),
                viewpoint=draft.viewpoint,
                style=draft.style,
                target=target,
                scene=self._scene.name,
                split=split,
                **(vars(question) if question else {}),
            )


def _depth_view(shot: Shot) -> DepthView:
    depth = shot.read_depth()
    assert shot.camera and depth is not None
    return DepthView(shot.camera.camera_pose, shot.camera.intrinsics, depth)
