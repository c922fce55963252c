# Driven by check.py, which .ci/checks/40-schemas.sh runs, and by benchmarks/schema/compare.py.
tokendraw_add_program(schema_driver driver.cpp)
target_compile_options(schema_driver PRIVATE $<$<CONFIG:Release>:-O2>)
