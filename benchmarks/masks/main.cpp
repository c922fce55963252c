// Times mask plus accept on o200k, from a freshly built grammar. run.py drives it.
//
//   bench_masks o200k_base.tiktoken < jobs
//
// A job has "type" (json_schema, regex or gbnf), "grammar" (its text) and "texts" (lists of
// tokens). It may have "budget" for FinishWithin, and "threads", which share the grammar and the
// texts, on the cores from "first_core" on. With "apart", two threads each do the whole job,
// sharing nothing, and both report.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <optional>
#include <span>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "../sampling/floor.hpp"
#include "on_threads.hpp"
#include "support/cpu_time.hpp"
#include "tokendraw/grammar.hpp"
#include "tokendraw/json/parse.hpp"
#include "tokendraw/json/write.hpp"

namespace td = tokendraw;
using td::detail::Json;

namespace {

td::Result<td::Grammar> grammar_of(const Json& job) {
  const std::string& type = job.find("type")->text();
  const std::string& source = job.find("grammar")->text();
  if (type == "json_schema") return td::Grammar::try_json_schema(source);
  return type == "regex" ? td::Grammar::try_regex(source) : td::Grammar::try_gbnf(source);
}

using Tokens = std::vector<td::Token>;

std::vector<Tokens> texts_of(const Json& job) {
  std::vector<Tokens> texts;
  for (const Json& text : job.find("texts")->items()) {
    Tokens& tokens = texts.emplace_back();
    for (const Json& id : text.items()) tokens.push_back(static_cast<td::Token>(*id.to_int64()));
  }
  return texts;
}

/// Nothing if the matcher refuses the text.
std::optional<td::Count> time_text(td::Matcher matcher, const Tokens& tokens,
                                   std::span<std::uint32_t> mask) {
  const td::Count start = support::cpu_nanoseconds();
  for (const td::Token token : tokens) {
    matcher.fill_mask(mask);
    if (!td::detail::has_bit(mask, token) || !matcher.accept(token)) return std::nullopt;
  }
  const td::Count time = support::cpu_nanoseconds() - start;
  return matcher.is_complete() ? std::optional{time} : std::nullopt;
}

/// The best of a few rounds, since the floor is a least time.
td::Count time_one_read(std::span<const float> row) {
  constexpr td::Count reads = 8;
  td::Count best = td::unlimited;
  for (int round = 0; round < 4; ++round) {
    const td::Count start = support::cpu_nanoseconds();
    for (td::Count read = 0; read < reads; ++read) bench::read_row(row.data(), row.size());
    best = std::min(best, (support::cpu_nanoseconds() - start) / reads);
  }
  return best;
}

/// Empty if the grammar or one of the texts is refused.
Json run(const Json& job, const td::Vocabulary& vocabulary, std::span<const float> row) {
  Json report = Json::object();
  const td::Result<td::Grammar> grammar = grammar_of(job);
  if (!grammar) return report;
  std::optional<td::FinishWithin> budget;
  if (const Json* tokens = job.find("budget"); tokens != nullptr && tokens->is_number())
    budget = td::FinishWithin{*tokens->to_int64()};
  const td::Result<td::Matcher> matcher = td::Matcher::try_make(*grammar, vocabulary, {}, budget);
  if (!matcher) return report;

  const std::vector<Tokens> texts = texts_of(job);
  std::atomic<std::size_t> next = 0;
  std::atomic<td::Count> cpu_time = 0;
  std::atomic<bool> is_refused = false;
  const auto take_texts = [&](std::size_t /*thread*/) {
    std::vector<std::uint32_t> mask(static_cast<std::size_t>(vocabulary.mask_words()));
    for (std::size_t at = next++; at < texts.size(); at = next++) {
      const std::optional<td::Count> time = time_text(*matcher, texts[at], mask);
      cpu_time += time.value_or(0);
      if (!time) is_refused = true;
    }
  };
  if (const Json* threads = job.find("threads")) {
    const Json* core = job.find("first_core");
    const std::chrono::nanoseconds time = bench::time_on_threads(
        *threads->to_int64(), core != nullptr ? *core->to_int64() : 0, take_texts);
    report.add("wall_ns", Json::number(td::Count{time.count()}));
  } else {
    take_texts(0);
  }

  if (is_refused) return Json::object();
  report.add("cpu_ns", Json::number(cpu_time.load()));
  report.add("read_ns", Json::number(time_one_read(row)));
  return report;
}

/// Shows what two threads can give on this machine just now.
Json run_apart(const Json& job, std::span<const td::Vocabulary> vocabularies,
               std::span<const float> row) {
  std::vector<Json> reports(vocabularies.size());
  bench::time_on_threads(std::ssize(vocabularies), 0, [&](std::size_t thread) {
    reports[thread] = run(job, vocabularies[thread], row);
  });
  Json all = Json::array();
  for (Json& report : reports) all.push(std::move(report));
  return all;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: bench_masks o200k_base.tiktoken < jobs\n";
    return 2;
  }
  std::stringstream file;
  file << std::ifstream{argv[1]}.rdbuf();
  const auto load = [&] { return td::parse_tiktoken(file.str(), {.stop_ids = {199'999}}); };
  std::vector vocabularies{load()};
  const std::vector<float> row(static_cast<std::size_t>(vocabularies[0].size()), 1.0F);
  for (std::string line; std::getline(std::cin, line);) {
    const Json job = td::detail::parse_json(line).value();
    const bool is_apart = job.find("apart") != nullptr;
    if (is_apart && vocabularies.size() == 1) vocabularies.push_back(load());
    for (const td::Vocabulary& vocabulary : vocabularies) {
      // Empties the vocabulary's cache of masks, so that no job gains from those before it.
      td::index_vocabulary(vocabulary, 0);
      td::index_vocabulary(vocabulary);
    }
    const Json report =
        is_apart ? run_apart(job, vocabularies, row) : run(job, vocabularies[0], row);
    std::cout << td::detail::write_json(report) << "\n";
  }
}
