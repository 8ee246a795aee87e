# A stretch of an object's trajectory.
string kind  # "resting", or "unobserved", which is tied to the place where it was seen last.
builtin_interfaces/Time start  # On the memory's clock, in seconds and nanoseconds.
builtin_interfaces/Time end  # On the memory's clock, in seconds and nanoseconds.
geometry_msgs/Point[] waypoints  # In metres.
string text  # One sentence.
string[] keyframe_ids  # Pictures of it during the span.
