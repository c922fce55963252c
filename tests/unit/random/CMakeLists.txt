tokendraw_add_tests(random philox_test.cpp)
