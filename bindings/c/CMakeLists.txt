# tokendraw::c: the C interface and all that it needs in one library, which is shared under
# BUILD_SHARED_LIBS. Neither our C++ standard nor our dependencies reach a target that links it.

# One unit, so that the library's headers are parsed once.
add_library(tokendraw_c_calls OBJECT EXCLUDE_FROM_ALL
            arguments.cpp config.cpp grammar.cpp handles.cpp library.cpp matcher.cpp openai.cpp
            reply.cpp sampler.cpp status.cpp vocabulary.cpp)
target_link_libraries(tokendraw_c_calls PRIVATE tokendraw_compiled)
target_compile_definitions(tokendraw_c_calls PRIVATE TOKENDRAW_VERSION="${PROJECT_VERSION}")
tokendraw_keep_own_flags(tokendraw_c_calls)
set_target_properties(tokendraw_c_calls PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                   UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

set(parts tokendraw_c_calls tokendraw_compiled)
if(TARGET tokendraw_kernels_v1)
  list(APPEND parts tokendraw_dispatch tokendraw_kernels_v1 tokendraw_kernels_v3 tokendraw_kernels_v4)
endif()
list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)

add_library(tokendraw_c EXCLUDE_FROM_ALL ${objects})
add_library(tokendraw::c ALIAS tokendraw_c)
add_dependencies(tokendraw_c ${parts})
target_include_directories(tokendraw_c INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                 $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(tokendraw_c PROPERTIES EXPORT_NAME c LINKER_LANGUAGE CXX
                                             VERSION ${PROJECT_VERSION} SOVERSION 0)

get_target_property(type tokendraw_c TYPE)
if(type STREQUAL "STATIC_LIBRARY")
  # A C compiler does not link the C++ runtime unasked.
  set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
  list(FILTER runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|c\\+\\+abi|m)$")
  list(TRANSFORM runtime REPLACE ".+" "$<$<NOT:$<LINK_LANGUAGE:CXX>>:\\0>")
  target_link_libraries(tokendraw_c INTERFACE ${runtime})
  if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    add_custom_command(TARGET tokendraw_c POST_BUILD VERBATIM
                       COMMAND "${CMAKE_COMMAND}" "-DARCHIVE=$<TARGET_FILE:tokendraw_c>"
                               "-DLD=${CMAKE_LINKER}" "-DOBJCOPY=${CMAKE_OBJCOPY}" "-DNM=${CMAKE_NM}"
                               "-DAR=${CMAKE_AR}" -P "${CMAKE_CURRENT_SOURCE_DIR}/seal_archive.cmake")
  endif()
elseif(WIN32)
  target_compile_definitions(tokendraw_c_calls PRIVATE TOKENDRAW_BUILDING_DLL)
  set_target_properties(tokendraw_c PROPERTIES WINDOWS_EXPORT_ALL_SYMBOLS OFF)
elseif(APPLE)
  target_link_options(tokendraw_c PRIVATE "LINKER:-exported_symbol,_tokendraw_*")
else()
  # With a parent's -ffast-math, loading the library would turn on flush-to-zero.
  target_link_options(tokendraw_c PRIVATE -fno-fast-math
                      "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
endif()
