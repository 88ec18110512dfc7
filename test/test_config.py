from pathlib import Path

import pytest

from camcue_ros.config import Settings, entries, override
from camcue_ros.config.reference import parameter_file
from camcue_ros.errors import SettingError


def test_the_shipped_parameter_file_holds_the_defaults():
    shipped = (Path(__file__).parents[1] / "config" / "camcue.yaml").read_text(encoding="utf-8")
    assert shipped == parameter_file(), "run: python -m camcue_ros.config.reference > config/camcue.yaml"


def test_every_default_is_allowed_by_its_own_limits():
    assert override(Settings(), {entry.name: entry.value for entry in entries(Settings())}) == Settings()


def test_text_and_typed_values_mean_the_same():
    typed = {"memory.max_keyframes": 50, "camera.seated_height": 1, "input.use_depth": False}
    settings = override(Settings(), typed)
    assert settings == override(Settings(), {name: str(value).lower() for name, value in typed.items()})
    assert (settings.memory.max_keyframes, settings.camera.seated_height) == (50, 1.0)
    assert settings.input.use_depth is False


@pytest.mark.parametrize(
    "name, value, remedy",
    [
        ("memory.max_keyframe", 5, "Did you mean 'memory.max_keyframes'"),
        ("input.max_keyframes", 5, "Did you mean 'memory.max_keyframes'"),
        ("WORLD_FRAME", "odom", "Did you mean 'world_frame'"),
        ("memory.max_keyframes", "many", "a whole number"),
        ("memory.max_keyframes", 2.5, "a whole number"),
        ("memory.max_keyframes", 0, "from 2 to"),
        ("camera.standing_height", "nan", "a number"),
        ("synthesis.method", "magic", "auto, reprojection, lvsm"),
    ],
)
def test_a_wrong_setting_is_refused_with_the_remedy(name, value, remedy):
    with pytest.raises(SettingError, match=remedy):
        override(Settings(), {name: value})
