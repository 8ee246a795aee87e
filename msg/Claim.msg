# Something that the robot or a person reported, and how it stands.
string object_id  # The object's id.
string kind  # "held", "put", "there", "gone", "opened" or "closed".
builtin_interfaces/Time time  # On the memory's clock, in seconds and nanoseconds.
string source  # "robot", or a person's name.
string text  # As it was said.
string verdict  # "standing", "confirmed", "overruled", "superseded" or "failed".
