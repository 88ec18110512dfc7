"""SQA3D: people's own sentences, poses, questions and answers.

Each room reaches the product as a map file of its labelled boxes, so this measures language and geometry
without perception. The match of answers is lenient: see `is_right`.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from scipy.spatial.transform import Rotation

from benchmarks.figures import Tally
from benchmarks.product import Product
from benchmarks.records import Record, read_lines, scored_rooms
from benchmarks.scorers.cases import question_id, worded_queries
from benchmarks.scorers.geometry import pose_hits

NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_FILLER = re.compile("a|an|the|to|in|at|on|of|and|is|it|me|my|you|your|its|side|straight|directly|turn|go")
_SYNONYMS = {
    "behind": "backward",
    "back": "backward",
    "around": "backward",
    "ahead": "forward",
    "front": "forward",
    "grey": "gray",
    "sofa": "couch",
    "fridge": "refrigerator",
    "television": "tv",
    "none": "zero",
}
_OPPOSITES = ({"yes", "no"}, {"left", "right"}, {"forward", "backward"})
_EYE_HEIGHT = 1.5
_SURE = 0.8


def score_from_words(product: Product, data: Path) -> Tally:
    """Poses and answers from the situation's words alone, as a user would ask."""
    tally = Tally()
    for room, cases in _rooms(data):
        replies = product.replies(room, worded_queries(cases))
        for case in cases:
            _judge_pose(case, replies[case["id"]], tally)
            _judge_answers(case, replies, tally)
    return tally


def score_at_true_pose(product: Product, data: Path) -> Tally:
    """Answers when the labelled pose is given beside the words."""
    tally = Tally()
    for room, cases in _rooms(data):
        queries = [
            query | {"camera_pose": _true_pose(case, room["floor_z"])}
            for case in cases
            for query in worded_queries([case])
            if "question" in query
        ]
        replies = product.replies(room, queries)
        for case in cases:
            _judge_answers(case, replies, tally)
    return tally


def is_right(answer: str, truth: str) -> bool:
    """The answer holds every word of the truth, and at most one other that does not contradict it."""
    said, wanted = _content_words(answer), _content_words(truth)
    is_hedged = any(pair <= said for pair in _OPPOSITES)
    return bool(wanted) and wanted <= said and len(said - wanted) <= 1 and not is_hedged


def _content_words(text: str) -> set[str]:
    words = re.findall(r"\w+", text.lower())
    spelt = (NUMBERS[int(word)] if word.isdigit() and int(word) < len(NUMBERS) else word for word in words)
    content = (word for word in spelt if not _FILLER.fullmatch(word))
    singular = (word if word == "yes" else word.removesuffix("s") for word in content)
    return {_SYNONYMS.get(word, word) for word in singular}


def _rooms(data: Path) -> Iterator[tuple[Record, list[Record]]]:
    """Each scored room's map, with its cases."""
    cases = read_lines(data / "cases.jsonl")
    for room in scored_rooms(data / "rooms.jsonl"):
        here = [case for case in cases if case["scene"] == room["scene"] and case["split"] == room["split"]]
        yield map_of(room), here


def map_of(room: Record) -> Record:
    return {"floor_z": room["floor_z"], "objects": room["objects"]}


def _true_pose(case: Record, floor_z: float) -> list[float]:
    level = Rotation.from_euler("xz", [-90, case["heading_deg"] - 90], degrees=True)
    return [*case["position"], floor_z + _EYE_HEIGHT, *level.as_quat().tolist()]


def _judge_pose(case: Record, reply: Record, tally: Tally) -> None:
    hits = pose_hits(reply, case["position"], case["heading_deg"])
    hits |= {"both": hits["1m"] and hits["30deg"], "accepted": not reply["error_code"]}
    if reply["confidence"] >= _SURE:
        hits["right_when_sure"] = hits["both"]
    for name, hit in hits.items():
        tally.hit(f"pose.{name}", hit)


def _judge_answers(case: Record, replies: dict[str, Record], tally: Tally) -> None:
    for index, item in enumerate(case["questions"]):
        reply = replies[question_id(case, index)]
        right, is_sure = is_right(reply["answer"], item["answer"]), reply["confidence"] >= _SURE
        tally.hit("answer.given", not reply["error_code"])
        tally.hit("answer.all", right)
        tally.hit("answer.sure", is_sure)
        if is_sure:
            tally.hit("answer.right_when_sure", right)
