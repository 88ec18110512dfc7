"""ROS messages to posed frames, the same code live and from bags."""
