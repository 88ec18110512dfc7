# The ROS wheels on PyPI export include folders of the machine that built them, which CMake refuses.
# A distro's own packages have none, so there this changes nothing.
function(drop_missing_includes)
  get_directory_property(targets IMPORTED_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
    if(folders MATCHES "/opt/python/")
      list(FILTER folders EXCLUDE REGEX "^/opt/python/")
      set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${folders}")
    endif()
  endforeach()
endfunction()

# Deferred, because the generators import more targets as they run.
cmake_language(DEFER CALL drop_missing_includes)
