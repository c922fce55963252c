# It only samples, so it need not wait for the compiled library.
tokendraw_add_program(demo main.cpp LIBRARY dispatch)
add_custom_target(run_demo COMMAND demo USES_TERMINAL)
