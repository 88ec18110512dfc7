"""What the install routes need, as far as it shows without installing."""

import re
import subprocess
import sys
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest
from support.manual import table

from camcue_ros.cli.download import model_settings
from camcue_ros.cli.main import main
from camcue_ros.config import Settings, entries

ROOT = Path(__file__).parents[1]


def test_a_wheel_would_hold_every_file_of_the_package():
    (patterns,) = re.findall(r'^"\*" = \[(.+)\]', (ROOT / "pyproject.toml").read_text(), re.M)
    patterns = ["*.py", "*.pyc", *re.findall('"(.+?)"', patterns)]
    files = [path for path in (ROOT / "camcue_ros").rglob("*") if path.is_file()]
    assert [path for path in files if not any(map(path.match, patterns))] == []


def test_rosdep_would_install_every_ros_package_that_is_imported():
    sources = "\n".join(path.read_text("utf-8") for path in (ROOT / "camcue_ros").rglob("*.py"))
    imported = set(re.findall(r"^\s*(?:from|import) (rclpy|\w+_(?:msgs|srvs|interfaces))\b", sources, re.M))
    manifest = ElementTree.parse(ROOT / "package.xml").getroot()
    assert "tf2_msgs" in imported
    assert imported <= {entry.text for entry in manifest if entry.tag in ("depend", "exec_depend")}


@pytest.mark.parametrize("path", [".github/workflows/test.yml", "docs/install.md"])
def test_under_colcon_the_tests_get_all_that_they_import(path):
    (listed,) = re.findall(r"^dev = \[(.+?)\]", (ROOT / "pyproject.toml").read_text(), re.M | re.S)
    needed = set(re.findall('"(.+?)"', listed)) - {"mypy", "ruff", "types-PyYAML", "pytest"}
    (command,) = re.findall(r'"pytest>=7"(.+)', (ROOT / path).read_text("utf-8"))
    assert needed <= set(re.findall(r'[^\s"`]+', command))


def test_pip_builds_every_interface_package_that_has_no_wheel():
    wheels = (ROOT / "requirements/constraints.txt").read_text()
    manifest = ElementTree.parse(ROOT / "package.xml").getroot()
    needed = {entry.text for entry in manifest.iter("exec_depend") if entry.text.endswith("_msgs")}
    without = {name for name in needed if f"ros-{name.replace('_', '-')}==" not in wheels}
    assert without == {path.parent.name for path in ROOT.glob("cmake/*/COLCON_IGNORE")}


@pytest.mark.parametrize("command", ["node", "demo", "play sim", "query --viewpoint here"])
def test_without_ros_a_live_command_says_how_to_get_it(command, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    assert main(command.split()) == 1
    assert "needs ROS 2" in capsys.readouterr().err


@pytest.mark.slow
def test_under_colcon_a_forgotten_environment_is_named():
    bare_python = [sys.executable, "-I", "-S"]
    result = subprocess.run([*bare_python, ROOT / "scripts/camcue", "node"], capture_output=True, text=True)
    assert result.returncode == 1
    assert "Activate the virtual environment" in result.stderr


def test_the_manual_names_the_models_that_the_defaults_download():
    rows = {name: row[1] for row in table("models.md", "Models, licences and memory") for name in row[0]}
    for entry in entries(Settings()):
        if entry.name in rows and entry.value not in ("", "auto"):
            assert rows[entry.name][0] == entry.value
    assert set(model_settings(Settings(), for_gpu=True)) <= rows.keys()
