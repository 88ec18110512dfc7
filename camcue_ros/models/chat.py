"""The one thing that parsers and answerers need from a language model."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from pydantic import BaseModel, ValidationError

from camcue_ros.geometry.arrays import Image

_Reply = TypeVar("_Reply", bound=BaseModel)


class ChatModel(Protocol):
    def complete(
        self, prompt: str, images: Sequence[Image] = (), schema: type[BaseModel] | None = None
    ) -> str:
        """The reply to one user turn: the images, then the prompt. Raises ModelError.

        Not every model can be held to `schema`, so the prompt describes it too, and `read_reply` checks it.
        """
        ...


def read_reply(reply: str, schema: type[_Reply]) -> _Reply:
    """The JSON object in a reply, fenced or not. Raises ValueError, with a fault that a model can act on."""
    try:
        return schema.model_validate_json(reply[reply.find("{") : reply.rfind("}") + 1])
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["type"] == "json_invalid":
            raise ValueError("there is no complete JSON object") from None
        raise ValueError(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
