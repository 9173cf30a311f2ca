# Copies of the command with the fault injector in front of the C library: see inject/plan.h.
add_library(inject OBJECT inject/calls.c inject/memory.c inject/plan.c)
target_link_libraries(inject PUBLIC ${CMAKE_DL_LIBS})
target_include_directories(inject PRIVATE ${CORE_INCLUDE_DIRS})
# A sanitizer calls these functions before it is ready to check them.
target_compile_options(inject PRIVATE -fno-sanitize=all -fno-builtin -fno-profile-arcs -fno-test-coverage)
if(UNTURN_SANITIZE MATCHES "address|thread")
  target_compile_definitions(inject PRIVATE SANITIZER_ALLOCATES)
endif()

add_executable(unturn-faulty $<TARGET_OBJECTS:core>)
target_link_libraries(unturn-faulty PRIVATE cli inject)
target_link_options(unturn-faulty PRIVATE -Wl,--wrap=main)
if(COMMAND embed_libraries)
  embed_libraries(unturn-faulty)
endif()
# Exported, so that SQLite's and every other library's calls come here too.
set_target_properties(unturn-faulty PROPERTIES ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_executable(posix-only posix_only.c)
