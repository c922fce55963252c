include("${PROJECT_SOURCE_DIR}/cmake/LlamaCpp.cmake")
tokendraw_add_tests(stages cuts_test.cpp edits_test.cpp llama_cpp_test.cpp masks_test.cpp
                    parameters_test.cpp property_test.cpp repeats_test.cpp)
if(TARGET llama_cpp)
  target_link_libraries(test_stages PRIVATE llama_cpp)
  target_compile_definitions(test_stages PRIVATE TOKENDRAW_HAS_LLAMA_CPP)
endif()
