tokendraw_add_program(reply_driver driver.cpp)
set_target_properties(reply_driver PROPERTIES EXCLUDE_FROM_ALL ON)
target_compile_options(reply_driver PRIVATE $<$<CONFIG:Release>:-O0>)
