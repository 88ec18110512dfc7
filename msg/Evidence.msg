# How a reply came about.

float64 pose_confidence                   # that target_pose is the place meant, from 0 to 1
Alternative[] alternatives                # other poses that fit the words, likeliest first
float64 view_trust                        # that the imagined view is faithful, from 0 to 1
string understood                         # how the viewpoint was read
string[] unused_words                     # words of the viewpoint that played no part
Landmark[] landmarks                      # the objects that the pose and the answer rest on
builtin_interfaces/Time[] context_stamps  # the real frames behind the view, most useful first
Stage[] stages
diagnostic_msgs/KeyValue[] details        # anything else; for people to read, and the keys may change
