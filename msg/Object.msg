# One real thing: where it is, or where it was before it was seen to be gone.
uint8 PRESENT=0  # Last seen in place. It may be out of view now.
uint8 ABSENT=1  # Its place was seen empty.

string id  # Stable. It keeps resolving after a merge.
string label  # The likeliest word.
uint8 status  # PRESENT or ABSENT.
float32 confidence  # From 0 to 1: that it is real and rightly named.
geometry_msgs/Point position  # Centre of its box, in metres.
geometry_msgs/Vector3 size  # Edges of its axis-aligned box, in metres.
string room  # A room's id; empty for none.
string place  # In words, such as "on the table, next to the sofa".
builtin_interfaces/Time first_seen  # On the memory's clock, in seconds and nanoseconds.
builtin_interfaces/Time last_seen  # On the memory's clock, in seconds and nanoseconds.
string keyframe_id  # Its best picture.
sensor_msgs/RegionOfInterest box  # Where it is in that picture, in pixels.
string room_name  # Empty for none.
string colour  # In words.
string state  # "open", "closed", "on" or "off"; empty where that cannot be told.
string name  # The one that was taught; empty for none.
string source  # Who reported it; empty if it was seen.
string seen_by  # The camera that saw it last, as "tb1:camera" in a fleet.
