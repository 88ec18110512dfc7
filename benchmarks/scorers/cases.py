"""The paper's task, from frames: a viewpoint in words gives a pose, and answers from there.

A room's cases.jsonl holds them. A `described` case is a frame that is withheld from the product, a `situated`
one is where a person might be, and one without a position names something that the room does not hold.
"""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.figures import Tally
from benchmarks.product import Product
from benchmarks.records import Record, read_lines
from benchmarks.scorers.geometry import heading_of, pose_hits
from benchmarks.scorers.withholding import without_frames
from camcue_ros.errors import ErrorCode

_SURE = 0.5


def score_cases(product: Product, room: Path) -> Tally:
    cases = read_lines(room / "cases.jsonl")
    with without_frames(room, {case["target_frame"] for case in cases}) as recording:
        return judge(cases, product.replies(recording, worded_queries(cases)))


def worded_queries(cases: list[Record]) -> list[Record]:
    """They hold words alone, and never a true pose."""
    queries = []
    for case in cases:
        queries.append({"id": case["id"], "viewpoint": case["viewpoint"]})
        for index, item in enumerate(case["questions"]):
            asked = {"question": item["question"], "options": item.get("options", [])}
            queries.append({"id": question_id(case, index), "viewpoint": case["viewpoint"], **asked})
    return queries


def question_id(case: Record, index: int) -> str:
    return f"{case['id']}-q{index}"


def judge(cases: list[Record], replies: dict[str, Record]) -> Tally:
    tally = Tally()
    for case in cases:
        if case["position"] is None:
            tally.hit("absent.refused", replies[case["id"]]["error_code"] == ErrorCode.NOT_FOUND)
            continue
        _judge_pose(case, replies[case["id"]], tally)
        for index, item in enumerate(case["questions"]):
            _judge_answer(item, replies[question_id(case, index)], tally)
    return tally


def _judge_pose(case: Record, reply: Record, tally: Tally) -> None:
    is_accepted = not reply["error_code"]
    tally.hit("present.accepted", is_accepted)
    hits = pose_hits(reply, case["position"], heading_of(case["orientation"]))
    for group in ("pose", "described" if case["target_frame"] else "situated"):
        for limit, hit in hits.items():
            tally.hit(f"{group}.{limit}", hit)
    if not (hits["1m"] and hits["30deg"]):
        tally.notes.append(f"{case['id']}: {reply['error_msg'] or 'the pose is over 1 m or 30 degrees off'}")
    if case["target_frame"]:  # the paper measures in three dimensions
        metres = degrees = np.inf
        if is_accepted:
            metres = float(np.linalg.norm(np.subtract(reply["camera_pose"][:3], case["position"])))
            found, true = map(Rotation.from_quat, (reply["camera_pose"][3:], case["orientation"]))
            degrees = np.degrees((found.inv() * true).magnitude())
        tally.hit("paper.t@0.5", metres <= 0.5)
        tally.hit("paper.R@20", degrees <= 20)


def _judge_answer(item: Record, reply: Record, tally: Tally) -> None:
    is_right = not reply["error_code"] and reply["answer"] == item["answer"]
    tally.hit("answer.all", is_right)
    tally.hit(f"answer.{item['type']}", is_right)
    tally.fault("answer.sure_and_wrong", not is_right and reply["confidence"] >= _SURE)
    if not is_right:
        tally.notes.append(f"{reply['id']} {item['question']!r}: {said(reply)}; wanted {item['answer']!r}")


def said(reply: Record) -> str:
    return reply["error_msg"] or f"{reply['answer']!r} at {reply['confidence']:.2f}"
