cmake_minimum_required(VERSION 3.25)

# As a part of the whole project, the page's C++ is only there for editors and clang-tidy.
if(NOT CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  add_library(web_exports OBJECT EXCLUDE_FROM_ALL exports.cpp)
  target_link_libraries(web_exports PRIVATE tokendraw::compiled)
  target_include_directories(web_exports PRIVATE ..)
  return()
endif()

# Alone, under Emscripten, this makes lab.html. The script `build` beside it sets that up.
set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type")
set(CMAKE_CXX_FLAGS_RELEASE "-Oz -DNDEBUG" CACHE STRING "Flags of a release build")
project(tokendraw_web LANGUAGES CXX)
if(NOT EMSCRIPTEN)
  message(FATAL_ERROR "The page needs Emscripten: run examples/web/build, or cmake through emcmake")
endif()

# Emscripten looks for packages only under these roots, which keeps this system's headers away.
list(APPEND CMAKE_FIND_ROOT_PATH "${PROJECT_BINARY_DIR}/_deps")
option(TOKENDRAW_USE_MICROMAMBA "Get missing packages from conda-forge, if micromamba is on PATH" ON)
include(../../cmake/Dependencies.cmake)
add_subdirectory(../.. tokendraw EXCLUDE_FROM_ALL)

# From headers alone, so that only what the page calls is compiled.
add_executable(library exports.cpp)
target_link_libraries(library PRIVATE tokendraw::tokendraw)
target_include_directories(library PRIVATE ..)
target_compile_options(library PRIVATE -msimd128 -fwasm-exceptions -Wall -Wextra -Wconversion)
# A higher level at the link would run Binaryen's slow optimiser.
target_link_options(library PRIVATE -O1 -msimd128 -fwasm-exceptions --no-entry
                    -sSINGLE_FILE -sMODULARIZE -sEXPORT_NAME=loadLibrary -sENVIRONMENT=worker
                    -sEXPORTED_FUNCTIONS=_view_row,_view_schema,_malloc,_free
                    -sEXPORTED_RUNTIME_METHODS=stringToNewUTF8,UTF8ToString
                    -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=4MB -sFILESYSTEM=0 -sASSERTIONS=0
                    -Wno-version-check)

file(GLOB page_files CONFIGURE_DEPENDS page/*)
add_custom_command(OUTPUT lab.html
                   COMMAND "${CMAKE_COMMAND}" -DLIBRARY=$<TARGET_FILE:library> -DPAGE=lab.html
                           -P "${PROJECT_SOURCE_DIR}/assemble.cmake"
                   DEPENDS library assemble.cmake ../lab/food.txt ${page_files}
                   VERBATIM)
add_custom_target(page ALL DEPENDS lab.html)
