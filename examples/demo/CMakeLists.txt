tokendraw_add_program(demo main.cpp)
add_custom_target(run_demo COMMAND demo USES_TERMINAL)
