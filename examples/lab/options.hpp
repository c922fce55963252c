#pragma once

// The command line.

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lab/cells.hpp"
#include "tokendraw/config.hpp"
#include "tokendraw/config/plan.hpp"
#include "tokendraw/config/settings.hpp"
#include "tokendraw/json/parse.hpp"
#include "tokendraw/json/write.hpp"

namespace lab {

using td::detail::Json;

inline constexpr std::string_view help =
    R"(Shows what each stage of a sampler does to a row of logits.

usage: lab LOGIT... [OPTION...]     lab 2 1 0, or lab cat=2 dog=1 eel=0
       lab FILE [OPTION...]         a text or .npy file; - is standard input

The row
  --labels A,B,C     a name for each token
  --labels-file FILE the same, one a line
  --row N            the row of a .npy matrix (default 0)
  --prompt IDS       the prompt, for penalties: 3,0,3
  --output IDS       the output so far

The sampler
  --SETTING VALUE    any native setting: --temperature 0.8 --top-k 40 --top-p 0.95 --min-p 0.05
                     --repetition-penalty 1.1 --seed 42 --logit-bias '[[0,-2]]' --greedy
                     Without --config, the stages run in the order of their flags.
  --config FILE      a JSON config, or the JSON itself; flags are laid over it
  --dialect NAME     of the config: native (default), llama_cpp, transformers, vllm, openai,
                     anthropic or gemini

The output
  --draws N          for the histogram, up to 10,000,000 (default 1000)
  --show N           how many tokens to list (default 20)
  --token NAME       list this token too, by label or id; may be repeated
  --json             print JSON instead
  --color WHEN       auto (default: on a terminal, unless NO_COLOR is set), always or never
  --help
)";

struct Options {
  std::vector<std::string> row{};  ///< The typed logits, or one file name.
  std::optional<std::string> labels{};
  std::optional<std::string> labels_file{};
  td::Count row_index = 0;
  std::vector<td::Token> prompt{};
  std::vector<td::Token> output{};
  Json settings = Json::object();  ///< Native settings, in the order of their flags.
  std::optional<std::string> config{};
  std::optional<td::Dialect> dialect{};
  td::Count draws = 1000;
  td::Count show = 20;
  std::vector<std::string> tokens{};
  std::optional<bool> color{};
  bool json = false;
  bool help = false;
};

/// JSON as it stands; or a number as people type it, a word, or a list of those with commas.
inline Json value_of(const std::string& text) {
  if (td::Result<Json> json = td::detail::parse_json(text)) return std::move(*json);
  if (text.find(',') != std::string::npos && text.find_first_of("[{") == std::string::npos) {
    Json list = Json::array();
    for (const Cell& cell : cells_of(text, false)) list.push(value_of(cell.text));
    return list;
  }
  const std::optional<double> number = Json::number_from_text(text).to_double();
  const bool plain = text.find_first_not_of("-.0123456789") == std::string::npos &&
                     std::count(text.begin(), text.end(), '.') <= 1 && text.rfind('-') + 1 <= 1;
  return number && plain ? Json::number(*number) : Json::string(text);
}

/// The config's own readers give the lab's options the same checks and messages.
inline td::Status set_option(Options& options, const std::string& name, const std::string& text) {
  namespace configs = td::detail::configs;
  static constexpr auto dialects = std::to_array<std::string_view>(
      {"native", "llama_cpp", "transformers", "vllm", "openai", "anthropic", "gemini"});
  static constexpr auto colors = std::to_array<std::string_view>({"auto", "always", "never"});
  std::optional<td::Error> error;
  Json value = value_of(text);
  const configs::Field field{&value, "--" + name, error};
  if (name == "labels") {
    options.labels = text;
  } else if (name == "labels_file") {
    options.labels_file = text;
  } else if (name == "config") {
    options.config = text;
  } else if (name == "token") {
    options.tokens.push_back(text);
  } else if (name == "row") {
    read(field, {0}, options.row_index);
  } else if (name == "draws") {
    read(field, {0, 1e7}, options.draws);
  } else if (name == "show") {
    read(field, {1}, options.show);
  } else if (name == "prompt" || name == "output") {
    read(field, {}, name == "prompt" ? options.prompt : options.output);
  } else if (name == "dialect") {
    options.dialect = static_cast<td::Dialect>(one_of(field, dialects));
  } else if (name == "color" || name == "colour") {
    if (const std::size_t when = one_of(field, colors); when != 0) options.color = when == 1;
  } else if (options.settings.find(name) != nullptr) {
    return fault("--", name, " is given twice");
  } else if (name == "order" && value.is_string()) {
    options.settings.add(name, Json::array()).push(std::move(value));
  } else {
    options.settings.add(name, std::move(value));
  }
  return error ? td::Status{*error} : td::Status{};
}

inline td::Result<Options> parse_options(std::span<const std::string> words) {
  Options options;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    if (word == "--help" || word == "-h") return Options{.help = true};
    if (word == "--json") {
      options.json = true;
    } else if (!word.starts_with("--")) {
      options.row.push_back(word);
    } else {
      const std::size_t equals = word.find('=');
      std::string name = word.substr(0, equals).substr(2);
      std::replace(name.begin(), name.end(), '-', '_');
      const bool has_next = at + 1 < words.size() && !words[at + 1].starts_with("--");
      std::string value = "true";
      if (equals != std::string::npos) {
        value = word.substr(equals + 1);
      } else if (has_next && name != "greedy") {
        value = words[++at];
      } else if (name != "greedy") {
        return fault(word, " needs a value; see --help");
      }
      if (const td::Status set = set_option(options, name, value); !set) return set.error();
    }
  }
  if (options.dialect && !options.config) options.config = "{}";
  return options;
}

}  // namespace lab
