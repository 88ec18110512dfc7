# The type of a grid's updates, which has no wheel. Only setup.py builds this; colcon uses the distro's.
cmake_minimum_required(VERSION 3.20)
project(map_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)
include(../drop_missing_includes.cmake)

rosidl_generate_interfaces(${PROJECT_NAME} msg/OccupancyGridUpdate.msg DEPENDENCIES std_msgs)
ament_package()
