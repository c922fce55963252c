tokendraw_add_tests(decode beam_test.cpp float_mode_test.cpp generate_test.cpp shards_test.cpp
                    speculation_test.cpp stop_test.cpp)

# Driven by check_beams.py.
tokendraw_add_program(beam_driver beam_driver.cpp)
target_compile_options(beam_driver PRIVATE -O0)
