# Hello Robot Stretch, with the head camera. The arm is not mapped, and extends to the robot's right.
/**:
  ros__parameters:
    colour_topic: camera/color/image_raw
    depth_topic: camera/aligned_depth_to_color/image_raw
    base_frame: base_link
    body_box: [-0.3, -0.2, 0.0, 0.08, 0.2, 1.45]
    body_links: [link_lift, link_arm_l4, link_arm_l0, link_wrist_yaw, link_gripper_fingertip_left]
    range_m: 4.0
    radius_m: 0.3
    reach_m: 0.9
    heading_rad: -1.5708
