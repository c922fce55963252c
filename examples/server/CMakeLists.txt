include("${PROJECT_SOURCE_DIR}/cmake/LlamaCpp.cmake")
find_path(TOKENDRAW_HTTPLIB_INCLUDE httplib.h
          HINTS "$ENV{TOKENDRAW_CACHE}/httplib/include" "$ENV{HOME}/.cache/tokendraw/httplib/include")
if(NOT TARGET llama_cpp OR NOT TOKENDRAW_HTTPLIB_INCLUDE)
  message(STATUS "tokendraw: skipped examples/server: examples/server/run gets what it needs")
  return()
endif()
tokendraw_add_program(server main.cpp)
target_include_directories(server SYSTEM PRIVATE "${TOKENDRAW_HTTPLIB_INCLUDE}")
target_link_libraries(server PRIVATE CLI11::CLI11 llama_cpp)
# It needs a model, so examples/server/run builds it when it has one.
set_target_properties(server PROPERTIES EXCLUDE_FROM_ALL ON)
# The model takes nearly all the time, so a quick build is worth more than optimisation.
target_compile_options(server PRIVATE $<$<CONFIG:Release>:-O0>)
