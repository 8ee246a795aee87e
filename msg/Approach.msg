# How the robot comes up to a thing. What is left empty or 0 is taken from the node's parameters.
float32 reach  # The most from the robot's centre to the thing's nearest point, seen from above, in metres.
float32 radius  # Of a round footprint, in metres.
geometry_msgs/Polygon footprint  # In the base frame, in metres. It replaces the radius.
float32[<=1] heading  # The thing's bearing from the robot, in radians: 0 is ahead, and -1.57 to the right.
