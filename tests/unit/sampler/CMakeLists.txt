tokendraw_add_tests(sampler boundary_test.cpp errors_test.cpp logprobs_test.cpp memory_test.cpp
                    state_test.cpp worked_examples_test.cpp ../support/allocations.cpp)

tokendraw_add_program(no_exceptions no_exceptions.cpp)
target_compile_options(no_exceptions PRIVATE -O0 -fno-exceptions -fno-rtti)
add_test(NAME no_exceptions COMMAND no_exceptions)

foreach(variant a_stage not_a_stage)
  add_library(${variant} OBJECT not_a_stage.cpp)
  target_link_libraries(${variant} PRIVATE tokendraw)
endforeach()
set_target_properties(not_a_stage PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF)
target_compile_definitions(not_a_stage PRIVATE FORGET_CONST)
add_test(NAME readable_stage_error COMMAND ${CMAKE_COMMAND} --build "${PROJECT_BINARY_DIR}" --target not_a_stage)
set_tests_properties(readable_stage_error PROPERTIES PASS_REGULAR_EXPRESSION "must be const; change state in accept")
