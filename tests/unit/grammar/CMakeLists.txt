file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
tokendraw_add_tests(grammar ${sources} "${PROJECT_SOURCE_DIR}/tests/support/allocations.cpp")
add_subdirectory(schema)
add_subdirectory(compose)
