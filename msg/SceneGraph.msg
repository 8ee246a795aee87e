# All objects, present or absent, their relations, and the rooms.
std_msgs/Header header  # The ROS time of sending, and the frame of all positions.
uint64 sequence  # A count, that of the last delta that it includes; 0 in a service's reply.
Object[] objects  # In the order in which they were first seen.
Relation[] relations  # Between present objects.
Room[] rooms  # With their doors and frontiers.
