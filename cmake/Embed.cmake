# UNTURN_EMBED: the command starts around every tool call, and loading five shared libraries is a
# fifth of a checkpoint that finds no change. So it takes them from their archives, where those link.

include(CheckCSourceCompiles)

function(embed_libraries program)
  foreach(name ${CORE_LIBRARIES} ${JSON_LIBRARIES})
    find_library(archive_${name} lib${name}.a HINTS ${CORE_LIBRARY_DIRS} ${JSON_LIBRARY_DIRS})
    if(NOT archive_${name})
      return()
    endif()
    list(APPEND archives ${archive_${name}})
  endforeach()
  set(CMAKE_REQUIRED_LIBRARIES -Wl,--whole-archive ${archives} -Wl,--no-whole-archive m Threads::Threads)
  check_c_source_compiles("int main(void) { return 0; }" archives_link)
  if(archives_link)
    # Ahead of the shared ones, which are then left unused.
    get_target_property(others ${program} LINK_LIBRARIES)
    set_target_properties(${program} PROPERTIES LINK_LIBRARIES "${archives};${others};m")
    target_link_options(${program} PRIVATE LINKER:--as-needed)
  endif()
endfunction()
