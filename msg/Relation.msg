# The subject is on, in, under or near the object.
string subject_id  # An object's id.
string kind  # "on", "in", "under" or "near".
string object_id  # Another object's id.
