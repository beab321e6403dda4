# One message for each frame, with its header. It is empty if there is no face.

std_msgs/Header header
HeadPose[] heads
