"""Answering with a model behind a server, which gives text but no probabilities."""

import re
from collections import Counter
from collections.abc import Sequence
from string import ascii_uppercase

import numpy as np

from camcue_ros.config import Settings
from camcue_ros.errors import ModelError
from camcue_ros.geometry.arrays import Image
from camcue_ros.models.server import ServerModel
from camcue_ros.stages import Answer, Grounding, Imagination, QueryContext

_MAX_FRAMES, _MAX_CROPS = 4, 2
_MAX_ORDERS = 4
_FREE_CONFIDENCE = 0.5  # nothing measures it
_LETTER = re.compile(r"(?:^|(?i:answer|option)(?: is)?:?\s)[\s*(\[]*([A-Z])(?:[*).:,\]\n]|$)")


class ServerAnswerer:
    """Always answers. `details["answered_from"]` says what the model was shown."""

    def __init__(self, settings: Settings) -> None:
        self._min_trust = settings.synthesis.min_trust
        self._model = ServerModel(settings.server)

    def answer(self, context: QueryContext, grounding: Grounding, imagination: Imagination) -> Answer:
        images, caption = self._evidence(context, imagination)
        prompt = f"{caption}\nQuestion: {context.query.question.strip()}"
        if context.query.options:
            return self._choose(prompt, context.query.options, images)
        text = self._model.complete(f"{prompt}\nAnswer in one short sentence.", images, max_tokens=96)
        if not text:
            raise ModelError("The server's answer was empty. Set server.model to one that answers directly.")
        return Answer(text, _FREE_CONFIDENCE, "server")

    def _evidence(self, context: QueryContext, imagination: Imagination) -> tuple[list[Image], str]:
        """The pictures to show, and what they are."""
        view, query = imagination.view, context.query
        if imagination.trust >= self._min_trust and view.seen.any():
            source, images = "imagined view", [np.where(view.seen[..., None], view.image, np.uint8(128))]
            caption = "The first picture is what I see. Flat grey areas in it are unknown."
        else:
            views = imagination.context_views or context.scene.best_views(query.question, _MAX_FRAMES)
            source, images = "real frames", [real.image for real in views[:_MAX_FRAMES]]
            caption = "The pictures show the room that I am in, but from other places than mine."
            if query.viewpoint.strip():
                caption += f" My viewpoint: {query.viewpoint.strip()}"
        if crops := context.focus[:_MAX_CROPS]:
            source += " and object crops"
            caption += f"\nFrom picture {len(images) + 1} on, they are close-ups of the object asked about."
        context.details["answered_from"] = source
        return [*images, *crops], caption

    def _choose(self, prompt: str, options: Sequence[str], images: Sequence[Image]) -> Answer:
        """A vote over rotations of the options, in which a liking for one letter cancels out."""
        count = min(len(options), _MAX_ORDERS)
        votes: Counter[str] = Counter()
        for shift in (turn * len(options) // count for turn in range(count)):
            order = [*options[shift:], *options[:shift]]
            lines = [f"{ascii_uppercase[at]}. {' '.join(option.split())}" for at, option in enumerate(order)]
            reply = self._model.complete("\n".join([prompt, *lines, "Answer with the letter."]), images, 16)
            if choice := _read_choice(reply, order):
                votes[choice] += 1
            if max(votes.values(), default=0) > count / 2:
                break
        if not votes:
            raise ModelError(
                f"The server chose none of the options; it said {reply[:80]!r}. "
                "Set server.model to a vision model that follows instructions."
            )
        ((best, won),) = votes.most_common(1)
        # One more vote, shared evenly: an even split is chance, and a few agreeing votes are not certainty.
        return Answer(best, (won + 1 / len(options)) / (votes.total() + 1), "server")


def _read_choice(reply: str, options: Sequence[str]) -> str | None:
    letter = _LETTER.search(reply)
    if letter and (index := ascii_uppercase.index(letter.group(1))) < len(options):
        return options[index]
    named = [
        option for option in options if re.search(rf"(?<!\w){re.escape(option.strip())}(?!\w)", reply, re.I)
    ]
    # "Front left" also names "left".
    longest = max(named, key=len, default="")
    return longest if named and all(option.lower() in longest.lower() for option in named) else None
