// A terminal program that shows a sampler at work. See docs/lab.md.

#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>

#include "lab/charts.hpp"
#include "lab/flags.hpp"
#include "lab/inputs.hpp"
#include "lab/report.hpp"

namespace {

bool terminal_takes_color() {
  const char* refusal = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return isatty(STDOUT_FILENO) == 1 && (refusal == nullptr || *refusal == '\0') &&
         (terminal == nullptr || std::string_view{terminal} != "dumb");
}

std::string run(const lab::Options& options) {
  if (options.help) return *options.help;
  const lab::Row row = lab::load_row(options).value();
  const lab::Experiment found =
      lab::experiment(row, lab::load_config(options).value(), options).value();
  for (const auto* notes : {&found.row.notes, &found.config.notes}) {
    for (const std::string& note : *notes) std::cerr << "lab: note: " << note << '\n';
  }
  if (options.json) return lab::json_report(found);
  return lab::Charts{found, options.color.value_or(terminal_takes_color())}.draw();
}

}  // namespace

int main(int count, char** words) {
  try {
    std::cout << run(lab::parse_options({words + 1, words + count}));
  } catch (const std::runtime_error& error) {
    std::cerr << "lab: " << lab::printable(error.what()) << '\n';
    return 2;
  }
  return std::cout.flush() ? 0 : 1;
}
