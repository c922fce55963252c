# check.py drives this program; .ci/checks/30-grammar-peers.sh builds and runs the two.
tokendraw_add_program(grammar_peers driver.cpp)
set_target_properties(grammar_peers PROPERTIES EXCLUDE_FROM_ALL ON)

include("${PROJECT_SOURCE_DIR}/cmake/LlamaCpp.cmake")
if(TARGET llama_cpp)
  target_link_libraries(grammar_peers PRIVATE llama_cpp)
  target_compile_definitions(grammar_peers PRIVATE TOKENDRAW_HAS_LLAMA)
endif()
