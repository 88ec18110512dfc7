"""Imports point down this list, never up, and only `ros/` knows ROS."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "camcue_ros"
LAYERS = [
    {"cli", "ros", "__main__"},
    {"offline", "page", "agents", "agent_calls"},
    {"backend"},
    {"pipeline", "methods", "follow_up", "results", "map_editor", "report"},
    {"grounding", "synthesis", "answering", "navigation", "stages"},
    {"perception", "language"},
    {"views"},
    {"object_map"},
    {"models", "recordings", "sim"},
    {"memory", "sensors"},
    {"geometry", "query", "config", "errors", "files", "progress", "serving", "__init__"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}
GENERATED = ("camcue_ros.msg", "camcue_ros.srv", "camcue_ros.action")


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def is_ros(module):
    top = module.split(".")[0]
    return top == "rclpy" or top.endswith(("_msgs", "_srvs", "_interfaces")) or module.startswith(GENERATED)


@pytest.mark.parametrize("layer", sorted(DEPTH))
def test_imports_point_down(layer):
    paths = [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")]
    assert paths
    for path in paths:
        for module in imports(path):
            if is_ros(module):
                assert layer == "ros", f"{path.name} imports {module}"
            elif module.startswith("camcue_ros.") and not module.endswith("__version__"):
                assert DEPTH[module.split(".")[1]] >= DEPTH[layer], f"{path.name} imports {module}"


@pytest.mark.parametrize(
    ("layer", "barred"),
    [
        ("grounding", "perception"),
        ("answering", "perception"),
        ("language", "perception"),
        ("object_map", "models"),
        ("offline/training", "offline.evaluation"),
    ],
)
def test_neighbours_that_stay_apart(layer, barred):
    modules = [module for path in PACKAGE.glob(f"{layer}/**/*.py") for module in imports(path)]
    assert modules and not [module for module in modules if module.startswith(f"camcue_ros.{barred}")]


def test_every_module_has_a_layer():
    assert {path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")} == set(
        DEPTH
    )
