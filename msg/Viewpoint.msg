# A place to look from.
geometry_msgs/PoseStamped pose  # Of the robot's base, in metres, turned so that its camera faces the right way.
float32 chance  # From 0 to 1: of finding the thing from there. For a patrol, the share of all that is stale.
float32 travel  # The way there, in metres.
string room_name  # Of what it shows; empty for none.
string reason  # In words.
