add_executable(c_engine engine.c)
target_link_libraries(c_engine PRIVATE tokendraw::c)
set_target_properties(c_engine PROPERTIES C_STANDARD 99 RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

if(TOKENDRAW_BUILD_TESTS)
  add_test(NAME c_example COMMAND c_engine)
  # The tokens are NumPy's for this row and these settings, with Philox(key=[42, 0]).
  set_tests_properties(c_example PROPERTIES PASS_REGULAR_EXPRESSION
    "^tokens: 4 1 5 2 1 1 1 0 5 4 1 0 0 2 4 1 5 5 4 4 5 4 2 1\nreply: \\[(true|false),(true|false)\\]\nbad request: top_p is 1.5")
endif()
