import argparse

import pytest

from camcue_ros.cli.options import add_setting_arguments, settings_from
from camcue_ros.errors import SettingError

OURS = "ros__parameters: {use_sim_time: true, world_frame: odom, memory: {max_keyframes: 7}}"


@pytest.fixture
def read(tmp_path):
    def settings(text, *arguments):
        (tmp_path / "params.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
        parser = argparse.ArgumentParser()
        add_setting_arguments(parser)
        return settings_from(parser.parse_args([*arguments, "--params", str(tmp_path / "params.yaml")]))

    return settings


@pytest.mark.parametrize(
    "text",
    [
        f"/**:\n  {OURS}",
        f"\ufeffcamcue:  \r\n\r\n  {OURS}  \r\n",
        f"robot:\n  camcue:\n    {OURS}",
        f"renamed:\n  {OURS}",
        f"/robot/camcue:\n  {OURS}\namcl:\n  ros__parameters: {{world_frame: x, alpha: 1}}",
        f"/**:\n  ros__parameters: {{alpha: 1, world_frame: x}}\ncamcue:\n  {OURS}",
        "camcue:\n  ros__parameters: {world_frame: odom, memory.max_keyframes: 7}",
    ],
)
def test_the_forms_of_a_parameter_file_give_the_same_settings(read, text):
    settings = read(text)
    assert (settings.world_frame, settings.memory.max_keyframes) == ("odom", 7)


def test_another_nodes_section_is_not_ours(read):
    text = f"/**:\n  {OURS}\namcl:\n  ros__parameters: {{world_frame: x, alpha: 1}}"
    assert read(text).world_frame == "odom"


@pytest.mark.parametrize("assignment", ["memory.max_keyframes=9", "memory.max_keyframes:=9"])
def test_set_wins_over_the_file(read, assignment):
    assert read(f"/**:\n  {OURS}", "--set", assignment).memory.max_keyframes == 9


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no ros__parameters"),
        ("world_frame: odom", "world_frame is not under"),
        ("camcue:\n  ros__parameters:\n  world_frame: odom", "Indent them"),
        ("/**:\n  ros__parameters: {wold_frame: odom}", "Did you mean 'world_frame'"),
        (f"a/camcue:\n  {OURS}\nb/camcue:\n  {OURS}", "/a/camcue, /b/camcue"),
        ("camcue:\n\tros__parameters: {}", "not valid YAML.*line 2"),
        ("camcue:".encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_wrong_file_is_named_with_its_fault(read, text, message):
    with pytest.raises(SettingError, match=f"params.yaml: .*{message}"):
        read(text)


def test_set_needs_a_value(read):
    with pytest.raises(SettingError, match="KEY=VALUE"):
        read(f"/**:\n  {OURS}", "--set", "device")
