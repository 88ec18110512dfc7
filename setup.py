"""Adds the generated ROS interfaces to what pip installs. The rest is in pyproject.toml."""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from setuptools import Distribution, setup

from distutils.command.install_data import install_data  # isort: skip; setuptools provides it

ROOT = Path(__file__).resolve().parent


def install_ament_package(source: Path, ros_prefix: Path, destination: Path) -> None:
    environment = {**os.environ, "AMENT_PREFIX_PATH": str(ros_prefix), "CMAKE_PREFIX_PATH": str(ros_prefix)}
    options = [
        f"-DCMAKE_INSTALL_PREFIX={destination}",
        f"-DPython3_EXECUTABLE={sys.executable}",
        "-DBUILD_TESTING=OFF",
        "-DINSTALL_PYTHON_SOURCES=OFF",
        "--no-warn-unused-cli",
    ]
    with tempfile.TemporaryDirectory() as build:
        for arguments in (
            ["-S", str(source), "-B", build, *options],
            ["--build", build, "--parallel", str(len(os.sched_getaffinity(0)))],
            ["--install", build],
        ):
            subprocess.run(["cmake", *arguments], env=environment, check=True)


class InstallInterfaces(install_data):
    """Lays CMake's output out under the environment's prefix, as the ROS wheels do."""

    def run(self) -> None:
        super().run()
        ament = find_spec("ament_package")
        if ament is None or ament.origin is None:
            return  # This platform has no ROS wheels; every command that needs no ROS still works.
        ros_prefix = Path(ament.origin).parents[4]  # not sys.prefix, under pip's build isolation
        destination = Path(self.install_dir).resolve()
        for source in (ROOT / "cmake/tf2_msgs", ROOT):
            install_ament_package(source, ros_prefix, destination)
        (generated_init,) = destination.glob("lib*/python*/site-packages/camcue_ros/__init__.py")
        generated_init.unlink()  # It is empty, and would hide the real one.
        for pattern in ("include", "**/*.egg-info", "**/__pycache__"):
            for folder in list(destination.glob(pattern)):
                shutil.rmtree(folder)


class PlatformDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True

    def has_data(self) -> bool:
        """An editable install runs `install_data` only if this says so."""
        return True


setup(
    distclass=PlatformDistribution,
    cmdclass={"install_data": InstallInterfaces},
    data_files=[("share/camcue_ros", ["package.xml"])],
    # An editable install must be a plain path entry, for camcue_ros/__init__.py to find the generated types.
    options={"editable_wheel": {"mode": "compat"}},
)
