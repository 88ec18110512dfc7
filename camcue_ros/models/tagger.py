"""A word tagger: a small frozen text encoder, low-rank adapters on it, and a recurrent head.

Beside each word it is given a hint, which is a label that may be wrong.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from camcue_ros.errors import CheckpointError
from camcue_ros.geometry.arrays import Array
from camcue_ros.models.runtime import model_errors

FORMAT_VERSION = 1

_MAX_PIECES = 5  # of a word, so that a hundred words fit in the encoder's 512 positions
_HINT_WIDTH = 48
_CONFIG_FILE, _WEIGHTS_FILE = "tagger.json", "tagger.safetensors"
_SETTING = "language.tagger"


@dataclass(frozen=True)
class TaggerConfig:
    labels: tuple[str, ...]
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    revision: str = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"  # the adapters fit these weights alone
    layers: int = 6  # of the encoder, from the first
    rank: int = 32
    head_width: int = 160
    plain_layers: int = 0  # the first ones get no adapters, so training need not go back through them


class _Adapted(nn.Module):
    """A frozen linear layer plus a trained low-rank change (LoRA)."""

    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Linear(frozen.in_features, rank, bias=False)
        self.up = nn.Linear(rank, frozen.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, features: Tensor) -> Tensor:
        return self.frozen(features) + self.up(self.down(features))


class Tagger(nn.Module):
    """Runs on the CPU, where a sentence takes milliseconds."""

    def __init__(self, config: TaggerConfig) -> None:
        super().__init__()
        self.config = config
        with model_errors(f"load the text encoder {config.encoder}", _SETTING):
            from transformers import AutoModel, AutoTokenizer

            self._tokenizer = AutoTokenizer.from_pretrained(config.encoder, revision=config.revision)
            self.encoder = AutoModel.from_pretrained(
                config.encoder,
                revision=config.revision,
                attn_implementation="eager",  # quicker on short text
            )
        del self.encoder.encoder.layer[config.layers :]
        self.encoder.requires_grad_(False)
        for parent in list(self.encoder.encoder.layer[config.plain_layers :].modules()):
            for name, child in parent.named_children():
                if isinstance(child, nn.Linear):
                    setattr(parent, name, _Adapted(child, config.rank))
        width = self.encoder.config.hidden_size
        self.dropout = nn.Dropout(0.15)
        self.hint = nn.Embedding(len(config.labels), _HINT_WIDTH)
        self.context = nn.LSTM(
            2 * width + _HINT_WIDTH, config.head_width, batch_first=True, bidirectional=True
        )
        self.classify = nn.Linear(2 * config.head_width, len(config.labels))

    def forward(self, sentences: Sequence[Sequence[str]], hints: Tensor) -> Tensor:
        """(sentences, words, labels) logits, from (sentences, words) hints; both are padded."""
        return self.head(self.encode(sentences), hints)

    def encode(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """(sentences, words, features), padded."""
        pieces, pooling = self._split(sentences)
        mask = pieces != self._tokenizer.pad_token_id
        alone = self.encoder.embeddings.word_embeddings(pieces)
        in_context = self.encoder(pieces, mask).last_hidden_state
        return pooling @ torch.cat([F.layer_norm(alone, alone.shape[-1:]), in_context], dim=-1)

    def head(self, words: Tensor, hints: Tensor) -> Tensor:
        features = self.dropout(torch.cat([words, self.hint(hints)], dim=-1))
        return self.classify(self.dropout(self.context(features)[0])).float()

    @torch.inference_mode()
    def score(self, sentences: Sequence[Sequence[str]], hints: Sequence[Sequence[int]]) -> list[Array]:
        """(words, labels) log-probabilities for each sentence, of up to a hundred words."""
        with model_errors("run the tagger", _SETTING):
            scores = self(sentences, pad_sequence([torch.tensor(row) for row in hints], True)).log_softmax(-1)
        return [rows[: len(words)].numpy().copy() for words, rows in zip(sentences, scores, strict=True)]

    def _split(self, sentences: Sequence[Sequence[str]]) -> tuple[Tensor, Tensor]:
        """Padded word pieces, and the (sentences, words, pieces) weights that average them into words."""
        tokenizer, rows = self._tokenizer, []
        longest = max(map(len, sentences))
        for sentence in sentences:
            pieces, owners = [tokenizer.cls_token_id], [-1]
            for index, ids in enumerate(tokenizer(list(sentence), add_special_tokens=False)["input_ids"]):
                kept = ids[:_MAX_PIECES] or [tokenizer.unk_token_id]
                pieces += kept
                owners += [index] * len(kept)
            rows.append((torch.tensor([*pieces, tokenizer.sep_token_id]), torch.tensor([*owners, -1])))
        padded = pad_sequence([row[0] for row in rows], True, tokenizer.pad_token_id)
        owned = pad_sequence([row[1] for row in rows], True, -1)[:, None] == torch.arange(longest)[:, None]
        return padded, owned / owned.sum(-1, keepdim=True).clamp(min=1)

    def with_labels(self, labels: tuple[str, ...]) -> "Tagger":
        """A copy for other labels, which keeps what it knows of those that both have."""
        tagger, known = Tagger(replace(self.config, labels=labels)), self.config.labels
        rows = [at for at, label in enumerate(labels) if label in known]
        weights, fresh = self.state_dict(), tagger.state_dict()
        for name in ("hint.weight", "classify.weight", "classify.bias"):
            fresh[name][rows] = weights.pop(name)[[known.index(labels[at]) for at in rows]]
        tagger.load_state_dict(weights, strict=False)
        return tagger

    def trained_parameters(self) -> dict[str, nn.Parameter]:
        return {name: value for name, value in self.named_parameters() if value.requires_grad}

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        weights = {name: value.detach().half() for name, value in self.trained_parameters().items()}
        save_file(weights, folder / _WEIGHTS_FILE)
        config = {"format_version": FORMAT_VERSION, **asdict(self.config)}
        (folder / _CONFIG_FILE).write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Tagger":
        remedy = f"Train it again, or empty {_SETTING} to use the one that is shipped."
        try:
            fields = dict(json.loads((folder / _CONFIG_FILE).read_text(encoding="utf-8-sig")))
            if (version := fields.pop("format_version", None)) != FORMAT_VERSION:
                raise ValueError(f"its format version is {version}, not {FORMAT_VERSION}")
            config = TaggerConfig(**{**fields, "labels": tuple(fields["labels"])})
            weights = load_file(folder / _WEIGHTS_FILE)
        except (OSError, ValueError, TypeError, KeyError, SafetensorError) as error:
            raise CheckpointError(f"The tagger in {folder} cannot be read: {error}. {remedy}") from error
        tagger = cls(config)
        wanted = {name: value.shape for name, value in tagger.trained_parameters().items()}
        if wanted != {name: value.shape for name, value in weights.items()}:
            raise CheckpointError(f"The weights in {folder} do not fit its {_CONFIG_FILE}. {remedy}")
        tagger.load_state_dict(weights, strict=False)
        return tagger.eval()
