# zed_wrapper. The colour topic's name differs by release, so it is found from the depth's frame.
/**:
  ros__parameters:
    depth_topic: zed/zed_node/depth/depth_registered
    range_m: 6.0
