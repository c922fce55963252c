// Times masks on o200k and prints JSON. compare.py and composed.py drive it.
//
//   bench_grammar VOCABULARY replay < workloads.json    the token sequences of each workload
//   bench_grammar VOCABULARY long STEPS                 cost and memory as one text grows

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <optional>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "support/cpu_time.hpp"
#include "tokendraw/grammar.hpp"
#include "tokendraw/grammar/index/spell.hpp"
#include "tokendraw/grammar/index/token_trie.hpp"
#include "tokendraw/json/parse.hpp"
#include "tokendraw/json/write.hpp"

namespace td = tokendraw;

namespace {

using td::detail::Json;

double microseconds() { return static_cast<double>(support::cpu_nanoseconds()) / 1e3; }

/// Not getrusage, whose peak includes that of the program that started this one.
double peak_megabytes() {
  std::ifstream status{"/proc/self/status"};
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmHWM:")) return std::stod(line.substr(6)) / 1024;
  }
  return 0;
}

std::string read_all(const std::istream& in) {
  std::ostringstream text;
  text << in.rdbuf();
  return text.str();
}

td::Grammar grammar_of(const Json& workload) {
  const Json& source = *workload.find("source");
  if (workload.find("kind")->text() == "regex") return td::Grammar::regex(source.text());
  if (workload.find("kind")->text() == "gbnf") return td::Grammar::gbnf(source.text());
  if (workload.find("kind")->text() == "lark") return td::Grammar::lark(source.text());
  if (workload.find("kind")->text() == "structural_tag")
    return td::Grammar::structural_tag(source.text());
  if (workload.find("kind")->text() == "json_schema")
    return td::Grammar::json_schema(source.text(), {.key_order = td::KeyOrder::schema});
  std::vector<std::string> labels;
  for (const Json& label : source.items()) labels.push_back(label.text());
  return td::Grammar::choice(labels);
}

void step(td::Matcher& matcher, std::vector<std::uint32_t>& words, td::Token token) {
  matcher.fill_mask(words);
  if (!td::detail::has_bit(words, token) || !matcher.accept(token)) {
    throw td::Error{td::ErrorCode::forbidden_token, "a token of the workload was refused"};
  }
}

/// With `timely`, each text has a budget of its own length and 16 tokens more. A workload's `lead`
/// is text before each of them, outside the clock.
double time_texts(const Json& workload, const td::Grammar& grammar,
                  const td::Vocabulary& vocabulary, bool timely) {
  std::vector<std::uint32_t> words(static_cast<std::size_t>(vocabulary.mask_words()));
  double total = 0;
  for (const Json& text : workload.find("tokens")->items()) {
    std::vector<td::Token> tokens;
    for (const Json& id : text.items()) tokens.push_back(static_cast<td::Token>(*id.to_int64()));
    const td::FinishWithin budget{std::ssize(tokens) + 16};
    td::Matcher matcher{grammar, vocabulary, timely ? std::optional{budget} : std::nullopt};
    if (const Json* lead = workload.find("lead")) matcher.accept_text(lead->text());
    const double before = microseconds();
    for (const td::Token token : tokens) step(matcher, words, token);
    total += microseconds() - before;
  }
  return total;
}

/// The first pass starts from cold caches, so each miss is in its time.
Json replay(const Json& workload, const td::Vocabulary& vocabulary) {
  const double start = microseconds();
  const td::Grammar grammar = grammar_of(workload);
  const td::Matcher first{grammar, vocabulary};
  Json result = Json::object();
  result.add("build_us", Json::number(microseconds() - start));
  if (workload.find("first_mask") != nullptr) {
    std::vector<std::uint32_t> words(static_cast<std::size_t>(vocabulary.mask_words()));
    first.fill_mask(words);
    result.add("first_mask_us", Json::number(microseconds() - start));
  }
  result.add("total_us", Json::number(time_texts(workload, grammar, vocabulary, false)));
  result.add("again_us", Json::number(time_texts(workload, grammar, vocabulary, false)));
  result.add("timely_us", Json::number(time_texts(workload, grammar, vocabulary, true)));
  return result;
}

/// Tokens come from `pieces`, in turn or at random. Reports the best of five stretches of 200.
Json run_long(const td::Grammar& grammar, const td::Vocabulary& vocabulary,
              const std::vector<std::string>& pieces, bool at_random, td::Count steps) {
  const td::detail::TokenTrie& trie = td::detail::TokenIndex::of(vocabulary).trie();
  std::vector<td::Token> tokens;
  td::detail::Work work;
  for (const std::string& piece : pieces) td::detail::spell_bytes(trie, piece, tokens, work);
  std::vector<std::uint32_t> words(static_cast<std::size_t>(vocabulary.mask_words()));
  td::Matcher matcher{grammar, vocabulary};
  matcher.limit_rollback(64);
  std::mt19937 dice{1};
  std::size_t done = 0;
  const auto run = [&](td::Count count) {
    const double start = microseconds();
    for (td::Count at = 0; at < count; ++at, ++done) {
      step(matcher, words, tokens[(at_random ? dice() : done) % tokens.size()]);
    }
    return (microseconds() - start) / static_cast<double>(count);
  };
  Json marks = Json::array();
  for (td::Count mark = 1000; mark <= steps; mark *= 10) {
    run(mark - static_cast<td::Count>(done));
    Json row = Json::object();
    row.add("tokens", Json::number(mark));
    row.add("step_us", Json::number(std::min({run(200), run(200), run(200), run(200), run(200)})));
    row.add("peak_mb", Json::number(peak_megabytes()));
    marks.push(std::move(row));
  }
  return marks;
}

Json run_all_long(const td::Vocabulary& vocabulary, td::Count steps) {
  const td::GrammarLimits small{.cache_bytes = 8 << 20};
  const td::Grammar lists = td::Grammar::gbnf(R"(
    root ::= item (", " root)?
    item ::= [a-z]+ | "[" root "]" | item "+" item)",
                                              small);
  Json results = Json::object();
  results.add("right-recursive GBNF",
              run_long(lists, vocabulary, {"[one+two, [three]], four, "}, false, steps));
  results.add("counted repeat", run_long(td::Grammar::regex(".{0,1000000000}", small), vocabulary,
                                         {" the", " end"}, true, steps));
  return results;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments{argv + 1, argv + argc};
  if (arguments.size() != (arguments.size() > 1 && arguments[1] == "long" ? 3U : 2U)) {
    std::fputs("usage: bench_grammar VOCABULARY (replay | long STEPS)\n", stderr);
    return 2;
  }
  const td::Vocabulary vocabulary =
      td::parse_tiktoken(read_all(std::ifstream{arguments[0]}), {.stop_ids = {199'999}});
  Json report = Json::object();
  const double start = microseconds();
  report.add("index_bytes", Json::number(td::index_vocabulary(vocabulary)));
  report.add("index_us", Json::number(microseconds() - start));
  if (arguments[1] == "long") {
    report.add("long", run_all_long(vocabulary, std::stoll(arguments[2])));
  } else {
    const Json workloads = td::detail::parse_json(read_all(std::cin)).value();
    Json results = Json::array();
    for (const Json& workload : workloads.items()) results.push(replay(workload, vocabulary));
    report.add("workloads", std::move(results));
  }
  std::puts(td::detail::write_json(report).c_str());
}
