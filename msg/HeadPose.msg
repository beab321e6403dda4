# A head in the camera's optical frame. Its origin is midway between the centres of the eyeballs,
# with x out of the face and z up (REP-155).

Label label
geometry_msgs/Pose pose
float64[36] covariance  # row-major: position (m), then rotation about the camera's axes (rad)
