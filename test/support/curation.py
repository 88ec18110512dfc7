"""Small recordings that make groups, and a model that words them."""

import json
from itertools import product

from support.messages import SECOND, START, frame_at

from camcue_ros.cli.main import main
from camcue_ros.geometry.poses import camera_at

# Towards one wall, from a grid of places.
FRAMES = [
    frame_at(camera_at((x, y, 1.3), 0.1 * y, -0.1), START + number * SECOND)
    for number, (x, y) in enumerate(product((-1.4, -0.7, 0), (-0.7, 0, 0.7)))
]
QUESTION = {
    "type": "visibility",
    "question": "Is the door in view?",
    "options": ["Yes", "No"],
    "answer": "No",
}
DESCRIPTION = {"style": "layout", "text": "The camera is by the wall with the caf\u00e9 sign."}


def reply(descriptions=(DESCRIPTION,), questions=(QUESTION,)):
    return json.dumps({"descriptions": descriptions, "questions": questions})


def run_curate(out, *arguments, url=None):
    """The exit status. With `url`, the model there writes the words."""
    writer = ["--writer", "vlm", "--set", f"server.url={url}", "--set", "server.model=any"] if url else []
    return main(["curate", *map(str, arguments), "--out", str(out), "--set", "cache_folder=", *writer])
