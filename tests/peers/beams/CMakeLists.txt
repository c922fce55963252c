# Driven by check_beams.py.
tokendraw_add_program(beam_driver beam_driver.cpp)
set_target_properties(beam_driver PROPERTIES EXCLUDE_FROM_ALL ON)
target_compile_options(beam_driver PRIVATE -O0)
