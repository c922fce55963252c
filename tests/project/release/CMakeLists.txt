# Each folder here pins one release, and is never edited.
file(GLOB sources CONFIGURE_DEPENDS 4d4a1d7/*_test.cpp)
tokendraw_add_tests(release ${sources} LIBRARY tokendraw)
# They build the whole library from headers alone and run little, so optimising would only cost time.
target_compile_options(test_release PRIVATE -O0)
target_compile_definitions(test_release PRIVATE TOKENDRAW_RELEASES_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
