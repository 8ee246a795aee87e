# TurtleBot 4. Its camera sends no depth until i_pipeline_type is RGBD in turtlebot4_bringup's oakd_*.yaml.
# The topics are found, since they differ between the robot and its simulator.
/**:
  ros__parameters:
    base_frame: base_link
    range_m: 4.0
    radius_m: 0.2
