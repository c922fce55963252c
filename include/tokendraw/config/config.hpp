#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/config/early_stopping.hpp"
#include "tokendraw/config/grammar_syntax.hpp"
#include "tokendraw/config/grammar_trigger.hpp"
#include "tokendraw/config/request_limits.hpp"
#include "tokendraw/core/error.hpp"
#include "tokendraw/core/history.hpp"
#include "tokendraw/core/token.hpp"
#include "tokendraw/random/philox.hpp"
#include "tokendraw/sampler/draw_rule.hpp"
#include "tokendraw/sampler/logprobs.hpp"
#include "tokendraw/stages/logit_bias.hpp"
#include "tokendraw/stages/sequence_bias.hpp"
#include "tokendraw/text/tool.hpp"

namespace tokendraw {

/// Whose names, defaults, ranges and stage order a JSON text follows.
enum class Dialect {
  native,
  llama_cpp,
  transformers,
  vllm,
  openai,
  anthropic,
  gemini,
  sglang,
  ollama
};

/// The stages whose order matters, in the native order. Masks always run first.
enum class StageKind {
  guidance,
  logit_bias,
  sequence_bias,
  repetition_penalty,
  frequency_penalty,
  presence_penalty,
  dry,
  stop_boost,
  temperature,
  top_n_sigma,
  top_h,
  top_k,
  top_p,
  min_p,
  typical,
  epsilon,
  eta,
  xtc,
  mirostat,
  adaptive_p,
};

/// A bias on each token of a text. -inf bans them.
struct TextBias {
  std::string text;  ///< It goes through the `Encode` callback.
  double bias;       ///< Added to each of its tokens' logits.
};

namespace detail::configs {

inline std::vector<StageKind> native_order() {
  std::vector<StageKind> order;
  for (int kind = 0; kind <= static_cast<int>(StageKind::adaptive_p); ++kind)
    order.push_back(static_cast<StageKind>(kind));
  return order;
}

/// 53 bits, so that a reader that takes JSON numbers for doubles keeps it exactly.
inline std::uint64_t random_seed() {
  std::random_device device;
  return (std::uint64_t{device()} << 32U | device()) >> 11U;
}

/// What a config remembers beside its settings.
struct Origin {
  std::uint64_t fresh_seed = random_seed();  ///< Stands in for a seed that is not set.
  std::vector<std::string> given{};          ///< The members that the text, or its defaults, set.
  /// `reasoning_budget` came as a hint to the model, so a sampler that cannot keep it may run.
  bool budget_is_advice = false;
};

}  // namespace detail::configs

/// The settings of a request. Every stage is off by default. Each member down to `stream`, and from
/// `draw_rule` on, is a field of the native dialect, under the same name.
struct Config {
  /// Reads a request. A field that it lacks takes the dialect's default.
  static Config parse(std::string_view json, Dialect dialect = Dialect::native) {
    return try_parse(json, dialect).value();
  }
  /// `parse`, without exceptions.
  static Result<Config> try_parse(std::string_view json, Dialect dialect = Dialect::native);

  /// Reads a request over a model's or a server's settings. Those count where their JSON named
  /// them, or where they differ from the defaults of their own dialect.
  static Config parse(std::string_view json, Dialect dialect, const Config& defaults) {
    return try_parse(json, dialect, defaults).value();
  }
  /// `parse`, without exceptions.
  static Result<Config> try_parse(std::string_view json, Dialect dialect, const Config& defaults);

  /// Reads a request from a client that is not trusted. `limits` replace those of `defaults`, which
  /// may be `{}`, and stay with the config.
  static Config parse(std::string_view json, Dialect dialect, const Config& defaults,
                      const RequestLimits& limits) {
    return try_parse(json, dialect, defaults, limits).value();
  }
  /// `parse`, without exceptions.
  static Result<Config> try_parse(std::string_view json, Dialect dialect, const Config& defaults,
                                  const RequestLimits& limits);

  /// The record of a run, in the native dialect: the format version, the stages in their order,
  /// their values, the generator and the seed. It parses back to the same sampler, for good.
  [[nodiscard]] std::string to_json() const { return try_to_json().value(); }
  /// `to_json`, without exceptions. It fails if a member is out of range.
  [[nodiscard]] Result<std::string> try_to_json() const;

  /// The tokens at which the engine stops: `eos_ids` unless they are ignored, and `extra_stop_ids`.
  [[nodiscard]] std::vector<Token> stop_ids() const {
    std::vector<Token> ids = ignore_eos ? std::vector<Token>{} : eos_ids;
    ids.insert(ids.end(), extra_stop_ids.begin(), extra_stop_ids.end());
    return ids;
  }

  /// What to pass to `sample`, if logprobs are asked for.
  [[nodiscard]] std::optional<Logprobs> logprob_request() const {
    if (!logprobs) return std::nullopt;
    return Logprobs{.top = top_logprobs, .kind = logprob_kind};
  }

  /// The generator that `make_sampler` uses. Without a `seed`, each new config has a random one of
  /// its own, and a copy has the same.
  [[nodiscard]] Philox generator() const {
    return Philox{seed.value_or(origin.fresh_seed), stream};
  }

  /// A stage runs if it stands here and is not off.
  std::vector<StageKind> order = detail::configs::native_order();
  bool greedy = false;  ///< Takes the top token in place of temperature and all cuts.

  // Changes to single logits.

  double guidance_scale = 1;                    ///< Needs `StepInputs::guidance`. 1 is off.
  std::vector<TokenBias> logit_bias{};          ///< See `LogitBias`.
  std::vector<TextBias> text_bias{};            ///< Joins `logit_bias`. Needs an `Encode`.
  std::vector<BiasedSequence> sequence_bias{};  ///< See `SequenceBias`.
  double repetition_penalty = 1;                ///< Sees the prompt by default. 1 is off.
  double frequency_penalty = 0;                 ///< 0 is off.
  double presence_penalty = 0;                  ///< 0 is off.
  Count penalty_window = unlimited;             ///< For the three penalties above.
  bool penalize_prompt = false;                 ///< Frequency and presence see the prompt too.
  double dry_multiplier = 0;                    ///< See `DryOptions`. 0 is off.
  double dry_base = 1.75;                       ///< At least 1.
  Count dry_allowed_length = 2;                 ///< Shorter repeats go free.
  Count dry_window = unlimited;                 ///< 0 is off.
  /// They need a `Vocabulary` or an `Encode`.
  std::vector<std::string> dry_sequence_breakers{"\n", ":", "\"", "*"};
  Count stop_boost_start = 0;    ///< See `StopBoost`.
  double stop_boost_factor = 1;  ///< 1 is off.

  // Temperature and cuts.

  double temperature = 1;                   ///< 0 keeps the top token. 1 is off.
  double dynatemp_range = 0;                ///< Above 0, the stage is `DynamicTemperature`.
  double dynatemp_exponent = 1;             ///< At least 0.
  double top_n_sigma = 0;                   ///< 0 is off.
  double top_h = 0;                         ///< 0 is off.
  Count top_k = 0;                          ///< 0 is off.
  double top_p = 1;                         ///< 1 is off.
  double min_p = 0;                         ///< 0 is off.
  double typical_p = 1;                     ///< 1 is off.
  double epsilon_cutoff = 0;                ///< 0 is off.
  double eta_cutoff = 0;                    ///< 0 is off.
  double xtc_probability = 0;               ///< 0 is off.
  double xtc_threshold = 0.1;               ///< Above 0.5 is off.
  Count mirostat = 0;                       ///< The version, 1 or 2. 0 is off.
  double mirostat_tau = 5;                  ///< The target surprise, in bits.
  double mirostat_eta = 0.1;                ///< The learning rate.
  std::optional<double> adaptive_target{};  ///< See `AdaptiveP`.
  double adaptive_decay = 0.9;              ///< From 0 to 0.99.
  Count min_keep = 1;                       ///< For top-p, min-p, typical, epsilon, eta and XTC.
  bool keep_ties = false;                   ///< Top-k and typical keep what ties with their last.

  // Masks.

  std::vector<Token> allowed_token_ids{};           ///< Empty allows all.
  std::vector<Token> suppress_tokens{};             ///< Banned.
  std::vector<Token> begin_suppress_tokens{};       ///< Banned as the first of the output.
  std::vector<std::vector<Token>> bad_words_ids{};  ///< Banned sequences; they see the prompt.
  std::vector<std::string> bad_words{};             ///< Banned in the output. Needs an `Encode`.
  Count no_repeat_ngram_size = 0;                   ///< 0 is off.
  Count min_tokens = 0;                             ///< No stop id before this much output.
  Count min_length = 0;                             ///< The same, with the prompt counted.
  bool ban_eos = false;                             ///< `eos_ids` are never drawn.
  std::vector<Token> forced_bos_ids{};              ///< Forced after a history of one token.
  std::vector<Token> forced_eos_ids{};              ///< Forced as the last token within a limit.
  bool repair_logits = false;                       ///< See `RepairLogits`.

  // Constraints, which need `make_sampler(config, vocabulary)`. At most one of the first four.

  std::string json_schema{};          ///< A JSON Schema.
  std::string regex{};                ///< A regular expression.
  std::string grammar{};              ///< In `grammar_syntax`.
  std::vector<std::string> choice{};  ///< Labels, of which the output is one.
  bool schema_key_order = false;      ///< JSON keys come in the schema's order.
  bool fixed_whitespace = false;      ///< JSON has one space after `,` and `:`, no other.
  std::vector<Tool> tools{};          ///< Those that may be called.
  ToolChoice tool_choice = ToolChoice::automatic;  ///< `required` sets the other constraints aside.
  bool parallel_tool_calls = false;                ///< Allows more than one call.
  std::string tool_call_before{};  ///< The model's text before a call: `<tool_call>`.
  std::string tool_call_after{};   ///< Its text after one.

  // For the engine to read.

  Count n = 1;                                  ///< Samples of the prompt; see `fork_samples`.
  Count max_tokens = unlimited;                 ///< Of the output.
  Count max_length = unlimited;                 ///< Of the prompt and the output together.
  std::vector<std::string> stop{};              ///< Texts that end the output.
  bool include_stop = false;                    ///< The stop text stays in the output.
  std::vector<Token> eos_ids{};                 ///< The model's end tokens.
  std::vector<Token> extra_stop_ids{};          ///< The request's own.
  bool ignore_eos = false;                      ///< `eos_ids` do not end the output.
  bool logprobs = false;                        ///< Logprobs are asked for.
  Count top_logprobs = 0;                       ///< With this many alternatives.
  LogprobKind logprob_kind = LogprobKind::raw;  ///< Of this distribution.
  std::optional<Count> prompt_logprobs{};       ///< Alternatives for each token of the prompt.
  Count num_beams = 1;                          ///< Above 1, use `make_stages` and `BeamSearch`.
  double length_penalty = 1;                    ///< For beams.
  EarlyStopping early_stopping = EarlyStopping::heuristic;  ///< For beams.

  std::optional<std::uint64_t> seed{};  ///< Of the Philox generator.
  std::uint64_t stream = 0;             ///< Its stream.

  // Filled in by `parse`.

  Dialect dialect = Dialect::native;  ///< That of the text.
  std::vector<std::string> notes{};   ///< What the text asks for that has no effect, and why.
  detail::configs::Origin origin{};   ///< The library's own; leave it alone.

  /// The host's, not the request's: no JSON sets them, and no record holds them. `parse` takes them
  /// from its argument, or else from the defaults. All that is made from the config obeys them.
  std::optional<RequestLimits> limits{};

  DrawRule draw_rule = DrawRule::cumulative;  ///< How `make_sampler`'s sampler picks its token.
  GrammarSyntax grammar_syntax = GrammarSyntax::gbnf;  ///< How `grammar` is written.
  /// If there are any, the text is free until one of them, and only then does the constraint hold.
  std::vector<GrammarTrigger> grammar_triggers{};
  std::optional<std::string> whitespace_pattern{};  ///< See `JsonOptions`.
  bool close_objects = false;                       ///< For `json_schema`; see `JsonOptions`.
  bool lenient_schema = false;  ///< What `json_schema` cannot enforce is noted, not refused.

  // For a `Responder` to read.

  std::string chat_format{};  ///< The name of a `ChatFormat`. With none, a reply is all content.
  /// Whether the prompt ends inside the reasoning. Unset, the prompt's tokens tell.
  std::optional<bool> reasoning_open{};
  Count reasoning_budget = unlimited;  ///< After so many tokens of reasoning, it must end.
  /// The start of the answer, with which the prompt ends. A constraint goes on from it.
  std::string text_so_far{};
  std::vector<std::string> stop_regex{};  ///< The output ends with the first match of one of these.
  /// Structured output and calls are complete within the length limit. Off if a record lacks it.
  bool finish_in_time = true;
  /// Every stop id waits for the constraint to be met. Off if a record lacks it.
  bool stop_ids_wait = true;

  // For tool calls without a `chat_format`. Every dialect but the native one turns these on.

  /// With no `tool_call_before`, nothing tells an optional call from prose, so neither is masked.
  bool free_unmarked_calls = false;
  bool newline_after_calls = false;  ///< The model may write a newline after its last call.

  bool repetition_skips_prompt = false;  ///< `repetition_penalty` sees only the output.
};

}  // namespace tokendraw
