# Driven by check.py, which .ci/checks/40-schemas.sh runs, and by benchmarks/schema/compare.py.
tokendraw_add_program(schema_driver driver.cpp)
if(NOT TOKENDRAW_BUILD_BENCHMARKS)
  set_target_properties(schema_driver PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
