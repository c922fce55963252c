tokendraw_add_program(bench_beams beams.cpp)
set(programs bench_beams)

include("${PROJECT_SOURCE_DIR}/cmake/LlamaCpp.cmake")
if(TARGET llama_cpp)
  tokendraw_add_program(bench_real_model real_model.cpp)
  target_link_libraries(bench_real_model PRIVATE llama_cpp)
  list(APPEND programs bench_real_model)
endif()

foreach(program IN LISTS programs)
  target_link_libraries(${program} PRIVATE benchmark::benchmark)
  target_include_directories(${program} PRIVATE "${PROJECT_SOURCE_DIR}/benchmarks"
                                                "${PROJECT_SOURCE_DIR}/tests")
  target_compile_definitions(${program} PRIVATE TOKENDRAW_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_compile_options(${program} PRIVATE -O2)
endforeach()
