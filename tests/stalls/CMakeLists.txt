tokendraw_add_tests(stalls stalls_test.cpp)
