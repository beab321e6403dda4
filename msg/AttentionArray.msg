# One message for each frame, with its header. It is empty if there is no face.

std_msgs/Header header
Attention[] people
JointAttention[] joint
Anchor[] anchors
Screen screen
