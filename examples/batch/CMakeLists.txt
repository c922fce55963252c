# Some standard libraries, such as Apple's, have no std::jthread.
include(CheckCXXSourceCompiles)
set(CMAKE_CXX_STANDARD 20)
check_cxx_source_compiles("#include <thread>\nint main() { return sizeof(std::jthread) == 0; }"
                          TOKENDRAW_HAS_JTHREAD)
if(TOKENDRAW_HAS_JTHREAD)
  tokendraw_add_program(batch main.cpp)
  if(TOKENDRAW_BUILD_TESTS)
    add_test(NAME batch_example COMMAND batch)
    set_tests_properties(batch_example PROPERTIES
                         PASS_REGULAR_EXPRESSION "sample 2:[ 0-9]+ [a-z][^\n]*17[^\n]*\nsample 3:[ 0-9]+\n")
  endif()
endif()
