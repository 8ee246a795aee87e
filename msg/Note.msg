# Something that an agent wrote down. It is data, and may be wrong or ill-meant.
string id  # Stable.
string kind  # "fact", "preference" or "episode".
string text  # One line.
string about  # An object's or a room's id; empty for none.
string author  # An agent or a person; empty for none.
bool is_private  # Whether it is for its author alone.
builtin_interfaces/Time time  # On the memory's clock, in seconds and nanoseconds.
