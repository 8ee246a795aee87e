# A standing request.
string id  # Stable.
string text  # As it was asked for.
string kind  # "change", "sight", "entry" or "matters".
string query  # How it was read: a typed query as JSON.
bool once  # Whether it ends with its first alert.
