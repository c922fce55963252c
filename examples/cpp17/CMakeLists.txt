# The one C++20 source. tokendraw is linked privately, so that its standard goes no further.
add_library(token_picker STATIC token_picker.cpp)
target_link_libraries(token_picker PRIVATE tokendraw::tokendraw)

add_executable(cpp17_engine engine.cpp)
target_link_libraries(cpp17_engine PRIVATE token_picker)
set_target_properties(cpp17_engine PROPERTIES CXX_STANDARD 17
                                              RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

if(TOKENDRAW_BUILD_TESTS)
  add_test(NAME cpp17_example COMMAND cpp17_engine)
  # The tokens are NumPy's for these rows and settings, with Philox(key=[42, 0]).
  set_tests_properties(cpp17_example PROPERTIES PASS_REGULAR_EXPRESSION
    "^tokens: 4 1 4 1 1 1 1 0 4 2 1 0\nbad row: the logit at index 2 is NaN\nbad settings: top_p is 1.5")
endif()
