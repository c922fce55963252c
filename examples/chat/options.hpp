#pragma once

// The command line.

#include <algorithm>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <fstream>
#include <functional>
#include <iomanip>
#include <optional>
#include <ostream>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tokendraw/config.hpp>
#include <vector>

#include "chat/engine.hpp"
#include "common/number.hpp"

namespace chat {

struct Options {
  EngineOptions engine;
  td::Config config;
  std::optional<td::Count> budget;
  std::optional<std::string> prompt;
  std::string system;
  std::string requests;
  bool raw = false;
  bool append_forced = false;
  bool json = false;
  bool help = false;
};

inline std::string read_file(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  std::ostringstream text;
  if (!(text << file.rdbuf())) throw std::runtime_error{path + " is missing, unreadable or empty"};
  return text.str();
}

/// The text itself, or for "@PATH" the file's.
inline std::string text_or_file(const std::string& value) {
  return value.starts_with('@') ? read_file(value.substr(1)) : value;
}

template <class Number>
Number number_of(const std::string& text) {
  if constexpr (std::floating_point<Number>) {
    if (const std::optional<double> number = common::read_double(text)) return *number;
  } else {
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error == std::errc{} && end == text.data() + text.size()) return number;
  }
  throw std::runtime_error{"\"" + text + "\" is no number of the right kind"};
}

struct Flag {
  using Set = std::function<void(const std::string&)>;

  std::string_view name;
  std::string_view value;  ///< Empty for a switch.
  std::string_view help;
  Set set;
};

inline std::vector<Flag> flags_of(Options& options) {
  using Text = const std::string&;
  const auto text = [](std::string& to) -> Flag::Set { return [&to](Text from) { to = from; }; };
  const auto source = [](std::string& to) -> Flag::Set {
    return [&to](Text from) { to = text_or_file(from); };
  };
  const auto on = [](bool& to) -> Flag::Set { return [&to](Text) { to = true; }; };
  const auto real = [](double& to) -> Flag::Set {
    return [&to](Text from) { to = number_of<double>(from); };
  };
  const auto count = [](auto& to, td::Count least, td::Count most = 1 << 30) -> Flag::Set {
    return [&to, least, most](Text from) {
      const auto number = number_of<td::Count>(from);
      if (number < least || number > most) {
        throw std::runtime_error{from + " is not from " + std::to_string(least) + " to " +
                                 std::to_string(most)};
      }
      to = number;
    };
  };
  td::Config& config = options.config;
  const auto settings = [&config](Text from) {
    config = td::Config::parse(text_or_file(from), td::Dialect::native, config);
  };
  return {
      {"--model", "FILE", "any GGUF model", text(options.engine.path)},
      {"--threads", "N", "for the model", count(options.engine.threads, 1, 256)},
      {"--context", "N", "tokens in the KV cache (2048)", count(options.engine.context, 16)},
      {"--system", "TEXT", "a system message", text(options.system)},
      {"--raw", "", "continue the prompt, without the chat template", on(options.raw)},
      {"--settings", "JSON|@FILE", "any field of a native config", settings},
      {"--temperature", "X", "0 is greedy (0.7)", real(config.temperature)},
      {"--top-k", "N", "0 is off (0)", count(config.top_k, 0)},
      {"--top-p", "X", "1 is off (0.9)", real(config.top_p)},
      {"--min-p", "X", "0 is off (0)", real(config.min_p)},
      {"--repetition-penalty", "X", "1 is off (1)", real(config.repetition_penalty)},
      {"--seed", "N", "(random)", [&](Text from) { config.seed = number_of<std::uint64_t>(from); }},
      {"--schema", "JSON|@FILE", "a JSON Schema for the reply", source(config.json_schema)},
      {"--regex", "PATTERN", "a regular expression for it", text(config.regex)},
      {"--grammar", "GBNF|@FILE", "a grammar for it", source(config.grammar)},
      {"--budget", "N", "the constrained reply is complete within N tokens",
       count(options.budget, 0)},
      {"--append-forced", "", "text that is forced costs no model call", on(options.append_forced)},
      {"--max-tokens", "N", "cut the reply off after N tokens (256)", count(config.max_tokens, 1)},
      {"--stop", "TEXT", "a stop string; repeatable",
       [&](Text from) { config.stop.push_back(from); }},
      {"--beams", "N", "beam search, without temperature or cuts", count(config.num_beams, 1, 64)},
      {"--length-penalty", "X", "for beams (1)", real(config.length_penalty)},
      {"--logprobs", "N", "list each token's logprob and N alternatives",
       [&config, top = count(config.top_logprobs, 0)](Text from) {
         top(from);
         config.logprobs = true;
       }},
      {"--json", "", "print each reply as a line of JSON", on(options.json)},
      {"--requests", "FILE", "run each line, a JSON array of more arguments",
       text(options.requests)},
      {"--help", "", "print this", on(options.help)},
  };
}

inline Options default_options() {
  Options options;
  options.config.temperature = 0.7;
  options.config.top_p = 0.9;
  return options;
}

/// Later arguments override earlier ones.
inline Options parse_options(std::span<const std::string> arguments, Options options) {
  const std::vector<Flag> flags = flags_of(options);
  for (auto next = arguments.begin(); next != arguments.end();) {
    const std::string& word = *next++;
    if (!word.starts_with("--")) {
      options.prompt = options.prompt ? *options.prompt + ' ' + word : word;
      continue;
    }
    const auto flag = std::find_if(flags.begin(), flags.end(),
                                   [&](const Flag& known) { return known.name == word; });
    if (flag == flags.end()) throw std::runtime_error{"unknown flag " + word + "; try --help"};
    if (!flag->value.empty() && next == arguments.end())
      throw std::runtime_error{word + " needs a value"};
    try {
      flag->set(flag->value.empty() ? std::string{} : *next++);
    } catch (const std::exception& error) {
      throw std::runtime_error{word + ": " + error.what()};
    }
  }
  options.engine.beams = options.config.num_beams;
  return options;
}

inline void print_help(std::ostream& out) {
  out << "usage: chat --model FILE [FLAG...] [PROMPT]\n"
         "Without a prompt, each line of the input is a turn of one conversation.\n\n";
  Options unused;
  for (const Flag& flag : flags_of(unused)) {
    const std::string left = std::string{flag.name} + ' ' + std::string{flag.value};
    out << "  " << std::left << std::setw(26) << left << flag.help << '\n';
  }
}

}  // namespace chat
