"""Two sets over rooms of labelled boxes, with a room's map and its cases on each line.

Nr3D (Achlioptas et al., ECCV 2020) states no licence for its text, and its boxes are ScanNet's. VSI-Bench
(Yang et al., CVPR 2025) has ARKitScenes' boxes. Both are for measuring only: train on none of it.
"""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.convert.scannet import TRANSCRIB3D, floor_height, read_boxes, rounded
from benchmarks.convert.snapshot import Snapshot
from benchmarks.records import Record, read_lines, write_lines
from camcue_ros.errors import DatasetError

_SPATIAL_MLLM = "3a8c6479340db355307e7a1b39808f023a349f40"
_THINKING_IN_SPACE = "51e089c3ae69b9435e9489058610f5b3964c56a8"
# Nr3D's own test of whether a sentence depends on where one looks from.
_VIEW_WORDS = re.compile("front|behind|back|right|left|facing|leftmost|rightmost|looking|across")
_VSI_KINDS = re.compile("object_(rel_direction|rel_distance|abs_distance|counting|size)")


def convert(transcrib3d_git: Path, spatial_mllm_git: Path, vsi_git: Path, out: Path) -> None:
    """Write words/, from ripl/Transcrib3D, diankun-wu/Spatial-MLLM and vision-x-nyu/thinking-in-space."""
    rooms = out / "sqa3d" / "rooms.jsonl"
    if not rooms.is_file():
        raise DatasetError(f"There is no {rooms}, which gives each room's split. Convert sqa3d first.")
    splits = {room["scene"]: room["split"] for room in read_lines(rooms) if room["split"] in ("train", "val")}
    write_lines(out / "words" / "nr3d.jsonl", _nr3d(Snapshot(transcrib3d_git, TRANSCRIB3D), splits))
    questions, furniture = Snapshot(spatial_mllm_git, _SPATIAL_MLLM), Snapshot(vsi_git, _THINKING_IN_SPACE)
    write_lines(out / "words" / "vsi.jsonl", _vsi(questions, furniture))


def _nr3d(source: Snapshot, splits: dict[str, str]) -> Iterator[Record]:
    """The descriptions by which a listener found the object. A room keeps the split that it has in SQA3D."""
    cases = defaultdict(list)
    for row in csv.DictReader(io.StringIO(source.blob("data/referit3d/nr3d_test.csv").decode())):
        if row["scan_id"] in splits and row["correct_guess"] == "True":
            text, target = row["utterance"], int(row["target_id"]) + 1
            from_a_view = any(map(_VIEW_WORDS.fullmatch, re.findall("[a-z]+", text.lower())))
            cases[row["scan_id"]].append({"text": text, "target": target, "from_a_view": from_a_view})
    for scene in sorted(cases):
        boxes = [box | {"id": number} for number, box in read_boxes(source, scene).items()]
        room = {"floor_z": floor_height(boxes), "objects": boxes}
        yield {"scene": scene, "split": splits[scene], "map": room, "cases": cases[scene]}


def _vsi(questions: Snapshot, furniture: Snapshot) -> Iterator[Record]:
    """Every second of its ARKitScenes rooms. The others are the test split, which is never written."""
    cases = defaultdict(list)
    for row in questions.json("evaluate/annotation/eval_vsibench.json"):
        if (kind := _VSI_KINDS.match(row["original_question_type"])) and "arkitscenes" in row["path"]:
            options = [option[3:] for option in row["options"] or []]  # without the "A. "
            answer = re.sub("</?answer>", "", row["solution"])
            case = {"kind": kind[1], "question": " ".join(row["problem"].split()), "options": options}
            case["answer"] = options["ABCD".index(answer)] if options else answer
            cases[Path(row["path"]).stem].append(case)
    rooms = furniture.json("data/meta_info/arkitscenes_meta_info_val.json")
    for scene in sorted(cases)[::2]:
        boxes = [
            _turned_box(name, box) for name, group in rooms[scene]["object_bbox"].items() for box in group
        ]
        floor_z = round(min(box["centre"][2] - box["size"][2] / 2 for box in boxes), 3)
        room = {"floor_z": floor_z, "objects": boxes}
        yield {"scene": scene, "split": "val", "map": room, "cases": cases[scene]}


def _turned_box(name: str, box: Record) -> Record:
    yaw = round(float(np.arctan2(box["normalizedAxes"][1], box["normalizedAxes"][0])), 3)
    return {"name": name, "centre": rounded(box["centroid"]), "size": rounded(box["axesLengths"]), "yaw": yaw}
