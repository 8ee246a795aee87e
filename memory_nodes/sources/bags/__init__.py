"""ROS 1 and ROS 2 bags. Files are read from front to back, so one that was cut off needs no repair."""
