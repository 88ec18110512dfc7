cmake_minimum_required(VERSION 3.20)
project(camcue_ros)

option(INSTALL_PYTHON_SOURCES "Install the Python module and the camcue command. Off under pip, which does that itself." ON)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(diagnostic_msgs REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)
include(cmake/drop_missing_includes.cmake)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/Alternative.msg
  msg/Evidence.msg
  msg/Landmark.msg
  msg/MapObject.msg
  msg/Stage.msg
  srv/EditObject.srv
  srv/Frames.srv
  srv/NamedMemory.srv
  srv/Objects.srv
  srv/Overview.srv
  srv/Query.srv
  srv/Status.srv
  action/Ask.action
  DEPENDENCIES builtin_interfaces diagnostic_msgs geometry_msgs sensor_msgs std_msgs
)

install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)
install(PROGRAMS scripts/camcue DESTINATION lib/${PROJECT_NAME})

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  # Like the node, the tests run on the first python3 on PATH, which may have torch where the build's had none.
  ament_add_pytest_test(pytest test PYTHON_EXECUTABLE python3 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} TIMEOUT 3600)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()

if(INSTALL_PYTHON_SOURCES)
  # rosidl has already called ament_python_install_package for this name, so the module is laid over its output.
  # From Lyrical on, that output, with an empty __init__.py, is installed by ament_package(): this must follow it.
  ament_get_python_install_dir(python_install_dir)
  install(DIRECTORY ${PROJECT_NAME}/ DESTINATION ${python_install_dir}/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)
  install(PROGRAMS scripts/camcue DESTINATION bin)
endif()
