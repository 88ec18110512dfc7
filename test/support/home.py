"""A small room as a map file, for the edges that need no frames."""

import json

OBJECTS = [
    {"id": 1, "name": "floor", "centre": [2.5, 2, -0.05], "size": [5, 4, 0.1]},
    {"id": 2, "name": "sofa", "centre": [2.5, 0.5, 0.4], "size": [2, 0.9, 0.8], "rgb": [40, 70, 170]},
    {"id": 3, "name": "television", "centre": [2.5, 3.9, 1.1], "size": [1.2, 0.1, 0.7]},
    {"id": 4, "name": "door", "centre": [0.05, 2, 1], "size": [0.1, 0.9, 2]},
    {"id": 5, "name": "desk", "centre": [4.5, 2.5, 0.38], "size": [0.7, 1.4, 0.76]},
]


def write_home(folder):
    path = folder / "home.json"
    path.write_text(json.dumps({"floor_z": 0, "objects": OBJECTS}))
    return path
