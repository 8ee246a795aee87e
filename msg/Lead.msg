# A closed container or a cover that a thing may be in.
string object_id  # The container's id.
string label  # Its likeliest word.
geometry_msgs/Point position  # In metres.
float32 chance  # From 0 to 1.
