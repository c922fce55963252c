file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
tokendraw_add_tests(failure ${sources} ../support/allocations.cpp)
target_compile_options(test_failure PRIVATE -O0)
