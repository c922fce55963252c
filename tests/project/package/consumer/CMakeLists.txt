# A user's project. .ci/checks/22-package.sh copies it out of the checkout and builds it each way.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(DEFINED SUBDIRECTORY)
  add_subdirectory("${SUBDIRECTORY}" tokendraw)
elseif(DEFINED GIT_URL)
  include(FetchContent)
  FetchContent_Declare(tokendraw GIT_REPOSITORY "${GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(tokendraw)
else()
  find_package(tokendraw 0.1 REQUIRED)
endif()

if(TARGET demo OR TARGET Catch2::Catch2)
  message(FATAL_ERROR "tokendraw brought its examples or tests into a user's project")
endif()

add_executable(consumer main.cpp)
if(LIBRARY STREQUAL "compiled")
  target_sources(consumer PRIVATE request.cpp)
endif()
target_link_libraries(consumer PRIVATE "tokendraw::${LIBRARY}")
