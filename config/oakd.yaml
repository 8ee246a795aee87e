# depthai_ros_driver's camera.launch.py, whose depth is aligned to colour.
/**:
  ros__parameters:
    colour_topic: oak/rgb/image_raw
    depth_topic: oak/stereo/image_raw
    range_m: 4.0
