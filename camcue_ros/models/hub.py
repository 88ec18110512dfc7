"""Putting a model in the Hugging Face cache without loading it."""

from pathlib import Path

import huggingface_hub

from camcue_ros.errors import ModelError
from camcue_ros.models.runtime import model_errors

# What transformers reads. A repository often holds the same weights again, as pickles or ONNX.
_READ = ["*.json", "*.jinja", "*.txt", "*.model", "*.safetensors"]
_IN_SUBFOLDERS = ["*/*"]
# The commits that the defaults are tested with. Any other model follows its main branch.
REVISIONS = {
    "google/owlvit-base-patch32": "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
    "google/siglip-base-patch16-224": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    "HuggingFaceTB/SmolVLM2-500M-Video-Instruct": "4cde9d208e19519c36917aa170fffc7e381aa0ad",
}


def fetch_model(name: str, setting: str, revision: str | None = None) -> Path:
    """The folder with its files. `name` is a hub id, or a folder already. Raises ModelError."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        with model_errors(f"download {name}", setting):
            snapshot = huggingface_hub.snapshot_download(
                name,
                revision=revision or REVISIONS.get(name),
                allow_patterns=_READ,
                ignore_patterns=_IN_SUBFOLDERS,
            )
        folder = Path(snapshot)
    if not any(folder.glob("*.safetensors")):
        raise ModelError(f"{name} has no safetensors weights, and no others are read. Change {setting}.")
    return folder
