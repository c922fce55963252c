file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
tokendraw_add_tests(compose ${sources} "${PROJECT_SOURCE_DIR}/tests/support/allocations.cpp")
