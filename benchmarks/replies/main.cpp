// Times replies with 100 tools on o200k, and watches a responder's memory.
//
//   bench_replies o200k_base.tiktoken [REQUESTS]
//
// A step draws from a peaked row by the chat chain. The row's top logit is moved to the next token
// of a written turn, so that the reply reads as a model's would.

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

#include "../sampling/floor.hpp"
#include "support/cpu_time.hpp"
#include "support/rows.hpp"
#include "tokendraw/request.hpp"

namespace {

namespace td = tokendraw;
using td::detail::concat;
using Rows = std::vector<std::vector<float>>;

constexpr int tool_count = 100;
constexpr int turns = 50;

struct Script {
  const char* format;
  const char* before_name;
  const char* after_name;
};

constexpr const char* thought =
    "The user wants the tides at Cork for the next three days. There is a tool for that, and I "
    "should ask it for feet, since they wrote in feet before.";

const std::vector<Script> scripts{
    {"qwen3", "\n</think>\n\nLet me look that up.\n<tool_call>\n{\"name\": \"",
     "\", \"arguments\": {\"port\": \"Cork, on the south coast\", \"days\": 3, \"unit\": "
     "\"feet\"}}\n"
     "</tool_call>"},
    {"qwen3_6", "\n</think>\n\nLet me look that up.\n\n<tool_call>\n<function=",
     ">\n<parameter=port>\nCork, on the south "
     "coast\n</parameter>\n<parameter=days>\n3\n</parameter>\n"
     "<parameter=unit>\nfeet\n</parameter>\n</function>\n</tool_call>"},
    {"gemma4", "\n<channel|><|tool_call>call:",
     R"({days:3,port:<|"|>Cork, on the south coast<|"|>,unit:<|"|>feet<|"|>}<tool_call|>)"},
};

std::string tool_name(int number) { return concat("get_tides_", number); }

std::string schema_of(td::Count number) {
  return concat(R"({"type":"object","properties":{"port":{"type":"string"},)",
                R"("days":{"type":"integer","minimum":1,"maximum":)", 14 + number,
                R"(},"unit":{"enum":["metres","feet"]}},"required":["port","days"]})");
}

/// o200k, with the markers as special tokens.
td::Vocabulary vocabulary_in(const char* path) {
  std::stringstream file;
  file << std::ifstream{path}.rdbuf();
  const td::Vocabulary plain = td::parse_tiktoken(file.str(), {.stop_ids = {199'999}});
  std::vector<std::string> tokens;
  tokens.reserve(static_cast<std::size_t>(plain.size()));
  for (td::Token id = 0; id < plain.size(); ++id) tokens.emplace_back(plain.bytes(id));
  std::vector<td::SpecialToken> named;
  for (const char* name : {"</think>", "<tool_call>", "</tool_call>", "<channel|>", "<|tool_call>",
                           "<tool_call|>", "<|\"|>", "<think>", "<|channel>"}) {
    named.push_back({199'980 + static_cast<td::Token>(named.size()), name});
  }
  return {tokens, {199'999}, named};
}

/// By longest match.
class Speller {
 public:
  explicit Speller(const td::Vocabulary& vocabulary) {
    for (td::Token id = 0; id < vocabulary.size(); ++id) ids_[vocabulary.bytes(id)] = id;
    for (const td::SpecialToken& special : vocabulary.special_tokens())
      ids_[special.name] = special.id;
  }

  [[nodiscard]] std::vector<td::Token> operator()(std::string_view text) const {
    std::vector<td::Token> tokens;
    while (!text.empty()) {
      std::string_view piece = text.substr(0, std::min<std::size_t>(text.find('<', 1), 32));
      while (!ids_.contains(piece)) piece.remove_suffix(1);
      tokens.push_back(ids_.at(piece));
      text.remove_prefix(piece.size());
    }
    return tokens;
  }

 private:
  std::unordered_map<std::string_view, td::Token> ids_;
};

struct Times {
  td::Count steps = 0;
  td::Count stepping = 0;
  td::Count reading = 0;
  td::Count starting = 0;
};

void time_turn(td::Reply& reply, const std::vector<td::Token>& tokens, Rows& rows, Times& times) {
  static td::Workspace workspace;
  const td::Count start = support::cpu_nanoseconds();
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    std::vector<float>& row = rows[at % rows.size()];
    const float before = std::exchange(row[static_cast<std::size_t>(tokens[at])], 8);
    if (reply.step(row, {.workspace = &workspace}).token != tokens[at])
      throw std::runtime_error{"the reply left its script"};
    row[static_cast<std::size_t>(tokens[at])] = before;
  }
  const td::Count middle = support::cpu_nanoseconds();
  for (std::size_t at = 0; at < tokens.size(); ++at)
    bench::read_row(rows[at % rows.size()].data(), rows[0].size());
  times.steps += std::ssize(tokens);
  times.stepping += middle - start;
  times.reading += support::cpu_nanoseconds() - middle;
}

void time_script(const td::Vocabulary& vocabulary, const Script& script, td::Count max_tokens,
                 Rows& rows) {
  static const Speller spell{vocabulary};
  const td::Responder responder{vocabulary};
  td::Config config{.temperature = 0.8,
                    .top_k = 40,
                    .top_p = 0.95,
                    .min_p = 0.05,
                    .parallel_tool_calls = true,
                    .max_tokens = max_tokens,
                    .seed = 1,
                    .chat_format = script.format,
                    .reasoning_open = true};
  for (int number = 0; number < tool_count; ++number)
    config.tools.push_back({tool_name(number), schema_of(number), td::ToolRules::loose});
  const std::vector<td::Token> prompt = spell(thought);
  const td::Count before = support::cpu_nanoseconds();
  static_cast<void>(responder.start(config, prompt));
  const td::Count building = support::cpu_nanoseconds() - before;

  Times times;
  for (int turn = 0; turn < turns; ++turn) {
    std::vector<td::Token> tokens = spell(
        concat(thought, script.before_name, tool_name(turn * 37 % tool_count), script.after_name));
    tokens.push_back(199'999);
    const td::Count start = support::cpu_nanoseconds();
    td::Reply reply = responder.start(config, prompt);
    times.starting += support::cpu_nanoseconds() - start;
    time_turn(reply, tokens, rows, times);
  }
  const double step = static_cast<double>(times.stepping) / static_cast<double>(times.steps);
  std::printf("| `%s` | %s | %.1f | %.2f | %.1f | %.1f |\n", script.format,
              max_tokens == td::unlimited ? "none" : concat(max_tokens).c_str(), step / 1000,
              static_cast<double>(times.stepping) / static_cast<double>(times.reading),
              static_cast<double>(times.starting) / turns / step,
              static_cast<double>(building) / 1e6);
}

long resident_megabytes() {
  long pages = 0;
  std::ifstream{"/proc/self/statm"} >> pages >> pages;
  return pages * getpagesize() >> 20;
}

/// Each request has a schema of its own, as a response format or as a tool, and takes four tokens.
void watch_memory(const td::Vocabulary& vocabulary, td::Count requests, const Rows& rows) {
  const td::Responder responder{vocabulary};
  td::Workspace workspace;
  std::printf("\n| Requests | Grammars cached | Memory of the process, MB |\n|--:|--:|--:|\n");
  for (td::Count number = 1, next_report = 1000; number <= requests; ++number) {
    td::Config config{.top_k = 40, .seed = 1};
    if (number % 2 == 0) {
      config.json_schema = schema_of(number);
    } else {
      config.tools = {{"f", schema_of(number)}};
      config.chat_format = "qwen3";
    }
    td::Reply reply = responder.start(config);
    for (std::size_t at = 0; at < 4 && !reply.finish_reason(); ++at)
      reply.step(rows[at], {.workspace = &workspace});
    if (number != next_report && number != requests) continue;
    std::printf("| %s | %s | %ld |\n", concat(number).c_str(),
                concat(responder.cache_counts().grammars).c_str(), resident_megabytes());
    next_report *= 10;
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error{"usage: bench_replies o200k_base.tiktoken [REQUESTS]"};
  const td::Vocabulary vocabulary = vocabulary_in(argv[1]);
  Rows rows;
  for (unsigned seed = 0; seed < 8; ++seed)
    rows.push_back(
        support::zipf_row(static_cast<std::size_t>(vocabulary.size()), support::peaked, seed));
  // Builds the vocabulary's tables, which no request should be charged for.
  td::Reply first = td::Responder{vocabulary}.start({.tools = {{"f", "{}"}},
                                                     .tool_choice = td::ToolChoice::required,
                                                     .max_tokens = 60,
                                                     .chat_format = "qwen3_6"});
  while (!first.finish_reason()) first.step(rows[0]);

  std::printf(
      "| Format | `max_tokens` | A step, µs | Reads | A start, in steps | The first start, ms |\n"
      "|---|--:|--:|--:|--:|--:|\n");
  for (const Script& script : scripts) {
    for (const td::Count max_tokens : {td::unlimited, td::Count{1024}})
      time_script(vocabulary, script, max_tokens, rows);
  }
  watch_memory(vocabulary, argc > 2 ? std::stoll(argv[2]) : 100'000, rows);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
