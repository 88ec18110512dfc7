"""Putting a model in the Hugging Face cache without loading it."""

from pathlib import Path

from camcue_ros.errors import ModelError
from camcue_ros.models.downloads import HubFiles, require_without_waiting
from camcue_ros.models.runtime import model_errors

_WEIGHTS = "*.safetensors"
# What transformers reads. A repository often holds the same weights again, as pickles or ONNX.
_READ = ("*.json", "*.jinja", "*.txt", "*.model", _WEIGHTS)
_IN_SUBFOLDERS = ("*/*",)
# The commits of the models that the defaults choose. Any other model follows its main branch.
REVISIONS = {
    "google/owlvit-base-patch32": "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
    "google/siglip-base-patch16-224": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    "HuggingFaceTB/SmolVLM2-500M-Video-Instruct": "4cde9d208e19519c36917aa170fffc7e381aa0ad",
    "HuggingFaceTB/SmolVLM2-2.2B-Instruct": "482adb537c021c86670beed01cd58990d01e72e4",
    "Qwen/Qwen2.5-VL-7B-Instruct": "cc594898137f460bfe9f0759e9844b3ce807cfb5",
}


def fetch_model(name: str, setting: str, revision: str | None = None) -> Path:
    """The folder with its files. `name` is a hub id, or a folder already. Raises ModelError."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        with model_errors(f"download {name}", setting):
            folder = _files_of(name, revision).fetch()
    if not any(folder.glob(_WEIGHTS)):
        raise ModelError(f"{name} has no safetensors weights, and no others are read. Change {setting}.")
    return folder


def require_model(name: str) -> None:
    """On a serving thread, raise StillDownloadingError until the model has arrived in the background."""
    if not Path(name).expanduser().is_dir():
        require_without_waiting(_files_of(name), _WEIGHTS)


def _files_of(name: str, revision: str | None = None) -> HubFiles:
    return HubFiles(name, revision or REVISIONS.get(name), _READ, _IN_SUBFOLDERS)
