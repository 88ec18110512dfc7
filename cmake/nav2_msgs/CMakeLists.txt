# The type of Nav2's get_costmap, which has no wheel. Only setup.py builds this; colcon uses the distro's.
cmake_minimum_required(VERSION 3.20)
project(nav2_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)
include(../drop_missing_includes.cmake)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/Costmap.msg
  msg/CostmapMetaData.msg
  srv/GetCostmap.srv
  DEPENDENCIES builtin_interfaces geometry_msgs std_msgs
)
ament_package()
