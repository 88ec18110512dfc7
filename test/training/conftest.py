import pytest
from support.backbones import write_tiny_backbone

from camcue_ros.cli.main import main


@pytest.fixture(scope="session")
def curated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("curated")
    flags = ["--simulate", "1", "--seed", "1", "--frames", "60", "--per-group", "2", "--held-out", "0.3"]
    assert main(["curate", *flags, "--out", str(folder)]) == 0
    return folder


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The settings of a run that takes a second."""
    shape = {"ray_patch_width": 8, "slots": 4, "heads": 2, "query_width": 16, "lora_rank": 2}
    return {f"shape.{name}": value for name, value in shape.items()} | {
        "backbone": write_tiny_backbone("smolvlm", tmp_path_factory.mktemp("backbone")),
        "steps": 3,
        "batch_size": 4,
        "device_batch": 1,
        "head_start.steps": 3,
        "head_start.batch_size": 4,
        "head_start.settling": 2,
        "pose_rate": 1e-3,
        "lora_rate": 1e-3,
        "mixed_context": 0.5,
        "unposed_every": 2,
        "validate_every": 3,
        "validation_size": 2,
        "save_every": 0,
        "precision": "float32",
    }
