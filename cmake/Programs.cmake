# How our own tests, examples and benchmarks are built. Nothing here reaches a consumer.

# Adds each folder under `parent` that has a CMakeLists.txt.
function(tokendraw_add_folders parent)
  file(GLOB lists CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${parent}/*/CMakeLists.txt")
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory("${folder}")
  endforeach()
endfunction()

# tokendraw_add_program(NAME SOURCE... [LIBRARY tokendraw|dispatch]): `compiled` is the default.
function(tokendraw_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 program "" LIBRARY "")
  if(NOT program_LIBRARY)
    set(program_LIBRARY compiled)
  endif()
  find_package(Threads REQUIRED)
  add_executable(${name} ${program_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE tokendraw::${program_LIBRARY} Threads::Threads)
  # Examples stand alone; tests and benchmarks share tests/support.
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  if(folder MATCHES "^examples/")
    target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/examples")
  else()
    target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  endif()
  target_compile_options(${name} PRIVATE -Wall -Wextra)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endfunction()

function(tokendraw_add_test_program name level)
  tokendraw_add_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE Catch2::Catch2WithMain)
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:${level}>)
  target_compile_definitions(${name} PRIVATE _GLIBCXX_ASSERTIONS
                                             TOKENDRAW_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endfunction()

# Parses once what nearly every test includes. Its program is empty, and only owns the result.
function(tokendraw_precompile_test_headers)
  set(source "${PROJECT_BINARY_DIR}/precompiled_headers.cpp")
  file(CONFIGURE OUTPUT "${source}" CONTENT "")
  tokendraw_add_test_program(precompiled_headers -O1 "${source}")
  target_precompile_headers(precompiled_headers PRIVATE
                            <catch2/catch_test_macros.hpp> <catch2/catch_approx.hpp>
                            <catch2/matchers/catch_matchers_string.hpp> <filesystem> <random> <thread>
                            <tokendraw/decode.hpp> <tokendraw/request.hpp>)
endfunction()

# tokendraw_add_tests(NAME SOURCE... [UNOPTIMISED] [LIBRARY ...]): one Catch2 program, test_<name>,
# whose sources are compiled as one unit. UNOPTIMISED suits one that compiles much and runs little,
# and goes without the precompiled headers where those are optimised.
function(tokendraw_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 tests UNOPTIMISED "" "")
  if(tests_UNOPTIMISED AND NOT CMAKE_BUILD_TYPE STREQUAL "Sanitize")
    tokendraw_add_test_program(test_${name} -O0 ${tests_UNPARSED_ARGUMENTS})
  else()
    tokendraw_add_test_program(test_${name} -O1 ${tests_UNPARSED_ARGUMENTS})
    target_precompile_headers(test_${name} REUSE_FROM precompiled_headers)
  endif()
  set_target_properties(test_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  add_test(NAME ${name} COMMAND test_${name})
  # Catch2 exits with 4 when every test was skipped, but also when four assertions failed.
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "test cases: +[0-9]+ \\| +[0-9]+ skipped\n")
endfunction()
