tokendraw_add_program(lab main.cpp flags.cpp)
target_link_libraries(lab PRIVATE CLI11::CLI11)
set_source_files_properties(flags.cpp PROPERTIES COMPILE_OPTIONS -O0)
