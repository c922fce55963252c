set_source_files_properties(../sampling/floor.cpp PROPERTIES COMPILE_OPTIONS -march=native)
tokendraw_add_program(bench_replies main.cpp ../sampling/floor.cpp)
target_compile_options(bench_replies PRIVATE -O2)
