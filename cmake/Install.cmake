# The installed package: the headers, the optional libraries and tokendrawConfig.cmake.
if(NOT TOKENDRAW_INSTALL)
  return()
endif()
include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/tokendraw")
install(TARGETS tokendraw EXPORT tokendrawTargets)
install(EXPORT tokendrawTargets NAMESPACE tokendraw:: DESTINATION "${package_folder}")

# Optional, so that the headers can be installed without building anything.
install(TARGETS tokendraw_dispatch EXPORT tokendrawDispatch OPTIONAL)
install(EXPORT tokendrawDispatch NAMESPACE tokendraw:: DESTINATION "${package_folder}")
get_target_property(dispatch_type tokendraw_dispatch TYPE)
set(dispatch_file "")
if(dispatch_type STREQUAL "STATIC_LIBRARY")
  set_target_properties(tokendraw_dispatch PROPERTIES EXCLUDE_FROM_ALL FALSE DEBUG_POSTFIX "")
  set(dispatch_file "${CMAKE_STATIC_LIBRARY_PREFIX}tokendraw_dispatch${CMAKE_STATIC_LIBRARY_SUFFIX}")
endif()

install(TARGETS tokendraw_compiled EXPORT tokendrawCompiled OPTIONAL)
install(EXPORT tokendrawCompiled NAMESPACE tokendraw:: DESTINATION "${package_folder}")
set_target_properties(tokendraw_compiled PROPERTIES EXCLUDE_FROM_ALL FALSE DEBUG_POSTFIX "")
set(compiled_file "${CMAKE_STATIC_LIBRARY_PREFIX}tokendraw_compiled${CMAKE_STATIC_LIBRARY_SUFFIX}")

set(c_file "none")
if(TARGET tokendraw_c)
  install(TARGETS tokendraw_c EXPORT tokendrawC OPTIONAL)
  install(EXPORT tokendrawC NAMESPACE tokendraw:: DESTINATION "${package_folder}")
  set_target_properties(tokendraw_c PROPERTIES EXCLUDE_FROM_ALL FALSE DEBUG_POSTFIX "")
  get_target_property(c_type tokendraw_c TYPE)
  if(WIN32 AND c_type STREQUAL "SHARED_LIBRARY")
    set(c_type IMPORT_LIBRARY)
  endif()
  set(c_file "${CMAKE_${c_type}_PREFIX}tokendraw_c${CMAKE_${c_type}_SUFFIX}")
endif()

install(DIRECTORY include/tokendraw TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

configure_package_config_file(cmake/tokendrawConfig.cmake.in tokendrawConfig.cmake
                              INSTALL_DESTINATION "${package_folder}")
# A program written for one release works with every later one.
write_basic_package_version_file(tokendrawConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/tokendrawConfig.cmake"
              "${PROJECT_BINARY_DIR}/tokendrawConfigVersion.cmake" DESTINATION "${package_folder}")

# A package that came from conda-forge lives in the build folder, which may be deleted, so it is
# installed beside us. One that came from git has install rules of its own.
function(tokendraw_install_fetched name headers)
  set(prefix "${PROJECT_BINARY_DIR}/_deps/${name}")
  cmake_path(IS_PREFIX prefix "${${name}_DIR}" fetched)
  if(fetched)
    file(RELATIVE_PATH config_folder "${prefix}" "${${name}_DIR}")
    install(DIRECTORY "${prefix}/include/${headers}" DESTINATION include)
    install(DIRECTORY "${${name}_DIR}/" DESTINATION "${config_folder}")
  endif()
endfunction()
tokendraw_install_fetched(xsimd xsimd)
tokendraw_install_fetched(nlohmann_json nlohmann)
