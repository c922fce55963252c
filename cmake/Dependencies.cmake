# Each package comes from the first of: an installed copy, conda-forge, its git repository.
include(FetchContent)

# A macro, so that what find_package defines stays visible to the caller. INSTALLED marks a
# package that our own headers need, and that is therefore installed with them.
macro(tokendraw_require name)
  cmake_parse_arguments(_need "INSTALLED" "TARGET;VERSION;CONDA;GIT;TAG" "" ${ARGN})
  set(_origin "the parent project")
  if(NOT TARGET ${_need_TARGET})
    set(_origin "an installed copy")
    find_package(${name} ${_need_VERSION} CONFIG QUIET GLOBAL)
  endif()
  if(NOT TARGET ${_need_TARGET} AND PROJECT_IS_TOP_LEVEL AND TOKENDRAW_USE_MICROMAMBA)
    find_program(TOKENDRAW_MICROMAMBA micromamba)
    if(TOKENDRAW_MICROMAMBA)
      set(_origin "conda-forge")
      set(_prefix "${PROJECT_BINARY_DIR}/_deps/${name}")
      execute_process(COMMAND "${TOKENDRAW_MICROMAMBA}" create --yes --quiet --prefix "${_prefix}"
                              --override-channels --channel conda-forge ${_need_CONDA} OUTPUT_QUIET)
      find_package(${name} ${_need_VERSION} CONFIG QUIET GLOBAL HINTS "${_prefix}")
    endif()
  endif()
  if(NOT TARGET ${_need_TARGET})
    set(_origin "${_need_GIT}")
    # SYSTEM must follow the name: placed last, it breaks the download in CMake 3.25.1.
    # A SOURCE_SUBDIR that doesn't exist makes FetchContent download the package and not add it.
    FetchContent_Declare(${name} SYSTEM GIT_REPOSITORY ${_need_GIT} GIT_TAG ${_need_TAG}
                         SOURCE_SUBDIR none)
    FetchContent_MakeAvailable(${name})
  endif()
  if(NOT TARGET ${_need_TARGET})
    FetchContent_GetProperties(${name} SOURCE_DIR _source BINARY_DIR _binary)
    # An excluded folder's install rules are ignored, so it stays out of a parent project's prefix.
    set(_excluded EXCLUDE_FROM_ALL)
    if(TOKENDRAW_INSTALL AND _need_INSTALLED)
      set(_excluded "")
    endif()
    add_subdirectory("${_source}" "${_binary}" ${_excluded} SYSTEM)
  endif()
  message(STATUS "tokendraw: ${name} from ${_origin}")
endmacro()

set(JSON_Install ON)
set(BENCHMARK_ENABLE_TESTING OFF)
set(BENCHMARK_ENABLE_INSTALL OFF)

tokendraw_require(xsimd INSTALLED TARGET xsimd VERSION 14 CONDA xsimd=14.2.0
                  GIT https://github.com/xtensor-stack/xsimd.git
                  TAG 80c23624ce008d937da7e845e528e82ce0cbf4e0)
tokendraw_require(nlohmann_json INSTALLED TARGET nlohmann_json::nlohmann_json VERSION 3.11
                  CONDA nlohmann_json=3.12.0 GIT https://github.com/nlohmann/json.git TAG v3.12.0)
if(TOKENDRAW_BUILD_EXAMPLES)
  tokendraw_require(CLI11 TARGET CLI11::CLI11 VERSION 2.4 CONDA cli11=2.7.2
                    GIT https://github.com/CLIUtils/CLI11.git TAG v2.7.2)
endif()
if(TOKENDRAW_BUILD_TESTS)
  # conda-forge's later builds are shared, and need a newer libstdc++ than g++ 12 has.
  tokendraw_require(Catch2 TARGET Catch2::Catch2WithMain VERSION 3 CONDA catch2=3.5.4
                    GIT https://github.com/catchorg/Catch2.git TAG v3.5.4)
endif()
if(TOKENDRAW_BUILD_BENCHMARKS)
  tokendraw_require(benchmark TARGET benchmark::benchmark VERSION 1.7 CONDA benchmark=1.9.5
                    GIT https://github.com/google/benchmark.git TAG v1.9.5)
endif()
