# Defines the imported target `llama_cpp` if llama.cpp is installed, or `.ci/setup` has fetched it.
# Include this wherever it is needed, then test `if(TARGET llama_cpp)`.
if(TARGET llama_cpp)
  return()
endif()

set(_llama_hint "$ENV{HOME}/.cache/tokendraw/llama")
if(DEFINED ENV{TOKENDRAW_CACHE})
  set(_llama_hint "$ENV{TOKENDRAW_CACHE}/llama")
endif()
find_path(TOKENDRAW_LLAMA_INCLUDE llama.h HINTS "${_llama_hint}/include")
find_library(TOKENDRAW_LLAMA_LIBRARY llama HINTS "${_llama_hint}/lib")

if(TOKENDRAW_LLAMA_INCLUDE AND TOKENDRAW_LLAMA_LIBRARY)
  add_library(llama_cpp SHARED IMPORTED GLOBAL)
  set_target_properties(llama_cpp PROPERTIES IMPORTED_LOCATION "${TOKENDRAW_LLAMA_LIBRARY}")
  target_include_directories(llama_cpp INTERFACE "${TOKENDRAW_LLAMA_INCLUDE}")
  # Some builds of llama.cpp find their back ends only at run time, through ggml.
  cmake_path(GET TOKENDRAW_LLAMA_LIBRARY PARENT_PATH _llama_folder)
  find_library(TOKENDRAW_GGML_LIBRARY ggml HINTS "${_llama_folder}" REQUIRED)
  target_link_libraries(llama_cpp INTERFACE "${TOKENDRAW_GGML_LIBRARY}")
  # conda-forge's build needs the newer libstdc++ beside it, which is found only at run time.
  target_link_options(llama_cpp INTERFACE $<$<PLATFORM_ID:Linux>:LINKER:--allow-shlib-undefined>)
  message(STATUS "tokendraw: llama.cpp from ${TOKENDRAW_LLAMA_LIBRARY}")
endif()
