# The wheels' Python generator targets name an include folder that they do not ship. The package's own names
# NumPy's, which CMake refuses because .venv lies in the source folder.
function(clear_includes)
  get_directory_property(imported IMPORTED_TARGETS)
  get_directory_property(own BUILDSYSTEM_TARGETS)
  set(targets ${imported} ${own})
  list(FILTER targets INCLUDE REGEX "__rosidl_generator_py$")
  set_target_properties(${targets} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
endfunction()
cmake_language(DEFER CALL clear_includes)
