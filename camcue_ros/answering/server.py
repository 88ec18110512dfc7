"""Answering with a model behind a server, which gives text but no probabilities."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from string import ascii_uppercase
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field, create_model

from camcue_ros.answering.surroundings import surroundings
from camcue_ros.config import Settings
from camcue_ros.errors import CamCueError, CannotTellError, NotFoundError
from camcue_ros.geometry.arrays import Image
from camcue_ros.models.chat import read_reply
from camcue_ros.models.server import ServerModel
from camcue_ros.stages import Answer, Situation

_MAX_FRAMES, _MAX_CROPS = 4, 2
_MAX_ORDERS = 4
_NOT_THERE, _CANNOT_TELL = "not_there", "cannot_tell"
# They show no sample reply, since a small model copies one.
_ASK_FOR_LETTER = (
    'Reply with JSON alone, whose one key, "answer", holds the letter of the right option. Do not guess. '
    "If no option is right because the question is about a thing that is not in the pictures, it holds "
    f'"{_NOT_THERE}". If the pictures do not decide the question, it holds "{_CANNOT_TELL}".'
)
_ASK_FOR_SENTENCE = (
    'Reply with JSON alone, with the keys "status" and "answer". Do not guess. If the question takes for '
    f'granted a thing that is not in the pictures, the status is "{_NOT_THERE}". If the pictures do not '
    f'decide the question, it is "{_CANNOT_TELL}". Otherwise it is "answered", and the answer is brief.'
)


class _Sentence(BaseModel):
    status: Literal["answered", "not_there", "cannot_tell"]
    answer: str | None = Field(None, max_length=500)


class _Letter(BaseModel):
    answer: str


class ServerAnswerer:
    """Answers, or raises CannotTellError or NotFoundError. `details["answered_from"]` says what was shown."""

    def __init__(self, settings: Settings) -> None:
        self._min_trust = settings.synthesis.min_trust
        self._model = ServerModel(settings.server)

    def answer(self, situation: Situation) -> Answer:
        query, (images, caption, source) = situation.request.spoken, self._evidence(situation)
        prompt = f"{caption}\n{surroundings(situation)}\nQuestion: {query.question.strip()}"
        answer = (
            self._choose(prompt, query.options, images) if query.options else self._describe(prompt, images)
        )
        return replace(answer, details={"answered_from": source})

    def _evidence(self, situation: Situation) -> tuple[list[Image], str, str]:
        """The pictures to show, and what they are: for the model, and for the evidence."""
        imagination, query = situation.imagination, situation.request.spoken
        assert imagination is not None
        view = imagination.view
        if imagination.trust >= self._min_trust and view.seen.any():
            source, images = "imagined view", [np.where(view.seen[..., None], view.image, np.uint8(128))]
            caption = "The first picture is what I see. Flat grey areas in it are unknown."
        else:
            views = imagination.context_views
            source, images = "real frames", [real.image for real in views[:_MAX_FRAMES]]
            caption = "The pictures show the room that I am in, but from other places than mine."
            if query.viewpoint.strip():
                caption += f" My viewpoint: {query.viewpoint.strip()}"
        if crops := situation.focus[:_MAX_CROPS]:
            source += " and object crops"
            caption += f"\nFrom picture {len(images) + 1} on, they are close-ups of the object asked about."
        return [*images, *crops], caption, source

    def _describe(self, prompt: str, images: Sequence[Image]) -> Answer:
        reply = self._model.complete(f"{prompt}\n{_ASK_FOR_SENTENCE}", images, _Sentence)
        try:
            sentence = read_reply(reply, _Sentence)
        except ValueError:  # prose may be a refusal in any words
            raise _refusal(reply) from None
        if sentence.status != "answered":
            raise _refusal(sentence.status)
        text = (sentence.answer or "").strip()
        if _plain(text) in ("", _plain(_NOT_THERE), _plain(_CANNOT_TELL)):
            raise _refusal(text or reply)
        return Answer(text, 1.0, "server")  # it gives no probability, so the cap on free text is all there is

    def _choose(self, prompt: str, options: Sequence[str], images: Sequence[Image]) -> Answer:
        """A vote over rotations of the options, in which a liking for one letter cancels out."""
        count = min(len(options), _MAX_ORDERS)
        allowed = (*ascii_uppercase[: len(options)], _NOT_THERE, _CANNOT_TELL)
        answer: Any = Literal[allowed]
        schema = create_model("Choice", answer=(answer, ...))
        votes: Counter[str] = Counter()
        abstentions: Counter[str] = Counter()
        for shift in (turn * len(options) // count for turn in range(count)):
            order = [*options[shift:], *options[:shift]]
            lines = [f"{ascii_uppercase[at]}. {' '.join(option.split())}" for at, option in enumerate(order)]
            said = self._model.complete("\n".join([prompt, *lines, _ASK_FOR_LETTER]), images, schema)
            with suppress(ValueError):  # a server that ignores the schema may send the bare letter
                said = read_reply(said, _Letter).answer
            if (choice := _option_named(said, order)) is None:
                abstentions[said] += 1
            else:
                votes[choice] += 1
            if max(votes.values(), default=0) > count / 2 or abstentions.total() >= count / 2:
                break
        if abstentions.total() >= max(votes.values(), default=0):
            raise _refusal(abstentions.most_common(1)[0][0])
        (best, won), *rivals = votes.most_common(2)
        if rivals and rivals[0][1] == won:
            raise CannotTellError(
                "The server's model picks another option whenever their order changes, so it is guessing. "
                "Ask about what the camera can see, or set server.model to a larger one."
            )
        # One more vote, shared evenly: a few agreeing votes are not certainty.
        return Answer(best, (won + 1 / len(options)) / (votes.total() + abstentions.total() + 1), "server")


def _option_named(said: str, options: Sequence[str]) -> str | None:
    """The option that the whole of `said` is: its letter, else its text or its line. Never a part of it."""
    if said in (_NOT_THERE, _CANNOT_TELL):
        return None
    lettered, plain = dict(zip(ascii_uppercase, options, strict=False)), _plain(said)
    if plain.upper() in lettered:
        return lettered[plain.upper()]
    named = {
        text for letter, text in lettered.items() if plain in (_plain(text), _plain(f"{letter}. {text}"))
    }
    return named.pop() if len(named) == 1 else None


def _plain(text: str) -> str:
    """Without case, or the marks that models put around an answer."""
    words = text.casefold().replace("_", " ").split()
    return " ".join(word.lstrip("*\"'([").rstrip("*\"')].,:!") for word in words).removeprefix("answer ")


def _refusal(said: str) -> CamCueError:
    if _plain(said) == _plain(_NOT_THERE):
        return NotFoundError(
            "The server's model does not see the thing that the question is about. "
            "Show it to the camera, or ask about something else."
        )
    if _plain(said) == _plain(_CANNOT_TELL):
        return CannotTellError(
            "The server's model finds nothing in the pictures that decides the question. "
            "Ask about what the camera can see."
        )
    return CannotTellError(
        f"The server's model gave no answer in the form asked for; it said {said[:120]!r}. "
        "If that is no refusal, set server.model to a vision model that follows instructions."
    )
