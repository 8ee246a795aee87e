# What a planner is woken with.
uint64 number  # It grows, and is never given twice.
string watch_id  # The watch that it is for.
string agent  # Whose watch that is.
string kind  # An event's kind, "seen" or "entered".
builtin_interfaces/Time time  # On the memory's clock, in seconds and nanoseconds.
string text  # One sentence, and the reminder if there is one.
string[] ids  # Of the objects and rooms that bear on it, the most useful first.
float32 score  # From 0 to 1: how likely it is to matter.
bool woke  # False for an event that the trigger held back.
