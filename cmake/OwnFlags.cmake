# Our libraries need C++20, infinities and unwinding, whatever flags a parent project has set for
# its own sources. These options come after the parent's, and reach no one who links the target.
function(tokendraw_keep_own_flags target)
  if(MSVC)
    set(flags "/fp:precise /EHsc")
  elseif(EMSCRIPTEN)  # There, -fexceptions would pick one of two ways to throw.
    set(flags "-fno-fast-math")
  else()
    set(flags "-fno-fast-math -fexceptions")
  endif()
  target_compile_options(${target} PRIVATE "SHELL:${CMAKE_CXX20_STANDARD_COMPILE_OPTION} ${flags}")
endfunction()
