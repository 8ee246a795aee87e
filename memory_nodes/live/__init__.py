"""A memory that is fed by a running robot, on threads of its own. Nothing here imports ROS."""
