# Builds the definitions of a package that has no wheel. Their fields are those of Jazzy's, so their hashes agree.
cmake_minimum_required(VERSION 3.16)
project(@NAME@)
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
file(GLOB interfaces RELATIVE "${PROJECT_SOURCE_DIR}" msg/*.msg action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES geometry_msgs)
ament_package()
