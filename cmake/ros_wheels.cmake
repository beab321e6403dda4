# ROS wheels export include folders of the machine that built them, which CMake then refuses.
# This removes the ones that are not here, and changes nothing on a system install.
function(forget_absent_include_folders)
  get_directory_property(targets IMPORTED_TARGETS)
  list(FILTER targets INCLUDE REGEX "__rosidl_generator_py$")
  foreach(target IN LISTS targets)
    get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
    set(present "")
    foreach(folder IN LISTS folders)
      if(folder AND (EXISTS "${folder}" OR NOT IS_ABSOLUTE "${folder}"))
        list(APPEND present "${folder}")
      endif()
    endforeach()
    set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${present}")
  endforeach()
endfunction()

# Generating interfaces imports more targets, so this waits for the end of the file.
cmake_language(DEFER CALL forget_absent_include_folders)
