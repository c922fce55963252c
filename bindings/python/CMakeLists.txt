# The extension module of the Python package. pip builds it, by pyproject.toml.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

# The stable ABI lets one wheel serve Python 3.12 and all later ones. Our own domain keeps our types
# and our error translator apart from those of other modules on nanobind.
nanobind_add_module(tokendraw_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN tokendraw
                    core/arrays.cpp core/configs.cpp core/grammars.cpp core/matchers.cpp
                    core/module.cpp core/replies.cpp core/results.cpp core/samplers.cpp
                    core/stages.cpp core/vocabularies.cpp)
target_link_libraries(tokendraw_python PRIVATE tokendraw::compiled)
target_compile_definitions(tokendraw_python PRIVATE TOKENDRAW_VERSION="${PROJECT_VERSION}")
if(NOT MSVC)
  target_compile_options(tokendraw_python PRIVATE -Wall -Wextra -Wconversion)
endif()
# As one unit, the sources parse the library's headers once.
set_target_properties(tokendraw_python PROPERTIES OUTPUT_NAME _core UNITY_BUILD ON
                                                  UNITY_BUILD_BATCH_SIZE 0)
install(TARGETS tokendraw_python LIBRARY DESTINATION tokendraw COMPONENT python)
