# .ci/checks/25-platforms.sh builds and runs this, here and for other platforms.
tokendraw_add_program(platform_walks walks.cpp)
set_target_properties(platform_walks PROPERTIES EXCLUDE_FROM_ALL ON)
target_compile_options(platform_walks PRIVATE -O0)
