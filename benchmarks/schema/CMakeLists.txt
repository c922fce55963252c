set_source_files_properties(../sampling/floor.cpp PROPERTIES COMPILE_OPTIONS -march=native)
tokendraw_add_program(bench_masked_step masked_step.cpp ../sampling/floor.cpp)
target_compile_options(bench_masked_step PRIVATE -O2)

# compare.py times the tests' driver.
if(NOT TARGET schema_driver)
  add_subdirectory("${PROJECT_SOURCE_DIR}/tests/peers/schema" driver)
endif()
