# One entry of the object map, as an upright box.

int64 id                           # lasts through new frames, loop closures, saving and loading
string kind                        # thing, wall, opening or area
string name                        # what it is: "desk"
string[] other_names               # what else it may be, likeliest first
string[] own_names                 # what a user calls it: "my work desk"
float64 confidence                 # that it is there and is what its name says, from 0 to 1
geometry_msgs/Pose pose            # the box's centre and yaw, in the frame of the reply's header
geometry_msgs/Vector3 size         # metres along the box's own axes
std_msgs/ColorRGBA colour          # alpha 0: not known
int64 rests_on -1                  # the id of what it stands on; -1: the floor, or not known
builtin_interfaces/Time first_seen # both 0 for what no frame saw
builtin_interfaces/Time last_seen
