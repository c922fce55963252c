include(Engine.cmake)
if(NOT TARGET chat_engine)
  message(STATUS "tokendraw: skipped examples/chat, which needs llama.cpp: examples/chat/run gets it")
  return()
endif()
tokendraw_add_program(chat main.cpp)
target_link_libraries(chat PRIVATE chat_engine)
# The model takes nearly all the time, so a quick build is worth more than optimisation.
target_compile_options(chat PRIVATE $<$<CONFIG:Release>:-O0>)
