name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  PIP_NO_CACHE_DIR: "1"  # a runner has no room for a second copy of torch

jobs:
  make:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface
          key: models-${{ hashFiles('config/camcue.yaml') }}
      - run: make test

  colcon:
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy]
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: ros:${{ matrix.distro }}-ros-base
      options: --shm-size=1g
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/camcue_ros
      - name: Install the dependencies
        run: |
          apt-get update
          apt-get install -y --no-install-recommends fonts-dejavu-core
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install -y --from-paths src --ignore-src
          python3 -m venv --system-site-packages /opt/venv
          /opt/venv/bin/pip install --upgrade pip
          /opt/venv/bin/pip install -r src/camcue_ros/requirements/core.txt "numpy<2" \
            "pytest>=7" hypothesis psutil pyarrow tensorboard playwright "mcp>=2.3,<3" "viser>=1.1.1,<1.2"
      - name: Build
        run: |
          source /opt/ros/${{ matrix.distro }}/setup.bash
          colcon build
      - name: Test, with the launch file
        run: |
          source install/setup.bash
          export PATH="/opt/venv/bin:$PATH"
          ros2 launch camcue_ros camcue.launch.py --show-args
          colcon test --event-handlers console_direct+ --return-code-on-test-failure
