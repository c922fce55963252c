tokendraw_add_tests(testing fit_test.cpp)
