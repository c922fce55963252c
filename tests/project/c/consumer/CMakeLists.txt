# A user's project, which knows only C. .ci/checks/27-c.sh builds it each way.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C)

if(DEFINED SUBDIRECTORY)
  add_compile_options(-ffast-math $<$<COMPILE_LANGUAGE:CXX>:-std=c++17>)
  add_subdirectory("${SUBDIRECTORY}" tokendraw)
else()
  find_package(tokendraw 0.1 REQUIRED ${COMPONENTS})
endif()
if(COMPONENTS AND TARGET nlohmann_json::nlohmann_json)
  message(FATAL_ERROR "the C interface brought a JSON library into a user's project")
endif()

add_executable(consumer "${SOURCE}")
target_link_libraries(consumer PRIVATE tokendraw::c)
