<?xml version="1.0"?>
<package format="3">
  <name>map_msgs</name>
  <version>0.0.0</version>
  <description>The type of a grid's updates, for the ROS wheels, which lack it.</description>
  <maintainer email="camcue_ros@example.org">camcue_ros maintainers</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  <depend>std_msgs</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
