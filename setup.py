"""Adds ROS and the generated interfaces to what pip installs. The rest is in pyproject.toml."""

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from importlib.util import find_spec
from pathlib import Path

from setuptools import Distribution, setup

from distutils.command.install_data import install_data  # isort: skip; setuptools provides it

ROOT = Path(__file__).resolve().parent
ROS_HAS_WHEELS = sys.platform == "linux" and platform.machine() == "x86_64" and sys.version_info < (3, 15)


def requirements(name: str) -> list[str]:
    lines = (ROOT / "requirements" / name).read_text("utf-8").splitlines()
    return [requirement for line in lines if (requirement := line.partition("#")[0].strip())]


def require_build_tools() -> None:
    """Fail before a hundred wheels are downloaded, and not with CMake's words."""
    has_headers = Path(sysconfig.get_path("include"), "Python.h").is_file()
    if not (has_headers and shutil.which("make") and (os.environ.get("CXX") or shutil.which("c++"))):
        sys.exit(
            "The ROS interfaces need a C++ compiler, make and Python's headers (apt install build-essential "
            "python3-dev). To install only the commands that need no ROS, set CAMCUE_NO_ROS=1."
        )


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
        ros_prefix = Path(find_spec("ament_package").origin).parents[4]  # not sys.prefix, in pip's isolation
        destination = Path(self.install_dir).resolve()
        without_wheels = sorted(manifest.parent for manifest in ROOT.glob("cmake/*/package.xml"))
        for source in (*without_wheels, ROOT):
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


if ROS_HAS_WHEELS and os.environ.get("CAMCUE_NO_ROS") != "1":
    require_build_tools()
    setup(
        setup_requires=requirements("ros_build.txt"),
        install_requires=requirements("core.txt") + requirements("ros.txt"),
        distclass=PlatformDistribution,
        cmdclass={"install_data": InstallInterfaces},
        data_files=[("share/camcue_ros", ["package.xml"])],
        # An editable install must be a plain path entry, for the package to find its generated types.
        options={"editable_wheel": {"mode": "compat"}},
    )
else:
    setup(install_requires=requirements("core.txt"))
