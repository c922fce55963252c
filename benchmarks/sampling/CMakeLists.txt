include("${PROJECT_SOURCE_DIR}/cmake/LlamaCpp.cmake")
if(NOT TARGET llama_cpp)
  message(STATUS "tokendraw: skipped the sampling benchmark, which needs llama.cpp: run .ci/setup")
  return()
endif()

# The floor always uses all that the CPU has.
set_source_files_properties(floor.cpp PROPERTIES COMPILE_OPTIONS -march=native)

# bench_sampling links tokendraw::compiled; bench_sampling_native is header-only, for this CPU.
tokendraw_add_program(bench_sampling main.cpp floor.cpp)
add_executable(bench_sampling_native main.cpp floor.cpp)
target_link_libraries(bench_sampling_native PRIVATE tokendraw::tokendraw)
target_compile_options(bench_sampling_native PRIVATE -march=native)

foreach(program bench_sampling bench_sampling_native)
  target_link_libraries(${program} PRIVATE benchmark::benchmark llama_cpp)
  target_include_directories(${program} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_compile_definitions(${program} PRIVATE TOKENDRAW_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_compile_options(${program} PRIVATE -O2)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endforeach()
