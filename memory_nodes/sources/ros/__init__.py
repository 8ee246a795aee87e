"""From ROS messages to frames. Nothing here imports ROS, or knows whether messages are live or from a bag."""
