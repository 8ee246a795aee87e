# What a user has decided.
string id  # For undo.
string kind  # rename, merge, split, reject, retract or pin.
string text  # For people.
string source  # Who made it.
builtin_interfaces/Time time  # By the wall clock.
string[] object_ids  # Those that it bears on.
bool undone  # Whether it was taken back.
