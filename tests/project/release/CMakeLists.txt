# Each folder here pins one release, and is never edited.
file(GLOB sources CONFIGURE_DEPENDS 4d4a1d7/*_test.cpp)
# They are also the test of building the whole library from headers alone, which the sanitizers'
# build need not repeat.
set(library tokendraw)
if(CMAKE_BUILD_TYPE STREQUAL "Sanitize")
  set(library compiled)
endif()
tokendraw_add_tests(release UNOPTIMISED ${sources} LIBRARY ${library})
target_compile_definitions(test_release PRIVATE TOKENDRAW_RELEASES_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

add_test(NAME release_unedited
         COMMAND "${CMAKE_COMMAND}" "-DRELEASE=${CMAKE_CURRENT_SOURCE_DIR}/4d4a1d7"
                 -P "${CMAKE_CURRENT_SOURCE_DIR}/check_unedited.cmake")

include("${PROJECT_SOURCE_DIR}/cmake/LlamaCpp.cmake")
if(TARGET llama_cpp)
  target_sources(test_release PRIVATE 4d4a1d7/llama_adapter.cpp)
  target_link_libraries(test_release PRIVATE llama_cpp)
else()
  message(STATUS "tokendraw: skipped the released llama.cpp adapter's test: run .ci/setup")
endif()

# .ci/checks/71-real-model.sh checks the flags of chat.
foreach(program lab sample_npy)
  if(TARGET ${program})
    add_test(NAME released_flags_${program}
             COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/4d4a1d7/flags.sh" ${program} $<TARGET_FILE:${program}>)
  endif()
endforeach()
