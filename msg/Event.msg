# A change that happened after one look and before another.
std_msgs/Header header  # The ROS time of sending, and the frame of both positions.
string kind  # "appeared", "moved", "disappeared" or "changed". A "moved" replaces earlier events about its two places.
string object_id  # The object's id.
string label  # The object's likeliest word.
builtin_interfaces/Time after  # The last look at the old state; the memory's clock, in seconds and nanoseconds.
builtin_interfaces/Time before  # The first look at the new state; the memory's clock, in seconds and nanoseconds.
geometry_msgs/Point[<=1] origin  # In metres; empty for "appeared".
geometry_msgs/Point[<=1] destination  # In metres; empty for "disappeared".
string text  # One sentence.
string state  # The new one, for "changed".
string actor  # Who was seen, or reported, to do it; empty if that is not known.
string source  # Who reported it; empty if it was seen.
string seen_by  # The camera that first showed the new state, as "tb1:camera" in a fleet; empty if it was reported.
