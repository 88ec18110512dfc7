# Another pose that fits the words.

geometry_msgs/Pose target_pose  # x forward, in the frame of the reply's target_pose
float64 confidence              # from 0 to 1
