file(GLOB cli_sources CONFIGURE_DEPENDS *.c commands/*.c run/*.c sandbox/*.c)
add_library(cli OBJECT ${cli_sources})
target_link_libraries(cli PUBLIC present $<TARGET_NAME_IF_EXISTS:agents>)

add_executable(unturn)
target_link_libraries(unturn PRIVATE cli)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/tui/CMakeLists.txt)
  add_subdirectory(tui)
endif()
