# run.py drives this program.
set_source_files_properties(../sampling/floor.cpp PROPERTIES COMPILE_OPTIONS -march=native)
tokendraw_add_program(bench_masks main.cpp ../sampling/floor.cpp)
target_compile_options(bench_masks PRIVATE -O2)
