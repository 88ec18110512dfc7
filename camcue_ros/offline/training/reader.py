"""Train the question reader on sentences drawn from the templates."""

import argparse
import random
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from camcue_ros.errors import CamCueError
from camcue_ros.language.question.labels import ASKS, LABELS, ROLES, SLOTS, Ask, Role, Slot
from camcue_ros.models.tagger import Tagger, TaggerConfig
from camcue_ros.offline.training.grammar import TEMPLATES, Example, Grammar

_NETWORK = TaggerConfig(LABELS, rank=24, head_width=128, plain_layers=3)
_IGNORED = -100
_INDEX = {(type(label), label): index for kind in (Ask, Slot, Role) for index, label in enumerate(kind)}


@dataclass(frozen=True)
class Recipe:
    sentences: int = 120_000  # each is drawn afresh and seen once
    batch_size: int = 24
    sorted_together: int = 40  # batches, so that each holds sentences of one length
    longest: int = 36  # words
    learning_rate: float = 3e-3
    warm_up: float = 0.03  # of the steps
    weight_decay: float = 0.05
    ask_weight: float = 0.5
    saved_every: int = 250  # steps


def train(grammar: Grammar, recipe: Recipe, out: Path, start: Tagger | None = None) -> None:
    """Writes the reader to `out` as it goes, so that a run that is cut short can be taken up again."""
    tagger = (start or Tagger(_NETWORK)).train()
    tagger.encoder.eval()  # its dropout is slow on a CPU, and no sentence comes twice
    parameters = list(tagger.trained_parameters().values())
    steps = max(1, recipe.sentences // recipe.batch_size)
    optimiser = torch.optim.AdamW(
        parameters, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (recipe.warm_up * steps), 1 - step / steps)
    )
    bar = tqdm(range(steps), "Training", mininterval=5)
    for step, batch in zip(bar, _batches(grammar, recipe), strict=False):
        texts = [[word for word, _, _ in example.words] for example in batch]
        logits = tagger(texts, torch.zeros(len(batch), max(map(len, texts)), dtype=torch.long))
        loss = _loss(logits, batch, recipe)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimiser.step()
        schedule.step()
        bar.set_postfix(loss=f"{loss.item():.3f}", refresh=False)
        if (steps - 1 - step) % recipe.saved_every == 0:
            tagger.save(out)


def _batches(grammar: Grammar, recipe: Recipe) -> Iterator[list[Example]]:
    shuffler, size = random.Random(0), recipe.batch_size
    while True:
        drawn = (grammar.draw() for _ in range(size * recipe.sorted_together))
        examples = sorted((e for e in drawn if len(e.words) <= recipe.longest), key=lambda e: len(e.words))
        batches = [examples[at : at + size] for at in range(0, len(examples), size)]
        yield from shuffler.sample(batches, len(batches))


def _loss(logits: Tensor, batch: Sequence[Example], recipe: Recipe) -> Tensor:
    asks = torch.tensor([_INDEX[Ask, example.ask] for example in batch])
    slots, roles = (
        pad_sequence([torch.tensor(_targets(example, kind)) for example in batch], True, _IGNORED)
        for kind in (Slot, Role)
    )
    by_word = sum(
        F.cross_entropy(logits[..., group].transpose(1, 2), targets, reduction="sum")
        for group, targets in ((SLOTS, slots), (ROLES, roles))
    )
    return recipe.ask_weight * F.cross_entropy(logits[:, 0, ASKS], asks) + by_word / roles.numel()


def _targets(example: Example, kind: type[Slot] | type[Role]) -> list[int]:
    if not example.is_tagged:
        return [_IGNORED] * len(example.words)
    if kind is Role:
        return [_INDEX[Role, role] for _, _, role in example.words]
    outside = (Role.NONE, Role.VIEWPOINT)
    return [_IGNORED if role in outside else _INDEX[Slot, slot] for _, slot, role in example.words]


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m camcue_ros.offline.training.reader", description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="folder to write it to")
    parser.add_argument("--templates", type=Path, action="append", default=[], help="a folder of more")
    parser.add_argument("--start", type=Path, help="a reader to go on from")
    parser.add_argument("--sentences", type=int, default=Recipe.sentences)
    parser.add_argument("--learning-rate", type=float, default=Recipe.learning_rate)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args(argv)
    torch.manual_seed(args.seed)
    try:
        args.out.mkdir(parents=True, exist_ok=True)  # fail before the training, not after it
        grammar = Grammar((TEMPLATES, *args.templates), args.seed)
        start = Tagger.load(args.start) if args.start else None
        train(grammar, Recipe(args.sentences, learning_rate=args.learning_rate), args.out, start)
    except (CamCueError, OSError, ValueError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
