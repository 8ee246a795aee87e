# An answer with its evidence.
string status  # "answered"; "absent": seen to have gone; "unknown": never seen; "unclear": not all could be used.
string text  # For people.
Match[] matches  # Best first.
Event[] events  # For a question about changes; the latest first.
Passer[] passers  # For a question about people or animals; the latest first.
uint32 count  # A count of what fits. The lists are cut at 50.
string[] unused  # What the question said, and could not be used. The status is then "unclear".
string query  # How the question was read: a typed query as JSON.
Note[] notes  # Those that bear on the question or on its matches, best first.
