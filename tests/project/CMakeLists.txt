add_subdirectory(release)
