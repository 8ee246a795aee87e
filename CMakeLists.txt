cmake_minimum_required(VERSION 3.16)
project(spatial_memory)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
set(message_packages action_msgs builtin_interfaces geometry_msgs sensor_msgs std_msgs)
foreach(package ${message_packages})
  find_package(${package} REQUIRED)
endforeach()

option(CPP_INTERFACES "Also generate the interfaces for C++, which takes most of the build's time" ON)
if(NOT CPP_INTERFACES)
  list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
endif()

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${message_packages})

ament_python_install_package(memory_nodes)
install(DIRECTORY config launch worlds DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

set(NODES_PYTHON "${PROJECT_SOURCE_DIR}/.venv/nodes/bin/python" CACHE STRING "The Python that has the pip packages")
set(programs
  memory_node:ros.memory_node perception_node:ros.perception_node replay_node:ros.replay_node spatial-memory:cli)
foreach(program ${programs})
  string(REGEX REPLACE ":.*" "" name ${program})
  string(REGEX REPLACE ".*:" "" module ${program})
  configure_file(cmake/program.in programs/${name} @ONLY)
  install(PROGRAMS "${PROJECT_BINARY_DIR}/programs/${name}" DESTINATION lib/${PROJECT_NAME})
endforeach()
install(PROGRAMS "${PROJECT_BINARY_DIR}/programs/spatial-memory" DESTINATION bin)

ament_export_dependencies(rosidl_default_runtime ${message_packages})
ament_package()
