# An upright box around an object that a reply rests on.

string name
float64 confidence          # that it is what its name says, from 0 to 1
geometry_msgs/Pose pose     # the box's centre and yaw, in the frame of the reply's target_pose
geometry_msgs/Vector3 size  # metres along the box's own axes
