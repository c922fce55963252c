tokendraw_add_tests(config UNOPTIMISED dialects_test.cpp errors_test.cpp failure_test.cpp layers_test.cpp
                    limits_test.cpp record_test.cpp request_limits_test.cpp request_test.cpp
                    resume_test.cpp fields_test.cpp formats_test.cpp tools_test.cpp
                    "${PROJECT_SOURCE_DIR}/tests/support/allocations.cpp")
target_compile_definitions(test_config PRIVATE TOKENDRAW_TEST_PROGRAM="$<TARGET_FILE:test_config>")

include("${PROJECT_SOURCE_DIR}/cmake/LlamaCpp.cmake")
if(TARGET llama_cpp)
  target_sources(test_config PRIVATE llama_test.cpp)
  target_link_libraries(test_config PRIVATE llama_cpp)
else()
  message(STATUS "tokendraw: skipped the test of llama.cpp's default chain: run .ci/setup")
endif()

# These cap their CPU time, so they need an optimised sampler.
tokendraw_add_tests(stalls stalls_test.cpp)
