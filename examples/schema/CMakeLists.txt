tokendraw_add_program(schema_steps main.cpp)
if(TOKENDRAW_BUILD_TESTS)
  add_test(NAME schema_example COMMAND schema_steps)
  set_tests_properties(schema_example PROPERTIES
                       PASS_REGULAR_EXPRESSION "vetoed.*result: {\"name\": \"Ada\", \"age\": 36}")
endif()
