# The wheels' Python generator targets name an include folder that they do not ship.
function(clear_missing_includes)
  get_directory_property(targets IMPORTED_TARGETS)
  list(FILTER targets INCLUDE REGEX "__rosidl_generator_py$")
  set_target_properties(${targets} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
endfunction()
cmake_language(DEFER CALL clear_missing_includes)
