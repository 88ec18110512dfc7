"""The ROS 2 edge. Only this package imports rclpy or generated messages."""
