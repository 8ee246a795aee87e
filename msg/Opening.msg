# A door, or a frontier.
geometry_msgs/Point position  # Its middle on the floor, in metres.
float32 width  # In metres.
string room_id  # The room behind a door; empty for a frontier.
