# The node on ROS 2 Jazzy. docs/install.md says how to run it.
FROM ros:jazzy-ros-base

SHELL ["/bin/bash", "-o", "pipefail", "-c"]
WORKDIR /opt/camcue

# The dependencies come first, so that a change to the code does not repeat them.
COPY package.xml src/camcue_ros/
# Ubuntu drops old versions from its archive, so a pin would soon break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends fonts-dejavu-core \
    && rosdep update --rosdistro "$ROS_DISTRO" \
    && rosdep install -y --from-paths src --ignore-src -t buildtool -t build -t exec \
    && rm -rf /var/lib/apt/lists/*

# pip reads this argument. Give it the index of torch's CPU build, for a much smaller image.
ARG PIP_EXTRA_INDEX_URL
COPY requirements/core.txt src/camcue_ros/requirements/
# Jazzy's own modules are compiled for NumPy 1.
RUN python3 -m venv --system-site-packages /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir -r src/camcue_ros/requirements/core.txt "numpy<2"

COPY . src/camcue_ros
# hadolint ignore=SC1091
RUN . /opt/ros/jazzy/setup.sh \
    && colcon build --cmake-args -DBUILD_TESTING=OFF \
    && rm -rf build log \
    && sed -i '/^exec /i source /opt/camcue/install/setup.bash --' /ros_entrypoint.sh

# The node runs on the first python3 on PATH.
ENV PATH=/opt/venv/bin:$PATH

# `ros2 launch` shuts its nodes down in order only on SIGINT.
STOPSIGNAL SIGINT
CMD ["ros2", "launch", "camcue_ros", "camcue.launch.py"]
