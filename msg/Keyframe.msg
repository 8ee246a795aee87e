# One upright, rectified RGB-D picture.
string id  # Empty for a picture that is not stored.
geometry_msgs/PoseStamped pose  # Its time on the memory's clock, and the pose of its optical frame, in metres.
sensor_msgs/CameraInfo camera_info  # Of the colour picture, in pixels.
sensor_msgs/CompressedImage colour  # JPEG.
sensor_msgs/CompressedImage depth  # 16-bit PNG of the same view, in millimetres. A stored one has fewer pixels.
