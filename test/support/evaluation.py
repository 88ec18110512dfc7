"""A curated folder small enough to work out by hand: one room, two targets, two examples of each."""

import json
from dataclasses import replace

import numpy as np
from PIL import Image

from camcue_ros.cli.main import main
from camcue_ros.geometry.camera import Intrinsics
from camcue_ros.geometry.poses import camera_at
from camcue_ros.models.camcue.sample import Camera
from camcue_ros.offline.datasets.curated import (
    FRAMES,
    SAMPLES,
    SCENES,
    example_record,
    shot_record,
    write_records,
)
from camcue_ros.offline.datasets.examples import Example, Shot
from camcue_ros.sim.render import render
from camcue_ros.sim.room import furnish

CAMERA = Intrinsics.from_field_of_view(320, 240, np.radians(80))
# (x, y, degrees) in the sofa's frame. The tour's mean is (2.4, 0, 180), and all of it looks at the sofa.
TOUR = [(2.2, -0.4, 170), (2.2, 0.4, 190), (2.6, -0.4, 175), (2.6, 0.4, 185)]
TARGETS = [(2.4, 0.2, 188), (1.8, 0.0, 165)]  # 0.2 m and 8 degrees from that mean; 0.6 m and 15 degrees
VIEWPOINTS = ["two metres in front of the sofa, facing it", "sitting at the <b>piano</b>"]
QUESTIONS = [
    {"type": "visibility", "question": "Can I see the sofa?", "options": ("Yes", "No"), "answer": "Yes"},
    {"type": "count", "question": "How many sofas can I see?", "options": tuple("0123"), "answer": "1"},
]


def write_curated(folder):
    room, scene, shots = furnish(5), folder / SCENES / "lounge", []
    scene.mkdir(parents=True)
    for number, (x, y, degrees) in enumerate([*TARGETS, *TOUR]):
        pose = room.named("sofa")[0].pose @ camera_at((x, y, 1.3), np.radians(degrees), -0.25)
        drawn = render(room, pose, CAMERA)
        shots.append(Shot(scene / f"{number}.jpg", Camera(CAMERA, pose), scene / f"{number}.png"))
        Image.fromarray(drawn.image).save(shots[-1].image, quality=95)
        Image.fromarray(np.rint(1000 * drawn.depth).astype(np.uint16)).save(shots[-1].depth)
    frames = [shot_record(shot, folder) | {"held_out": number < 2} for number, shot in enumerate(shots)]
    write_records(scene / FRAMES, frames)
    shared = Example("", tuple(shots[2:]), scene="lounge", split="val", style="object")
    examples = [
        replace(shared, id=f"{group}-{number}", target=shots[group], viewpoint=viewpoint, **question)
        for group, viewpoint in enumerate(VIEWPOINTS)
        for number, question in enumerate(QUESTIONS)
    ]
    write_records(folder / SAMPLES, (example_record(example, folder) for example in examples))
    return folder


def run_eval(data, out, *flags):
    """The rows of the only split in results.json, by method and context."""
    command = ["eval", data, "--out", out, "--set", "cache_folder=", "--set", "device=cpu", *flags]
    assert main(list(map(str, command))) == 0
    (split,) = json.loads((out / "results.json").read_text())["splits"].values()
    return {(row["method"], row["context"]): row for row in split["rows"]}
