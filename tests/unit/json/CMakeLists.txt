tokendraw_add_tests(json json_test.cpp)
