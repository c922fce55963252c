include("${PROJECT_SOURCE_DIR}/cmake/LlamaCpp.cmake")
if(NOT TARGET llama_cpp)
  message(STATUS "tokendraw: skipped examples/chat, which needs llama.cpp: examples/chat/run gets it")
  return()
endif()
tokendraw_add_program(chat main.cpp)
target_link_libraries(chat PRIVATE CLI11::CLI11 llama_cpp)
# It needs a model, so examples/chat/run builds it when it has one.
set_target_properties(chat PROPERTIES EXCLUDE_FROM_ALL ON)
# The model takes nearly all the time, so a quick build is worth more than optimisation.
target_compile_options(chat PRIVATE $<$<CONFIG:Release>:-O0>)
