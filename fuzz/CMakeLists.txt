# Each NAME.c becomes fuzz_NAME: a libFuzzer program with UNTURN_FUZZ, else a test that replays it.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)

if(UNTURN_FUZZ)
  add_library(fuzz_driver OBJECT driver/libfuzzer.c)
  target_link_options(fuzz_driver PUBLIC -fsanitize=fuzzer)
else()
  add_library(fuzz_driver OBJECT driver/replay.c)
endif()
target_include_directories(fuzz_driver PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz_driver PUBLIC agents)

file(GLOB fuzz_sources CONFIGURE_DEPENDS *.c)
foreach(source ${fuzz_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} fuzz_driver)
  if(NOT UNTURN_FUZZ)
    add_test(NAME fuzz_${name} COMMAND fuzz_${name})
  endif()
endforeach()

# Its globs see an invented disk, never this machine's.
foreach(call os_open os_close os_list os_stat os_lstat)
  target_link_options(fuzz_shell PRIVATE -Wl,--wrap=${call})
endforeach()
# It talks to no real watcher.
foreach(call os_connect os_send os_receive os_peer_process os_close)
  target_link_options(fuzz_watch_reply PRIVATE -Wl,--wrap=${call})
endforeach()
target_sources(fuzz_sandbox_request PRIVATE ${PROJECT_SOURCE_DIR}/cli/sandbox/wire.c)
