"""Train the viewpoint tagger, and compare it with the rules on the sentences that it never saw."""

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TypeVar

import torch
import torch.nn.functional as F
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from camcue_ros.errors import CamCueError
from camcue_ros.language.viewpoint import rules
from camcue_ros.language.viewpoint.decoding import decode
from camcue_ros.language.viewpoint.tagged import MAX_WORDS, SHIPPED, TaggerParser
from camcue_ros.language.viewpoint.tags import Tag
from camcue_ros.language.words import read_words
from camcue_ros.models.tagger import Tagger, TaggerConfig
from camcue_ros.offline.training.augment import Augmenter
from camcue_ros.offline.training.corpus import Sentence, read_corpus
from camcue_ros.offline.training.sqa3d import read_train_rows
from camcue_ros.offline.training.weak_labels import WeakSentence, label
from camcue_ros.progress import Progress, silent

_Item = TypeVar("_Item")
_Example = tuple[list[str], Sequence[Tag | None]]
_EPOCHS = 28
_BATCH_SIZE = 24
_LEARNING_RATE = 3e-3
_PADDING = -100
_LABELS = list(Tag)
_REPEATS = 4  # passes over the encoder's cached outputs; and copies of a sentence with a new tag
_WITHOUT_HINTS = 0.25  # of the sentences, so that the tagger can do without them


def train(
    sentences: Sequence[Sentence],
    epochs: int,
    seed: int = 0,
    bfloat16: bool = False,
    progress: Progress = silent,
    weak: Sequence[WeakSentence] = (),
    start: Path | None = None,
) -> Tagger:
    """Each of the `weak` sentences is in one epoch. From a `start`, only the head is trained further."""
    torch.manual_seed(seed)
    labels = tuple(tag.value for tag in _LABELS)
    tagger = Tagger.load(start) if start else Tagger(TaggerConfig(labels))
    newer = {tag for tag in _LABELS if tag.value not in tagger.config.labels}
    sentences = [each for each in sentences for _ in range(_REPEATS if newer & {*each.tags} else 1)]
    tagger = (tagger.with_labels(labels) if newer else tagger).train()
    tagger.encoder.eval()  # its dropout is slow on a CPU, and the augmentation does that job
    parameters = list(tagger.trained_parameters().values())
    batches = list(_batches(sentences, weak, epochs, seed))

    @cache
    def prepared(number: int) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor | None]:
        """Hints, targets and, where the encoder is not trained, its output."""
        texts, tags = zip(*batches[number], strict=True)
        with torch.no_grad():
            encoded = tagger.encode(texts).half() if start else None
        return _indices([rules.tag_words(words) for words in texts], 0), _indices(tags, _PADDING), encoded

    order = [
        number for _ in range(_REPEATS if start else 1) for number in torch.randperm(len(batches)).tolist()
    ]
    optimiser = torch.optim.AdamW(
        parameters, _LEARNING_RATE / (2 if start else 1), weight_decay=0.05, fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: _pace(step / len(order)))
    for number in progress(order, "Training", len(order)):
        hints, targets, encoded = prepared(number)
        hints = hints.masked_fill(torch.rand(len(hints), 1) < _WITHOUT_HINTS, _LABELS.index(Tag.NONE))
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            words = (
                tagger.encode([text for text, _ in batches[number]]) if encoded is None else encoded.float()
            )
            logits = tagger.head(words, hints)
        loss = F.cross_entropy(logits.transpose(1, 2), targets, ignore_index=_PADDING, label_smoothing=0.03)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimiser.step()
        schedule.step()
    return tagger.eval()


def _indices(rows: Sequence[Sequence[Tag | None]], padding: int) -> torch.Tensor:
    indices = [torch.tensor([_LABELS.index(tag) if tag else padding for tag in row]) for row in rows]
    return pad_sequence(indices, True, padding)


def _pace(done: float) -> float:
    """A short warm-up, then a straight line down to nothing."""
    return min(0.05 + done / 0.05, 1 - done)


def _batches(
    sentences: Sequence[Sentence], weak: Sequence[WeakSentence], epochs: int, seed: int
) -> Iterator[list[_Example]]:
    """Each of like lengths, since padding costs as much as words do."""
    augmenter = Augmenter(sentences, seed)
    for epoch in range(epochs):
        examples: list[_Example] = [*map(augmenter.vary, sentences)]
        examples += [(each.words, each.tags) for each in weak[epoch::epochs] if any(each.tags)]
        examples.sort(key=lambda example: len(example[0]))
        batches = [examples[at : at + _BATCH_SIZE] for at in range(0, len(examples), _BATCH_SIZE)]
        yield from batches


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
    parser.add_argument(
        "--sqa3d", type=Path, help="a folder with SQA3D's cases.jsonl, to learn from its text"
    )
    parser.add_argument(
        "--start", type=Path, help="a tagger whose head to train further, which is far quicker"
    )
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
            weak = _weak_sentences(args.sqa3d, args.start or SHIPPED) if args.sqa3d else []
            train(seen, args.epochs, args.seed, args.bfloat16, _progress_bar, weak, args.start).save(args.out)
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


def _weak_sentences(folder: Path, teacher: Path) -> list[WeakSentence]:
    cases, parser = read_train_rows(folder, "cases"), TaggerParser(teacher)
    texts = dict.fromkeys(case["viewpoint"] for case in cases)
    sentences = sorted(filter(None, (read_words(text)[:MAX_WORDS] for text in texts)), key=len)
    batches = [sentences[at : at + 4 * _BATCH_SIZE] for at in range(0, len(sentences), 4 * _BATCH_SIZE)]
    return [
        label(words, tags)
        for batch in _progress_bar(batches, "Labelling")
        for words, tags in zip(batch, parser.tag_batch(batch), strict=True)
    ]


def _progress_bar(items: Iterable[_Item], label: str, total: int | None = None) -> Iterable[_Item]:
    return tqdm(items, label, total, disable=None)


if __name__ == "__main__":
    sys.exit(main())
