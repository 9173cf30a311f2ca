# How results are shown to people and to programs. Shared by the front ends.
file(GLOB present_sources CONFIGURE_DEPENDS *.c)
add_library(present STATIC ${present_sources})
target_include_directories(present PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(present PUBLIC core PkgConfig::JSON)
