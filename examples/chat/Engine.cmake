# Defines `chat_engine`, what engine.hpp links, if llama.cpp is there.
include("${PROJECT_SOURCE_DIR}/cmake/LlamaCpp.cmake")
if(TARGET chat_engine OR NOT TARGET llama_cpp)
  return()
endif()

# Some builds of llama.cpp find their back ends only at run time, through ggml.
cmake_path(GET TOKENDRAW_LLAMA_LIBRARY PARENT_PATH _llama_folder)
find_library(TOKENDRAW_GGML_LIBRARY ggml HINTS "${_llama_folder}" REQUIRED)
add_library(chat_engine INTERFACE)
target_link_libraries(chat_engine INTERFACE llama_cpp "${TOKENDRAW_GGML_LIBRARY}")
