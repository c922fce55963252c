tokendraw_add_tests(examples UNOPTIMISED lab_test.cpp npy_test.cpp)
target_include_directories(test_examples PRIVATE "${PROJECT_SOURCE_DIR}/examples")

include("${PROJECT_SOURCE_DIR}/cmake/LlamaCpp.cmake")
if(TARGET llama_cpp)
  target_sources(test_examples PRIVATE chat_test.cpp)
  target_link_libraries(test_examples PRIVATE llama_cpp)
endif()

if(TOKENDRAW_BUILD_EXAMPLES)
  add_test(NAME demo COMMAND ${CMAKE_COMMAND} -DDEMO=$<TARGET_FILE:demo>
                             -P "${CMAKE_CURRENT_SOURCE_DIR}/check_demo.cmake")
  # The most draws that the lab takes. It reads its flags first, and then misses the logits.
  add_test(NAME lab_most_draws COMMAND lab --draws 10000000)
  set_tests_properties(lab_most_draws PROPERTIES PASS_REGULAR_EXPRESSION "no logits are given")
  # Two rows, 0 1 2 and 3 4 5. NumPy draws tokens 2 and 1 from them under this chain and seed.
  add_test(NAME sample_npy COMMAND sample_npy "${PROJECT_SOURCE_DIR}/tests/fuzz/seeds/npy/float32" 42)
  set_tests_properties(sample_npy PROPERTIES
                       PASS_REGULAR_EXPRESSION " 0 +2 +0.7307 +3\n +1 +1 +0.2093 +3\n")
endif()
