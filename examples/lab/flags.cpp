// The lab's flags. CLI11 is slow to compile, so this is the one source of the lab that includes it.

#include "lab/flags.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "common/command_line.hpp"
#include "common/lab/cells.hpp"

namespace lab {
namespace {

using Text = const std::string&;

constexpr const char* description = R"(Shows what each stage of a sampler does to a row of logits.
Any native setting is a flag too:
--temperature 0.8 --top-k 40 --top-p 0.95 --min-p 0.05 --seed 42
--repetition-penalty 1.1 --logit-bias '[[0,-2]]' --draw-rule race
Without --config, the stages run in the order of their flags.)";

std::vector<td::Token> ids_in(Text text) {
  std::vector<td::Token> ids;
  for (const Cell& cell : cells_of(text, false)) {
    const double id = common::read_double(cell.text).value_or(-1);
    if (id != std::floor(id) || id < 0 || id > std::numeric_limits<td::Token>::max())
      throw CLI::ValidationError{'"' + cell.text + "\" is no token id"};
    ids.push_back(static_cast<td::Token>(id));
  }
  return ids;
}

td::Dialect dialect_named(Text name) {
  if (name == "native") return td::Dialect::native;
  if (name == "llama_cpp") return td::Dialect::llama_cpp;
  if (name == "transformers") return td::Dialect::transformers;
  if (name == "vllm") return td::Dialect::vllm;
  if (name == "openai") return td::Dialect::openai;
  if (name == "anthropic") return td::Dialect::anthropic;
  if (name == "gemini") return td::Dialect::gemini;
  if (name == "sglang") return td::Dialect::sglang;
  if (name == "ollama") return td::Dialect::ollama;
  throw CLI::ValidationError{'"' + name + "\" is no dialect; see --help"};
}

std::optional<bool> color_for(Text when) {
  if (when == "auto") return std::nullopt;
  if (when == "always" || when == "never") return when == "always";
  throw CLI::ValidationError{'"' + when + "\" is not auto, always or never"};
}

void add_flags(CLI::App& app, Options& options) {
  const auto flag = [&](Text name, Text value, Text help) {
    return app.add_option(name, help)->option_text(value);
  };
  const auto count = [&](Text name, td::Count& to, td::Count least, td::Count most, Text help) {
    CLI::Option* option = app.add_option(name, to, help)->option_text("N");
    return option->transform(common::in_plain_digits)->check(CLI::Range(least, most));
  };

  flag("ROW", "...", "2 1 0, or cat=2 dog=1, or a text or .npy file; - is standard input")
      ->expected(1, -1)
      ->each([&](Text word) { options.row.push_back(word); });

  app.option_defaults()->group("The row");
  flag("--labels", "A,B,C", "a name for each token")->each([&](Text text) {
    options.labels = text;
  });
  flag("--labels-file", "FILE", "the same, one a line")->each([&](Text path) {
    options.labels_file = path;
  });
  count("--row", options.row_index, 0, td::unlimited, "the row of a .npy matrix (default 0)");
  flag("--prompt", "IDS", "the prompt, for penalties: 3,0,3")->each([&](Text text) {
    options.prompt = ids_in(text);
  });
  flag("--output", "IDS", "the output so far")->each([&](Text text) {
    options.output = ids_in(text);
  });

  app.option_defaults()->group("The sampler");
  app.add_flag("--greedy", "take the likeliest token")->each([&](Text text) {
    options.settings.push_back({"greedy", text});
  });
  flag("--config", "FILE", "a JSON config, or the JSON itself; flags are laid over it")
      ->each([&](Text text) { options.config = text; });
  flag("--dialect", "NAME",
       "of the config: native (default), llama_cpp, transformers, vllm, openai, anthropic, gemini, "
       "sglang or ollama")
      ->each([&](Text name) { options.dialect = dialect_named(name); });

  app.option_defaults()->group("The output");
  count("--draws", options.draws, 0, most_draws,
        "for the histogram, up to 10,000,000 (default 1000)");
  count("--show", options.show, 1, td::unlimited, "how many tokens to list (default 20)")
      ->transform(
          [](Text text) { return text == "unlimited" ? std::to_string(td::unlimited) : text; });
  flag("--token", "NAME", "list this token too, by label or id; may be repeated")
      ->each([&](Text name) { options.tokens.push_back(name); });
  app.add_flag("--json", options.json, "print JSON instead");
  flag("--color,--colour", "WHEN",
       "auto (default: on a terminal, unless NO_COLOR is set), always or never")
      ->each([&](Text when) { options.color = color_for(when); });
}

/// A flag that the lab doesn't know is a setting; the config's parser will judge its name and
/// value.
CLI::Option* add_setting(CLI::App& app, Text flag, Options& options) {
  std::string name = flag.substr(2);
  std::replace(name.begin(), name.end(), '-', '_');
  return app.add_option(flag)->each([&options, name](Text text) {
    options.settings.push_back({name, text});
  });
}

}  // namespace

Options parse_options(std::vector<std::string> words) {
  Options options;
  CLI::App app{description, "lab"};
  add_flags(app, options);
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (!word->starts_with("--")) continue;
    std::string flag = word->substr(0, word->find('='));
    std::replace(flag.begin(), flag.end(), '_', '-');
    word->replace(0, flag.size(), flag);
    const CLI::Option* option = app.get_option_no_throw(flag);
    if (option == nullptr) option = add_setting(app, flag, options);
    // CLI11 would take the next flag for the value.
    const bool alone = *word == flag && (word + 1 == words.end() || word[1].starts_with("--"));
    if (alone && option->get_expected_min() > 0)
      throw CLI::ArgumentMismatch{flag + " needs a value; see --help"};
  }
  try {
    common::parse_verbatim(app, std::move(words));
  } catch (const CLI::CallForHelp&) {
    options.help = app.help();
  }
  return options;
}

}  // namespace lab
