# The demo's first story must loop, and its last, under the penalty, must not.
execute_process(COMMAND "${DEMO}" OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "once[^:]* \\.\\.\\." stories "${text}")
list(LENGTH stories count)

function(count_distinct_words index out)
  list(GET stories ${index} story)
  string(REGEX MATCHALL "[a-z]+" words "${story}")
  list(REMOVE_DUPLICATES words)
  list(LENGTH words distinct)
  set(${out} ${distinct} PARENT_SCOPE)
endfunction()
count_distinct_words(0 greedy)
count_distinct_words(-1 penalised)

if(NOT count EQUAL 5 OR greedy GREATER 12 OR penalised LESS 20)
  message(FATAL_ERROR "${count} stories, of ${greedy} and ${penalised} distinct words:\n${text}")
endif()
