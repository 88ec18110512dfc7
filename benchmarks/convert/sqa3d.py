"""SQA3D's train and validation situations, joined with ScanNet's labelled boxes.

Ma, Yong, Zheng, Li, Liang, Zhu and Huang, "SQA3D: Situated Question Answering in 3D Scenes", ICLR 2023;
CC BY 4.0. Headings are exact. Positions are good to about 0.1 m, since each room's origin is estimated.
"""

from pathlib import Path

import numpy as np

from benchmarks.convert.origins import correct_positions, mesh_centre
from benchmarks.convert.scannet import TRANSCRIB3D, floor_height, read_alignment, read_boxes, rounded
from benchmarks.convert.snapshot import Snapshot
from benchmarks.records import Record, write_lines

_COMMIT = "993bd04f3c654174e4f0e11ddb74803c6a89cba2"
# The name of each published split's files at that commit: the authors swapped val and test afterwards.
# The published test split is never read, so that it can still judge.
_FILE_NAMES = {"train": "train", "val": "test"}
_FORWARD = np.pi  # before its rotation, SQA3D's agent faces -x


def convert(sqa3d_git: Path, transcrib3d_git: Path, out: Path) -> None:
    """Write sqa3d/, from SilongYong/SQA3D and ripl/Transcrib3D."""
    texts, scans = Snapshot(sqa3d_git, _COMMIT, "assets/data/"), Snapshot(transcrib3d_git, TRANSCRIB3D)
    rooms, cases, rotations = [], [], {}
    for split in _FILE_NAMES:
        situations = _read_situations(texts, split)
        for scene in sorted({situation["pose"][0] for situation in situations}):
            listed = list(read_boxes(scans, scene).values())
            boxes = [box for n, box in enumerate(listed) if box not in listed[:n]]  # one scene has each twice
            rotation, shift = read_alignment(scans, scene)
            origin, rotations[scene] = mesh_centre(boxes, rotation, shift), rotation
            rooms.append({"scene": scene, "split": split, "floor_z": floor_height(boxes), "objects": boxes})
            for situation in (each for each in situations if each["pose"][0] == scene):
                _, x, y, qz, qw = situation["pose"]
                yaw = 2 * np.arctan2(qz, qw) + _FORWARD + np.arctan2(rotation[1, 0], rotation[0, 0])
                cases.append(
                    {
                        "id": str(situation["id"]),
                        "scene": scene,
                        "split": split,
                        "viewpoint": situation["viewpoint"],
                        "alternatives": situation["alternatives"],
                        "position_from_boxes": rounded(rotation @ np.add(origin, (x, y)) + shift),
                        "heading_deg": round(float(np.degrees(yaw)) % 360, 1) % 360,
                        "questions": situation["questions"],
                    }
                )
    correct_positions(rooms, cases, rotations)
    write_lines(out / "sqa3d" / "rooms.jsonl", rooms)
    write_lines(out / "sqa3d" / "cases.jsonl", cases)


def _read_situations(source: Snapshot, split: str) -> list[Record]:
    def rows(path: str, key: str) -> list[Record]:
        return source.json(f"{path}_{_FILE_NAMES[split]}_scannetv2.json")[key]

    places = rows("localization_task/v1_localization_annotations", "annotations")
    poses = {row["situation_id"]: _pose_key(row) for row in places}
    situations: dict[tuple, Record] = {}
    latest: dict[tuple, Record] = {}
    for row in sorted(rows("localization_task/v1_situations", "situations"), key=lambda r: r["situation_id"]):
        pose, text = poses[row["situation_id"]], row["situation"]
        if row["augmented"]:  # rewordings come after their original
            latest[pose]["alternatives"].append(text)
        else:
            situation = {"id": row["situation_id"], "pose": pose, "viewpoint": text}
            situations[pose, text] = latest[pose] = situation | {"alternatives": [], "questions": []}
    if split == "val":  # nothing here uses train's questions
        answers = rows("sqa_task/balanced/v1_balanced_sqa_annotations", "annotations")
        truths = {row["question_id"]: row for row in answers}
        questions = rows("sqa_task/balanced/v1_balanced_questions", "questions")
        for row in sorted(questions, key=lambda r: r["question_id"]):
            truth = truths[row["question_id"]]
            item = {"question": row["question"], "answer": truth["answers"][0]["answer"]}
            situations[_pose_key(truth), row["situation"]]["questions"].append(item)
    return list(situations.values())


def _pose_key(row: Record) -> tuple:
    position, rotation = row["position"], row["rotation"]
    return row["scene_id"], position["x"], position["y"], rotation["_z"], rotation["_w"]
