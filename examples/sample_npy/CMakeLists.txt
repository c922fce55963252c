tokendraw_add_program(sample_npy main.cpp)
