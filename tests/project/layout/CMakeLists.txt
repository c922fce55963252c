set(check "${CMAKE_CURRENT_SOURCE_DIR}/check_includes.cmake")
add_test(NAME includes_point_one_way
         COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}/include/tokendraw" -P "${check}")

# The check itself is checked, on a tree of one wrong line.
function(expect_refusal name header line complaint)
  set(root "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  file(WRITE "${root}/${header}" "${line}\n")
  add_test(NAME includes_refuse_${name} COMMAND "${CMAKE_COMMAND}" "-DROOT=${root}" -P "${check}")
  set_tests_properties(includes_refuse_${name} PROPERTIES PASS_REGULAR_EXPRESSION "${complaint}")
endfunction()
expect_refusal(later_room core/a.hpp "#include \"tokendraw/stages/b.hpp\"" "must not include")
expect_refusal(later_grammar_room grammar/regex/a.hpp "#include \"tokendraw/grammar/schema/b.hpp\"" "must not include")
expect_refusal(json_in_a_stage stages/a.hpp "#include \"tokendraw/json/b.hpp\"" "must not include")
expect_refusal(stray_xsimd core/a.hpp "#include <xsimd/xsimd.hpp>" "only simd/")
expect_refusal(c_interface reply/a.hpp "#include \"tokendraw/c.h\"" "must not include")
expect_refusal(grammar_in_config config.hpp "#include \"tokendraw/grammar/b.hpp\"" "brings in")
