# One thing that fits a question.
string object_id  # Empty for something that was glimpsed, and is not a listed object.
string label  # The likeliest word.
float32 score  # From 0 to 1. Up to 0.5, it is a doubtful fit.
uint8 status  # Object.PRESENT or Object.ABSENT.
geometry_msgs/Point position  # In metres.
string place  # In words.
builtin_interfaces/Time time  # When it was last seen there; the memory's clock, in seconds and nanoseconds.
string keyframe_id  # The picture that shows it.
sensor_msgs/RegionOfInterest box  # Where it is in that picture, in pixels.
builtin_interfaces/Duration age  # From its time until the question, in seconds and nanoseconds.
float32 chance  # From 0 to 1: that it is there at the time of the question.
string room_name  # Empty for none.
string colour  # In words.
string detail  # What tells it from the other matches.
string source  # Who reported it; empty if it was seen.
string seen_by  # The camera that last saw it there, as "tb1:camera" in a fleet.
