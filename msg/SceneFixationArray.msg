# One message for each frame of the gaze camera, with its header.

std_msgs/Header header
SceneFixation[] fixations
