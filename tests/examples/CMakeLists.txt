tokendraw_add_tests(examples npy_test.cpp)
