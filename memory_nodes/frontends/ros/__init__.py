"""The ROS 2 nodes: wiring between rclpy and the library."""
