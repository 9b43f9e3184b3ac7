# A project that uses the installed package. tools/test-package supplies main.c or main.cpp.
cmake_minimum_required(VERSION 3.16)
project(consumer ${LANGUAGE})
find_package(Floe 0.1 REQUIRED)
if(absl_DIR)
  find_package(absl REQUIRED)
endif()

file(GLOB source main.*)
add_library(main OBJECT ${source})
target_link_libraries(main Floe::floe)

add_executable(shared $<TARGET_OBJECTS:main>)
target_link_libraries(shared Floe::floe)
add_executable(static $<TARGET_OBJECTS:main>)
target_link_libraries(static Floe::floe_static)
