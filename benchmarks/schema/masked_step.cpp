// Times the chat chain under a JSON Schema mask, beside the floor. masked_step.py drives it.
//
//   bench_masked_step o200k_base.tiktoken < jobs
//
// A job has "schema" (its text) and "texts" (lists of tokens). A step fills the mask, draws from a
// peaked row and accepts the text's next token, so that the walk is that of a real document.

#include <fstream>
#include <iostream>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "../sampling/floor.hpp"
#include "support/cpu_time.hpp"
#include "support/rows.hpp"
#include "tokendraw/grammar.hpp"
#include "tokendraw/json/parse.hpp"
#include "tokendraw/json/write.hpp"
#include "tokendraw/tokendraw.hpp"

namespace td = tokendraw;
using td::detail::Json;

namespace {

using Rows = std::vector<std::vector<float>>;

td::Count time_floor(const Rows& rows, std::size_t steps) {
  const td::Count start = support::cpu_nanoseconds();
  for (std::size_t step = 0; step < steps; ++step)
    bench::read_row(rows[step % rows.size()].data(), rows[0].size());
  return support::cpu_nanoseconds() - start;
}

/// Nothing if the grammar refuses the text.
std::optional<td::Count> time_walk(const td::Matcher& matcher, const Json& text, const Rows& rows,
                                   td::Workspace& workspace) {
  td::Sampler sampler{td::Pipeline{td::GrammarMask{matcher}, td::Temperature{0.8}, td::TopK{40},
                                   td::TopP{0.95}, td::MinP{0.05}},
                      td::Philox{1}};
  std::size_t step = 0;
  const td::Count start = support::cpu_nanoseconds();
  for (const Json& token : text.items()) {
    sampler.draw(rows[step++ % rows.size()], {.workspace = &workspace});
    if (!sampler.try_accept(static_cast<td::Token>(token.to_int64().value()))) return std::nullopt;
  }
  return support::cpu_nanoseconds() - start;
}

/// For each text: its steps, and their time on a new grammar, on a used one, and for the floor.
Json run(const Json& job, const td::Vocabulary& vocabulary, const Rows& rows,
         td::Workspace& workspace) {
  Json report = Json::array();
  for (const Json& text : job.find("texts")->items()) {
    const td::Result<td::Grammar> grammar =
        td::Grammar::try_json_schema(job.find("schema")->text());
    if (!grammar) break;
    const td::Matcher matcher{*grammar, vocabulary};
    time_floor(rows, rows.size());  // Building the grammar has pushed the rows out of the caches.
    const std::optional<td::Count> cold = time_walk(matcher, text, rows, workspace);
    const std::optional<td::Count> warm = time_walk(matcher, text, rows, workspace);
    if (!cold || !warm) continue;
    const std::size_t steps = text.items().size();
    Json& times = report.push(Json::array());
    for (const td::Count number :
         {static_cast<td::Count>(steps), *cold, *warm, time_floor(rows, steps)})
      times.push(Json::number(number));
  }
  return report;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: bench_masked_step o200k_base.tiktoken < jobs\n";
    return 2;
  }
  std::stringstream file;
  file << std::ifstream{argv[1]}.rdbuf();
  const td::Vocabulary vocabulary = td::parse_tiktoken(file.str(), {.stop_ids = {199'999}});
  // Builds the vocabulary's tables, which no schema should be charged for.
  const td::Matcher first{td::Grammar::json(), vocabulary};
  Rows rows;
  for (unsigned seed = 0; seed < 8; ++seed)
    rows.push_back(
        support::zipf_row(static_cast<std::size_t>(vocabulary.size()), support::peaked, seed));
  std::cerr << "Kernels: " << td::default_kernels().name << "\n";
  td::Workspace workspace;
  for (std::string line; std::getline(std::cin, line);) {
    const Json job = td::detail::parse_json(line).value();
    std::cout << td::detail::write_json(run(job, vocabulary, rows, workspace)) << "\n";
  }
}
