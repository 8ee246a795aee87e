# realsense2_camera 4.54 or later, started with align_depth.enable:=true. Its depth is poor beyond 4 m.
/**:
  ros__parameters:
    colour_topic: camera/camera/color/image_raw
    depth_topic: camera/camera/aligned_depth_to_color/image_raw
    range_m: 4.0
