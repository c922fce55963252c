#pragma once

#include <concepts>
#include <cstddef>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/function_ref.hpp"
#include "tokendraw/decode/ending.hpp"
#include "tokendraw/decode/forced.hpp"
#include "tokendraw/decode/loop_detector.hpp"
#include "tokendraw/decode/rows.hpp"
#include "tokendraw/decode/stop_reason.hpp"
#include "tokendraw/sampler/sampler.hpp"
#include "tokendraw/text/spelling.hpp"
#include "tokendraw/text/stop_scanner.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw {

/// When `generate` stops, and what it reports.
struct GenerateOptions {
  Count max_tokens = unlimited;               ///< New tokens, a stop id included.
  std::vector<Token> stop_ids{};              ///< Beside the vocabulary's.
  std::vector<std::string> stop_strings{};    ///< They may span tokens.
  StopText stop_text = StopText::dropped;     ///< Whether the text ends with its stop string.
  bool ignore_eos = false;                    ///< The vocabulary's stop ids do not stop.
  bool append_forced = false;                 ///< Text that a grammar forces costs no model call.
  std::optional<LoopOptions> stop_on_loop{};  ///< If set, an exact loop stops it.
  std::optional<Logprobs> logprobs{};         ///< Its `top` and `kind` are asked for each token.
};

/// What `generate` made.
struct Generation {
  std::vector<Token> tokens{};  ///< Those that the sampler accepted, the one that stopped it too.
  std::string text{};           ///< All that was streamed: valid UTF-8.
  StopReason reason = StopReason::length;  ///< Why it ended.
  std::optional<Count> stop_string{};      ///< The index of the stop string that was reached.
  std::vector<Logprobs> logprobs{};        ///< One a token, if asked for.
  Count model_calls = 0;                   ///< Fewer than the tokens where some were forced.
};

/// Takes all tokens so far, the prompt first, and gives the row for the next: whatever a sampler
/// takes, or a `Result` of that. A second parameter lets it set the step's `StepInputs`.
template <class Function>
concept Model = std::invocable<Function&, std::span<const Token>> ||
    std::invocable<Function&, std::span<const Token>, StepInputs&>;

/// Takes each piece of text. If it returns a `bool`, false cancels the generation.
template <class Function>
concept TextReceiver = std::invocable<Function&, std::string_view>;

namespace detail {

struct IgnoreText {
  void operator()(std::string_view /*text*/) const {}
};

inline Status check_options(const GenerateOptions& options, const Vocabulary& vocabulary) {
  for (const Token id : options.stop_ids) {
    if (!vocabulary.contains(id))
      return bad_parameter("a stop id", id, concat("from 0 to ", vocabulary.size() - 1));
  }
  if (options.append_forced && options.logprobs) {
    return make_error(ErrorCode::bad_parameter,
                      "append_forced cannot go with logprobs: a forced token has no row");
  }
  return check_all({check_count("max_tokens", options.max_tokens, 0),
                    check_count("Logprobs::top", options.logprobs ? options.logprobs->top : 0, 0),
                    StopScanner::check(options.stop_strings),
                    LoopDetector::check(options.stop_on_loop.value_or(LoopOptions{}))});
}

/// The part of `generate` that needs no sampler: it streams each token and sees whether it stops.
class Transcript {
 public:
  using Receiver = FunctionRef<bool(std::string_view)>;

  Transcript(const Vocabulary& vocabulary, const GenerateOptions& options, Receiver receiver)
      : vocabulary_{vocabulary},
        options_{options},
        receiver_{receiver},
        ending_{options.stop_strings, options.stop_text},
        loops_{options.stop_on_loop.value_or(LoopOptions{})} {}

  void add(Token token) {
    result.tokens.push_back(token);
    const std::string_view text = spelling_of(vocabulary_, token);
    if (is_among(token, options_.stop_ids) ||
        (!options_.ignore_eos && vocabulary_.is_stop(token))) {
      reason = StopReason::stop_id;
    } else if (!stream(vocabulary_.is_special(token) ? ending_.pass(text) : ending_.show(text))) {
      reason = StopReason::cancelled;
    } else if (ending_.stop_string()) {
      reason = StopReason::stop_string;
    } else if (options_.stop_on_loop && loops_.push(token)) {
      reason = StopReason::loop;
    }
  }

  [[nodiscard]] bool has_room() const {
    return !reason && std::ssize(result.tokens) < options_.max_tokens;
  }

  Generation finish() {
    if (reason != StopReason::cancelled) stream(ending_.flush());
    result.reason = reason.value_or(StopReason::length);
    result.stop_string = ending_.stop_string();
    return std::move(result);
  }

  Generation result;
  std::optional<StopReason> reason;

 private:
  bool stream(std::string_view text) {
    result.text += text;
    return text.empty() || receiver_(text);
  }

  const Vocabulary& vocabulary_;
  const GenerateOptions& options_;
  Receiver receiver_;
  Ending ending_;
  LoopDetector loops_;
};

inline Result<Logits> as_row(const Logits& row) { return row; }

template <std::convertible_to<Logits> Row>
Result<Logits> as_row(const Result<Row>& row) {
  if (!row) return row.error();
  return Logits{*row};
}

template <Model Function>
decltype(auto) call_model(Function& model, std::span<const Token> tokens, StepInputs& inputs) {
  if constexpr (std::invocable<Function&, std::span<const Token>>) {
    return model(tokens);
  } else {
    return model(tokens, inputs);
  }
}

/// Whether the receiver wants more.
template <TextReceiver Function>
bool deliver(Function& receiver, std::string_view text) {
  if constexpr (std::same_as<decltype(receiver(text)), bool>) {
    return receiver(text);
  } else {
    receiver(text);
    return true;
  }
}

}  // namespace detail

/// Continues the sampler's history with tokens from `model`, and streams their text to `receiver`.
/// Each token uses one draw. After an error, or `std::bad_alloc`, the sampler holds the
/// tokens made before it, and another call goes on from them.
template <Model Function, Stage Stages, std::uniform_random_bit_generator Generator,
          TextReceiver Receiver = detail::IgnoreText>
Result<Generation> try_generate(Function&& model, Sampler<Stages, Generator>& sampler,
                                const Vocabulary& vocabulary, const GenerateOptions& options = {},
                                Receiver&& receiver = {}) {
  if (const Status valid = detail::check_options(options, vocabulary); !valid) return valid.error();
  const History& history = sampler.history();
  if (history.size() > history.limits().history) {
    return detail::make_error(ErrorCode::limit_exceeded, "the model needs all ", history.size(),
                              " tokens so far, but Limits::history is ", history.limits().history);
  }
  const std::span<const Token> start = history.last(history.size());
  std::vector<Token> context(start.begin(), start.end());
  const auto deliver = [&](std::string_view text) { return detail::deliver(receiver, text); };
  detail::Transcript transcript{vocabulary, options, deliver};
  const auto emit = [&](Token token) {
    context.push_back(token);
    transcript.add(token);
  };

  while (transcript.has_room() && !is_finished(sampler)) {
    const std::size_t before = context.size();
    for (const Token token :
         options.append_forced ? forced_tokens(sampler) : std::vector<Token>{}) {
      // Where another stage bans this spelling of the text, the model chooses among the others.
      if (!transcript.has_room() || !try_force(sampler, token)) break;
      emit(token);
    }
    if (context.size() != before) continue;

    StepInputs inputs;
    const auto& output = detail::call_model(model, context, inputs);
    ++transcript.result.model_calls;
    const Result<Logits> given = detail::as_row(output);
    if (!given) return given.error();
    const Logits row = detail::without_padding(*given, vocabulary);
    inputs.guidance = detail::without_padding(inputs.guidance, vocabulary);
    std::vector<Logprobs>& logprobs = transcript.result.logprobs;
    const Result<Token> token =
        options.logprobs ? sampler.try_sample(row, logprobs.emplace_back(*options.logprobs), inputs)
                         : sampler.try_sample(row, inputs);
    if (!token) return token.error();
    emit(*token);
  }
  if (!transcript.reason && is_finished(sampler)) transcript.reason = StopReason::grammar;
  return transcript.finish();
}

/// `try_generate`, throwing its error.
template <Model Function, Stage Stages, std::uniform_random_bit_generator Generator,
          TextReceiver Receiver = detail::IgnoreText>
Generation generate(Function&& model, Sampler<Stages, Generator>& sampler,
                    const Vocabulary& vocabulary, const GenerateOptions& options = {},
                    Receiver&& receiver = {}) {
  return try_generate(model, sampler, vocabulary, options, receiver).value();
}

}  // namespace tokendraw
