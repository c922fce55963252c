tokendraw_add_program(lab main.cpp)
