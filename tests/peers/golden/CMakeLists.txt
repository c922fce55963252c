# .ci/checks/21-same-tokens.sh builds this in many more ways.
tokendraw_add_program(check_tokens check_tokens.cpp)
add_test(NAME golden_tokens
         COMMAND sh -c "\"$0\" < \"$1\"" $<TARGET_FILE:check_tokens> "${CMAKE_CURRENT_SOURCE_DIR}/tokens.txt")
