# A project of its own, which uses an installed unturn.
cmake_minimum_required(VERSION 3.18)
project(agent_loop LANGUAGES C)

find_package(unturn 0.1 REQUIRED)

add_executable(agent_loop agent_loop.c)
target_link_libraries(agent_loop unturn::unturn)

add_executable(agent_loop_static agent_loop.c)
target_link_libraries(agent_loop_static unturn::static)
