# The robot of worlds/home.sdf, through gazebo_bridge.yaml. Its depth is +Inf past 4 m, so no more than that is free.
/**:
  ros__parameters:
    colour_topic: camera/image
    depth_topic: camera/depth_image
    world_frame: odom
    base_frame: robot/base_link
    range_m: 4.0
