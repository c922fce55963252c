#pragma once

// The command line.

#include <CLI/CLI.hpp>
#include <fstream>
#include <functional>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <tokendraw/config.hpp>
#include <vector>

#include "chat/engine.hpp"
#include "common/command_line.hpp"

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
  std::optional<std::string> help;  ///< The text to print, if it was asked for.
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

inline Options default_options() {
  Options options;
  options.config.temperature = 0.7;
  options.config.top_p = 0.9;
  return options;
}

inline void add_flags(CLI::App& app, Options& options) {
  using Text = const std::string&;
  // An error of `set` is reported with the flag's name.
  const auto text = [&](Text name, Text value, Text help, const std::function<void(Text)>& set) {
    return app.add_option(name, help)->option_text(value)->each([set](Text given) {
      try {
        set(given);
      } catch (const std::runtime_error& error) {
        throw CLI::ValidationError{error.what()};
      }
    });
  };
  const auto real = [&](Text name, double& to, Text help) {
    app.add_option(name, to, help)->option_text("X")->check(CLI::Number);
  };
  const auto whole = [&](Text name, auto& to, Text help) {
    return app.add_option(name, to, help)->option_text("N")->transform(common::in_plain_digits);
  };
  const auto range = [](td::Count least, td::Count most = 1 << 30) {
    return CLI::Range(least, most);
  };
  td::Config& config = options.config;

  text("PROMPT", "...", "without one, each line of the input is a turn of one conversation",
       [&](Text word) { options.prompt = options.prompt ? *options.prompt + ' ' + word : word; })
      ->expected(1, -1);
  text("--model", "FILE", "any GGUF model", [&](Text path) { options.engine.path = path; });
  whole("--threads", options.engine.threads, "for the model")->check(range(1, 256));
  whole("--context", options.engine.context, "tokens in the KV cache (2048)")->check(range(16));
  text("--system", "TEXT", "a system message", [&](Text message) { options.system = message; });
  app.add_flag("--raw", options.raw, "continue the prompt, without the chat template");

  text("--settings", "JSON|@FILE", "any field of a native config", [&](Text json) {
    config = td::Config::parse(text_or_file(json), td::Dialect::native, config);
  });
  real("--temperature", config.temperature, "0 is greedy (0.7)");
  whole("--top-k", config.top_k, "0 is off (0)")->check(range(0));
  real("--top-p", config.top_p, "1 is off (0.9)");
  real("--min-p", config.min_p, "0 is off (0)");
  real("--repetition-penalty", config.repetition_penalty, "1 is off (1)");
  whole("--seed", config.seed, "(random)");

  text("--schema", "JSON|@FILE", "a JSON Schema for the reply",
       [&](Text schema) { config.json_schema = text_or_file(schema); });
  text("--regex", "PATTERN", "a regular expression for it",
       [&](Text regex) { config.regex = regex; });
  text("--grammar", "GBNF|@FILE", "a grammar for it",
       [&](Text rules) { config.grammar = text_or_file(rules); });
  whole("--budget", options.budget, "the constrained reply is complete within N tokens")
      ->check(range(0));
  app.add_flag("--append-forced", options.append_forced, "text that is forced costs no model call");

  whole("--max-tokens", config.max_tokens, "cut the reply off after N tokens (256)")
      ->check(range(1));
  text("--stop", "TEXT", "a stop string; repeatable",
       [&](Text stop) { config.stop.push_back(stop); });
  whole("--beams", config.num_beams, "beam search, without temperature or cuts")
      ->check(range(1, 64));
  real("--length-penalty", config.length_penalty, "for beams (1)");
  whole("--logprobs", config.top_logprobs, "list each token's logprob and N alternatives")
      ->check(range(0))
      ->each([&](Text /*count*/) { config.logprobs = true; });
  app.add_flag("--json", options.json, "print each reply as a line of JSON");
  text("--requests", "FILE", "run each line, a JSON array of more arguments",
       [&](Text path) { options.requests = path; });
}

/// Later arguments override earlier ones.
inline Options parse_options(const std::vector<std::string>& arguments, Options options) {
  CLI::App app{"Chats with a GGUF model through llama.cpp, sampled by tokendraw."};
  app.usage("usage: chat --model FILE [FLAG...] [PROMPT]");
  app.set_help_flag("--help", "print this");
  add_flags(app, options);
  try {
    common::parse_verbatim(app, arguments);
  } catch (const CLI::CallForHelp&) {
    options.help = app.help();
  }
  options.engine.beams = options.config.num_beams;
  return options;
}

}  // namespace chat
