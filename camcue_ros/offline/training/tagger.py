"""Train the viewpoint tagger, and compare it with the rules on the sentences that it never saw."""

import argparse
import random
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import torch
import torch.nn.functional as F
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from camcue_ros.errors import CamCueError
from camcue_ros.language.viewpoint import rules
from camcue_ros.language.viewpoint.decoding import decode
from camcue_ros.language.viewpoint.tagged import SHIPPED, TaggerParser
from camcue_ros.language.viewpoint.tags import Tag
from camcue_ros.models.tagger import Tagger, TaggerConfig
from camcue_ros.offline.training.augment import Augmenter
from camcue_ros.offline.training.corpus import Sentence, read_corpus
from camcue_ros.progress import Progress, silent

_Item = TypeVar("_Item")
_Example = tuple[list[str], list[Tag]]
_EPOCHS = 28
_BATCH_SIZE = 12
_LEARNING_RATE = 3e-3
_PADDING = -100
_LABELS = list(Tag)
_WITHOUT_HINTS = 0.25  # of the sentences, so that the tagger can do without them


def train(
    sentences: Sequence[Sentence],
    epochs: int,
    seed: int = 0,
    bfloat16: bool = False,
    progress: Progress = silent,
) -> Tagger:
    torch.manual_seed(seed)
    tagger = Tagger(TaggerConfig(tuple(tag.value for tag in _LABELS))).train()
    tagger.encoder.eval()  # its dropout is slow on a CPU, and the augmentation does that job
    parameters = list(tagger.trained_parameters().values())
    batches = list(_batches(sentences, epochs, seed))
    optimiser = torch.optim.AdamW(parameters, _LEARNING_RATE, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: _pace(step / len(batches)))
    for batch in progress(batches, "Training", len(batches)):
        texts, tags = zip(*batch, strict=True)
        hints = _indices([rules.tag_words(words) for words in texts], padding=0)
        hints[torch.rand(len(batch)) < _WITHOUT_HINTS] = _LABELS.index(Tag.NONE)
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            logits = tagger(texts, hints)
        targets = _indices(tags, _PADDING)
        loss = F.cross_entropy(logits.transpose(1, 2), targets, ignore_index=_PADDING, label_smoothing=0.03)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimiser.step()
        schedule.step()
    return tagger.eval()


def _indices(rows: Sequence[Sequence[Tag]], padding: int) -> torch.Tensor:
    return pad_sequence([torch.tensor([_LABELS.index(tag) for tag in row]) for row in rows], True, padding)


def _pace(done: float) -> float:
    """A short warm-up, then a straight line down to nothing."""
    return min(0.05 + done / 0.05, 1 - done)


def _batches(sentences: Sequence[Sentence], epochs: int, seed: int) -> Iterator[list[_Example]]:
    """Each of like lengths, since padding costs as much as words do."""
    augmenter, shuffler = Augmenter(sentences, seed), random.Random(seed)
    for _ in range(epochs):
        examples = sorted(map(augmenter.vary, sentences), key=lambda example: len(example[0]))
        batches = [examples[at : at + _BATCH_SIZE] for at in range(0, len(examples), _BATCH_SIZE)]
        yield from shuffler.sample(batches, len(batches))


def compare(
    tag_words: Callable[[Sequence[str]], list[Tag]], sentences: Sequence[Sentence]
) -> dict[str, float]:
    """Agreement with what the labels decode to. A constraint counts only if all of it is the same."""
    found = wanted = right = whole = 0
    for sentence in sentences:
        truth, guess = (
            decode(sentence.words, sentence.tags),
            decode(sentence.words, tag_words(sentence.words)),
        )
        found, wanted = found + len(guess.constraints), wanted + len(truth.constraints)
        right += len(set(guess.constraints) & set(truth.constraints))
        whole += set(guess.constraints) == set(truth.constraints)
    return {
        "precision": right / max(found, 1),
        "recall": right / max(wanted, 1),
        "whole": whole / len(sentences),
    }


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m camcue_ros.offline.training.tagger", description=__doc__)
    parser.add_argument(
        "--out", type=Path, help="where to write it; without this, only score the shipped one"
    )
    parser.add_argument("--corpus", type=Path, action="append", default=[], help="more marked-up viewpoints")
    parser.add_argument("--epochs", type=int, default=_EPOCHS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--bfloat16", action="store_true", help="quicker on a CPU that has it, slower elsewhere"
    )
    args = parser.parse_args(argv)
    if args.epochs < 1:
        parser.error("--epochs must be at least 1")
    try:
        corpus = read_corpus(args.corpus)
        if args.out:
            args.out.mkdir(parents=True, exist_ok=True)  # fail before the training, not after it
            seen = [sentence for sentence in corpus if not sentence.is_unseen]
            train(seen, args.epochs, args.seed, args.bfloat16, _progress_bar).save(args.out)
        unseen = [sentence for sentence in corpus if sentence.is_unseen]
        print(f"{len(unseen)} unseen viewpoints of {len(corpus)}")
        for name, tag_words in (
            ("rules", rules.tag_words),
            ("tagger", TaggerParser(args.out or SHIPPED).tag_words),
        ):
            print(f"{name:8}", *(f"{key} {value:.1%} " for key, value in compare(tag_words, unseen).items()))
    except (CamCueError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


def _progress_bar(items: Iterable[_Item], label: str, total: int | None = None) -> Iterable[_Item]:
    return tqdm(items, label, total, disable=None)


if __name__ == "__main__":
    sys.exit(main())
