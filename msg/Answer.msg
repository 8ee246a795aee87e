# An answer with its evidence.
string status  # "answered"; "absent": seen to have gone; "unknown": never seen; "unclear": not understood.
string text  # For people.
Match[] matches  # Best first.
