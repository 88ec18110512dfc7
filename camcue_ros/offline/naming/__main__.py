"""`python -m camcue_ros.offline.naming FOLDER` fits the weights that name objects, and writes them.

FOLDER holds the labelled recordings. Each is used with its depth and without, beside some simulated rooms.
"""

import argparse
import json
from pathlib import Path

from camcue_ros.object_map.kinds import COMMON_NAMES
from camcue_ros.offline.naming.fit import Examples, fit, log_loss
from camcue_ros.offline.naming.rooms import examples_by_room
from camcue_ros.perception.objects.naming import WEIGHTS
from camcue_ros.perception.objects.vocabulary import Vocabulary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    rooms, vocabulary = examples_by_room(parser.parse_args().folder), Vocabulary.of(COMMON_NAMES)
    weights = {}
    for model in ("unverified", "verified"):
        examples = {room: both[model] for room, both in rooms.items()}
        weights[model] = fit(Examples.joined(list(examples.values())), vocabulary)
        for room, own in examples.items():
            without = fit(
                Examples.joined([each for each in examples.values() if each is not own]), vocabulary
            )
            losses = [
                log_loss(own, each, vocabulary) / len(own.is_true) for each in (weights[model], without)
            ]
            print(f"{model}, {room}: log loss {losses[0]:.2f} a proposal, and {losses[1]:.2f} when left out")
    WEIGHTS.write_text(json.dumps(weights, indent=1) + "\n")


if __name__ == "__main__":
    main()
