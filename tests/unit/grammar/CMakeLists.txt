file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
tokendraw_add_tests(grammar ${sources})
