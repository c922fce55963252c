# The library's compiled code does the work, so the tests' own need not be quick.
file(GLOB sources CONFIGURE_DEPENDS *_test.cpp ../chat/*_test.cpp)
tokendraw_add_tests(reply UNOPTIMISED ${sources} "${PROJECT_SOURCE_DIR}/tests/support/allocations.cpp")
