# A part of a floor between walls and doors.
string id  # Stable.
string name  # The one that was taught; or from what stands in it, such as "kitchen"; or else such as "room 3".
geometry_msgs/Polygon outline  # Seen from above, in metres.
uint32 floor  # A count; 0 is the lowest that was seen.
geometry_msgs/Point position  # On the floor and well inside, in metres.
Opening[] doors  # To other rooms.
Opening[] frontiers  # Where its known space ends, and no wall does.
float32 explored  # From 0 to 1: the share of its edge that is wall or door.
builtin_interfaces/Time last_seen  # On the memory's clock, in seconds and nanoseconds.
