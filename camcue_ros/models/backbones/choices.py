"""Multiple choice, without a model's liking for one place in the list."""

from collections.abc import Sequence
from itertools import pairwise
from string import ascii_uppercase

import torch
from torch import Tensor

from camcue_ros.models.backbones.conversation import Conversation

BE_BRIEF = "\nGive a very brief answer."
ANSWER_TOKENS = 32  # enough for a brief answer
_MOST_ROTATIONS = 6
_MIN_SHARE = 0.5  # of the model's unprompted replies that must be options, for those replies to decide


def weigh_options(conversation: Conversation, options: Sequence[str]) -> Tensor:
    """Each option's probability, whatever their order. The user's turn is open, and ends with the question.

    Where the model names a one-word option by itself, it never sees a list. Otherwise it picks a letter from
    rotations of the list, so that each option has its turn in each place.
    """
    order = sorted(range(len(options)), key=options.__getitem__)
    listed = [options[index].strip() for index in order]
    weights = _unprompted(conversation, listed) if _are_distinct_words(listed) else torch.zeros(1)
    if weights.sum() < _MIN_SHARE:
        rotations = min(len(listed), _MOST_ROTATIONS)
        shifts = [step * len(listed) // rotations for step in range(rotations)]
        weights = _rotated(conversation, listed, shifts).sum(0)
    return (weights / weights.sum())[torch.tensor(order).argsort()]


def list_options(options: Sequence[str]) -> str:
    """What follows the question in the user's turn."""
    lines = [f"{ascii_uppercase[place]}. {' '.join(text.split())}\n" for place, text in enumerate(options)]
    return f"\nChoices:\n{''.join(lines)}Answer with the letter."


def letter_reply(place: int) -> str:
    return f"Answer: {ascii_uppercase[place]}"


def weigh_letters(conversation: Conversation, count: int, leads: Sequence[Sequence[Tensor]]) -> Tensor:
    """(leads, count): the probability of each listed place, in the reply that is open after each lead."""
    backbone = conversation.backbone
    replies = [backbone.reply_ids(letter_reply(place)) for place in range(count)]
    opening = backbone.embed(replies[0][:-1])
    hidden = torch.stack([each[-1] for each in conversation.branches([[*lead, opening] for lead in leads])])
    return conversation.fetch(backbone.logits_of(hidden, [reply[-1] for reply in replies])).softmax(-1)


def _are_distinct_words(options: Sequence[str]) -> bool:
    """Likelihood is unfair to longer phrases, and counts a reply of "10" for "1" too."""
    words = sorted(option.casefold() for option in options)
    return all(map(str.isalnum, words)) and not any(b.startswith(a) for a, b in pairwise(words))


def _unprompted(conversation: Conversation, words: Sequence[str]) -> Tensor:
    backbone = conversation.backbone
    replies = [backbone.reply_ids(word[0].upper() + word[1:]) for word in words]
    with conversation.aside():
        conversation.read([backbone.embed(backbone.tokenize(BE_BRIEF)), backbone.assistant_turn()])
        return torch.stack([scores.sum() for scores in conversation.likelihoods(replies)]).exp()


def _rotated(conversation: Conversation, options: list[str], shifts: Sequence[int]) -> Tensor:
    """(shifts, options) probabilities."""
    backbone, turn = conversation.backbone, conversation.backbone.assistant_turn()
    lists = [backbone.tokenize(list_options(options[shift:] + options[:shift])) for shift in shifts]
    places = weigh_letters(conversation, len(options), [[backbone.embed(ids), turn] for ids in lists])
    return torch.stack([row.roll(shift) for row, shift in zip(places, shifts, strict=True)])
