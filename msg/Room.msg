# A region of the floor.
string id  # Stable.
string name  # Such as "kitchen".
geometry_msgs/Polygon outline  # Seen from above, in metres.
