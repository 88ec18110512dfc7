"""Appendix A.1 of the paper, checked from a curated folder's files with none of camcue_ros.

`python test/support/appendix.py FOLDER` prints each scene's groups and faults.
"""

import json
import sys
from functools import cached_property
from itertools import combinations
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

EPSILON, ACROSS = 0.05, 40  # not in the paper, but in docs/training.md
ROUNDING = 2  # samples by which two programs may differ, at the edges of pixels


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


class Frame:
    def __init__(self, folder, record):
        self.name, self.held_out, self.file = record["image"], record["held_out"], folder / record["depth"]
        self.position = np.array(record["camera_pose"][:3])
        self.rotation = Rotation.from_quat(record["camera_pose"][3:])
        self.size, self.focal, self.centre = np.reshape(record["intrinsics"], (3, 2))

    @cached_property
    def depth(self):
        return np.array(Image.open(self.file)) / 1000

    def apart(self, other):
        turn = (self.rotation.inv() * other.rotation).magnitude()
        return np.linalg.norm(self.position - other.position), np.degrees(turn)

    def suits(self, target):
        metres, degrees = self.apart(target)
        return 0.4 < metres < 2.5 and (metres > 0.6 or degrees > 15)

    def repeats(self, other):
        metres, degrees = self.apart(other)
        return metres < 0.5 and degrees < 45

    @cached_property
    def samples(self):
        step = max(1, int(self.size[0]) // ACROSS)
        pixels = np.argwhere(self.depth > 0)
        pixels = pixels[(pixels % step == step // 2).all(1)]
        rays = np.column_stack([(pixels[:, ::-1] - self.centre) / self.focal, np.ones(len(pixels))])
        return self.rotation.apply(rays * self.depth[tuple(pixels.T)][:, None]) + self.position

    def sees(self, target):
        local = self.rotation.apply(target.samples - self.position, inverse=True)
        pixels = np.rint(local[:, :2] / local[:, 2:] * self.focal + self.centre)
        inside = np.flatnonzero((local[:, 2] > 0) & (pixels >= 0).all(1) & (pixels < self.size).all(1))
        u, v = pixels[inside].astype(int).T
        return set(inside[local[inside, 2] <= self.depth[v, u] + EPSILON].tolist())


def group_faults(target, context, frames):
    if len(set(context)) != 4 or len(context) != 4:
        yield "not four views"
    if not all(view.suits(target) for view in context):
        yield "pose filter"
    if any(view.held_out for view in context):
        yield "a held-out view in the context"
    offers = [frame.sees(target) for frame in frames if frame.suits(target) and not frame.held_out]
    covered = set()
    for seen in (view.sees(target) for view in context):
        if any(len(offer - covered) > len(seen - covered) + ROUNDING for offer in offers):
            yield "not greedy"
        covered |= seen
    if len(covered) < 0.8 * len(target.samples):
        yield "coverage"


def check(folder):
    """For each scene with examples, its number of groups and the kinds of fault among them."""
    scenes = {}
    for example in read_lines(folder / "samples.jsonl"):
        context = tuple(view["image"] for view in example["context"])
        scenes.setdefault(example["scene"], set()).add((example["target"]["image"], context))
    report = {}
    for scene, groups in scenes.items():
        frames = {
            r["image"]: Frame(folder, r) for r in read_lines(folder / "scenes" / scene / "frames.jsonl")
        }
        faults = {"redundant" for a, b in combinations(groups, 2) if frames[a[0]].repeats(frames[b[0]])}
        for target, context in groups:
            faults.update(group_faults(frames[target], [frames[name] for name in context], frames.values()))
        report[scene] = len(groups), faults
    return report


if __name__ == "__main__":
    for scene, (count, faults) in sorted(check(Path(sys.argv[1])).items()):
        print(f"{scene}: {count} groups, {', '.join(sorted(faults)) or 'no faults'}")
