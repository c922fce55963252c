function(use_from_c name)
  target_link_libraries(${name} PRIVATE tokendraw::c)
  target_compile_options(${name} PRIVATE -Wall -Wextra -pedantic)
  set_target_properties(${name} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF UNITY_BUILD OFF)
endfunction()

# The tests in C. Catch2 runs them here; .ci/checks/27-c.sh runs them by main.c, on the package.
add_library(c_tests OBJECT checks.c golden_test.c grammar_test.c misuse_test.c reply_test.c
                           sampler_test.c)
use_from_c(c_tests)
tokendraw_add_tests(c UNOPTIMISED LIBRARY c host_test.cpp
                    "${PROJECT_SOURCE_DIR}/tests/support/allocations.cpp")
target_link_libraries(test_c PRIVATE c_tests)
# It stands for a C++17 host, which cannot read the library's precompiled headers.
target_compile_features(test_c PRIVATE cxx_std_17)
set_target_properties(test_c PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
target_compile_definitions(test_c PRIVATE TOKENDRAW_PROJECT_VERSION="${PROJECT_VERSION}")

# Each ```c block of the page is a whole source. One with a `main` is run.
set(page "${PROJECT_SOURCE_DIR}/docs/c.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${page}")
file(READ "${page}" rest)
set(number 0)
while(rest MATCHES "```c\n([^`]*)```(.*)")
  set(code "${CMAKE_MATCH_1}")
  set(rest "${CMAKE_MATCH_2}")
  math(EXPR number "${number} + 1")
  set(name c_docs_${number})
  file(CONFIGURE OUTPUT ${name}.c CONTENT "@code@" @ONLY)
  if(code MATCHES "int main")
    add_executable(${name} "${CMAKE_CURRENT_BINARY_DIR}/${name}.c")
    add_test(NAME ${name} COMMAND ${name})
  else()
    add_library(${name} OBJECT "${CMAKE_CURRENT_BINARY_DIR}/${name}.c")
  endif()
  use_from_c(${name})
  target_compile_options(${name} PRIVATE -Werror)
endwhile()
