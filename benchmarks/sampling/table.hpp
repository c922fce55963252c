#pragma once

#include <benchmark/benchmark.h>

#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

namespace bench {

inline std::string cpu_name() {
  std::ifstream info{"/proc/cpuinfo"};
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "unknown";
}

/// Prints the ratios as a Markdown table.
class Table : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override {
    std::printf(
        "| %-56s | µs | llama.cpp µs | faster by | × floor | × floor, median | × baseline | "
        "refined | float64 |\n"
        "|---|--:|--:|--:|--:|--:|--:|--:|--:|\n",
        "case");
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      const auto figure = [&](const char* name) {
        return run.counters.contains(name) ? run.counters.at(name).value : 0;
      };
      const double ours = figure("tokendraw_us");
      const std::string suffix = run.aggregate_name.empty() ? "" : " " + run.aggregate_name;
      std::printf("| %-56s |", (run.run_name.function_name + suffix).c_str());
      print_cell(ours, 1);
      print_cell(figure("llama_us"), 0);
      print_cell(figure("llama_us") / ours, 1);
      print_cell(ours / figure("floor_us"), 2);
      print_cell(figure("tokendraw_median_us") / figure("floor_median_us"), 2);
      print_cell(figure("baseline_us") > 0 ? ours / figure("baseline_us") : 0, 2);
      std::printf(" %5.1f%% | %5.2f%% |\n", 100 * figure("refined_share"),
                  100 * figure("float64_share"));
      std::fflush(stdout);
    }
  }

 private:
  static void print_cell(double value, int decimals) {
    if (value > 0) {
      std::printf(" %7.*f |", decimals, value);
    } else {
      std::printf(" %7s |", "");
    }
  }
};

}  // namespace bench
