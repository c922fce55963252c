tokendraw_add_program(lab main.cpp options.cpp)
target_link_libraries(lab PRIVATE CLI11::CLI11)
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS -O0)
