// Runs the tests without any C++. Its argument is the path of tokens.txt.

#include <stdlib.h>

#include "checks.h"

int main(int count, char** arguments) {
  if (count == 1) {
    parse("{}");  // Never freed, which a leak checker must report.
    return EXIT_SUCCESS;
  }
  const bool passed = golden_tokens_are_drawn(arguments[1]) && samplers_work() && grammars_work() &&
                      replies_work() && misuse_is_refused();
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
