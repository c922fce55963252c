tokendraw_add_tests(core candidates_test.cpp float_mode_test.cpp history_test.cpp
                    softmax_test.cpp sparse_test.cpp)
