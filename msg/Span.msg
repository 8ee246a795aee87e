# A stretch of an object's trajectory.
string kind  # "resting", "moving", or "unobserved", which is tied to the place where it was seen last.
builtin_interfaces/Time start  # On the memory's clock, in seconds and nanoseconds.
builtin_interfaces/Time end  # On the memory's clock, in seconds and nanoseconds.
geometry_msgs/Point[] waypoints  # In metres.
string text  # One sentence.
string[] keyframe_ids  # Pictures of it during the span.
builtin_interfaces/Time[] times  # Of a moving span's waypoints, in seconds and nanoseconds.
string[] captions  # What a vision-language model said of its pictures. Unlike the text, these can be wrong about anything.
