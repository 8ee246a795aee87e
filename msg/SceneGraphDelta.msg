# What changed in the scene graph, other than last_seen. After a gap in the sequence, take the whole graph again.
std_msgs/Header header  # The ROS time of sending, and the frame of all positions.
uint64 sequence  # A count, one more than that of the delta before.
Object[] objects  # New or changed.
Relation[] relations  # All relations that have one of those objects as their subject.
string[] removed_ids  # Objects that were merged into others, or are no longer believed to be real.
