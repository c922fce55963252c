# tokendraw::compiled: the heavy code, built once. Its sources are <tokendraw/implementation.hpp> in
# parts, so that they build side by side and a program links only those that it calls.
add_library(tokendraw_compiled STATIC EXCLUDE_FROM_ALL
            cmake/sources/schemas.cpp cmake/sources/requests.cpp cmake/sources/grammars.cpp)
add_library(tokendraw::compiled ALIAS tokendraw_compiled)
target_link_libraries(tokendraw_compiled PUBLIC tokendraw_dispatch)
target_compile_definitions(tokendraw_compiled PUBLIC TOKENDRAW_COMPILED)
tokendraw_keep_own_flags(tokendraw_compiled)
set_target_properties(tokendraw_compiled PROPERTIES EXPORT_NAME compiled POSITION_INDEPENDENT_CODE ON)

# Where there is no choice of kernels, the library holds those for its own flags.
if(NOT TARGET tokendraw_kernels_v1)
  target_sources(tokendraw_compiled PRIVATE cmake/sources/own_kernels.cpp)
endif()
