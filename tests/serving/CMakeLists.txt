tokendraw_add_tests(serving batch_test.cpp explain_test.cpp)
