tokendraw_add_program(shards main.cpp LIBRARY dispatch)
if(TOKENDRAW_BUILD_TESTS)
  add_test(NAME shards_example COMMAND shards)
endif()
