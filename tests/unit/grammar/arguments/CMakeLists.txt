file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
tokendraw_add_tests(arguments UNOPTIMISED ${sources}
                    "${PROJECT_SOURCE_DIR}/tests/support/allocations.cpp")
