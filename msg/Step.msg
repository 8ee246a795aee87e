# One thing for the robot to do.
string action  # "search", "go", "open", "clear" or "pick up".
string object_id  # Empty for a container that is known by its name alone.
geometry_msgs/Point position  # In metres.
string text  # For people and language models.
Claim[] failures  # The attempts at it that have failed since it last worked.
