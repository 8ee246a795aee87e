# One unbroken sight of a person or an animal. Nothing says whether two are of the same one.
string label  # Such as "person" or "cat".
builtin_interfaces/Time start  # On the memory's clock, in seconds and nanoseconds.
builtin_interfaces/Time end  # On the memory's clock, in seconds and nanoseconds.
geometry_msgs/Point[] waypoints  # In metres.
string text  # One sentence.
