# Rewrites an ELF archive as one object, in which only the C functions are global.
#
# A linker keeps one copy of each inline function. Without this, our code could get an engine's copy
# of nlohmann's parser or of `std::isnan`, built with -ffast-math, and the engine could get ours.
cmake_minimum_required(VERSION 3.25)
cmake_path(REPLACE_EXTENSION ARCHIVE LAST_ONLY .o OUTPUT_VARIABLE object)

macro(keep_archive reason)
  file(REMOVE "${object}")
  message(WARNING "tokendraw: ${ARCHIVE} keeps its C++ symbols, which the shared library would hide. "
                  "${reason}")
  return()
endmacro()

macro(run)
  execute_process(COMMAND ${ARGN} RESULT_VARIABLE failed OUTPUT_VARIABLE output ERROR_VARIABLE errors)
  if(failed)
    keep_archive("${ARGV0}: ${failed} ${errors}")
  endif()
endmacro()

run("${LD}" -r --whole-archive "${ARCHIVE}" -o "${object}")
# Out of their groups, our copies cannot be dropped. GCC's unique symbols become local only by way
# of being weak.
run("${OBJCOPY}" --remove-section=.group --wildcard --weaken-symbol=_Z* "${object}")
run("${OBJCOPY}" --wildcard --keep-global-symbol=tokendraw_* "${object}")

run("${NM}" --extern-only --defined-only --format=posix "${object}")
string(REGEX REPLACE "tokendraw_[a-z_]+ T [^\n]*\n" "" others "${output}")
if(output STREQUAL "" OR NOT others STREQUAL "")
  keep_archive("Link-time optimisation or an old objcopy may be the cause.")
endif()

file(REMOVE "${ARCHIVE}")
execute_process(COMMAND "${AR}" rcs "${ARCHIVE}" "${object}" COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE "${object}")
