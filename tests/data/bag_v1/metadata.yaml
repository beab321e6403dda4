rosbag2_bagfile_information:
  version: 5
  storage_identifier: mcap
  starting_time:
    nanoseconds_since_epoch: 1798890423530246542
  duration:
    nanoseconds: 1337012859
  message_count: 378
  topics_with_message_count:
  - topic_metadata:
      name: /gaze_ros/session
      type: std_msgs/msg/String
      serialization_format: cdr
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\n\
        \    nsec: 4294967295\n    sec: 2147483647\n  depth: 1\n  durability: 1\n\
        \  history: 1\n  lifespan:\n    nsec: 4294967295\n    sec: 2147483647\n  liveliness:\
        \ 1\n  liveliness_lease_duration:\n    nsec: 4294967295\n    sec: 2147483647\n\
        \  reliability: 1\n"
    message_count: 13
  - topic_metadata:
      name: /gaze_ros/camera_info
      type: sensor_msgs/msg/CameraInfo
      serialization_format: cdr
      offered_qos_profiles: ''
    message_count: 65
  - topic_metadata:
      name: /gaze_ros/head_poses
      type: gaze_ros/msg/HeadPoseArray
      serialization_format: cdr
      offered_qos_profiles: ''
    message_count: 60
  - topic_metadata:
      name: /gaze_ros/gaze
      type: gaze_ros/msg/GazeArray
      serialization_format: cdr
      offered_qos_profiles: ''
    message_count: 60
  - topic_metadata:
      name: /gaze_ros/attention
      type: gaze_ros/msg/AttentionArray
      serialization_format: cdr
      offered_qos_profiles: ''
    message_count: 60
  - topic_metadata:
      name: /tf
      type: tf2_msgs/msg/TFMessage
      serialization_format: cdr
      offered_qos_profiles: ''
    message_count: 60
  - topic_metadata:
      name: /gaze_ros/fixations
      type: gaze_ros/msg/FixationArray
      serialization_format: cdr
      offered_qos_profiles: ''
    message_count: 60
  compression_format: ''
  compression_mode: ''
  relative_file_paths:
  - bag_v1_0.mcap
  files:
  - path: bag_v1_0.mcap
    starting_time:
      nanoseconds_since_epoch: 1798890423530246542
    duration:
      nanoseconds: 1337012859
    message_count: 378
