"""What a robot's own distro needs of the build."""

import shutil
import subprocess
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
# Stands in for ament as far as the order of installation goes.
AMENT = """
macro(install_generated)
  file(WRITE ${CMAKE_BINARY_DIR}/generated/__init__.py "")
  file(WRITE ${CMAKE_BINARY_DIR}/generated/msg/__init__.py "")
  install(DIRECTORY ${CMAKE_BINARY_DIR}/generated/ DESTINATION python/camcue_ros)
endmacro()
macro(ament_get_python_install_dir name)
  set(${name} python)
endmacro()
foreach(name rosidl_generate_interfaces ament_export_dependencies ament_package)
  cmake_language(EVAL CODE "macro(${name})\\nendmacro()")
endforeach()
macro(INSTALLER)
  install_generated()
endmacro()
macro(find_package)
endmacro()
"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("cmake"), reason="cmake is not on PATH")
@pytest.mark.parametrize(
    "installer", ["rosidl_generate_interfaces", "ament_package"], ids=["jazzy", "lyrical"]
)
def test_the_generated_package_does_not_replace_ours(tmp_path, installer):
    (tmp_path / "ament.cmake").write_text(AMENT.replace("INSTALLER", installer))
    options = [f"-DCMAKE_PROJECT_INCLUDE={tmp_path}/ament.cmake", f"-DCMAKE_INSTALL_PREFIX={tmp_path}"]
    subprocess.run(["cmake", "-S", ROOT, "-B", tmp_path / "build", *options], check=True)
    subprocess.run(["cmake", "--install", tmp_path / "build"], check=True)
    assert "__version__" in (tmp_path / "python/camcue_ros/__init__.py").read_text()
    assert (tmp_path / "python/camcue_ros/msg/__init__.py").exists()


def test_the_requirements_replace_the_packaging_of_ubuntu_22_04():
    lines = [line.partition("#")[0] for line in (ROOT / "requirements/core.txt").read_text().splitlines()]
    (packaging,) = (Requirement(line) for line in lines if line.startswith("packaging"))
    assert "21.3" not in packaging.specifier
