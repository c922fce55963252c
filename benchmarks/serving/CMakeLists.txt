tokendraw_add_program(bench_serving main.cpp)
target_compile_options(bench_serving PRIVATE -O2)
