#pragma once

// From settings to stages.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/config/assembly.hpp"
#include "tokendraw/config/check_limits.hpp"
#include "tokendraw/config/plan.hpp"
#include "tokendraw/config/settings.hpp"
#include "tokendraw/sampler/any_stage.hpp"

namespace tokendraw::detail::configs {

using Sequences = std::vector<std::vector<Token>>;

/// What a vocabulary adds to a config.
struct FromVocabulary {
  std::optional<Sequences> dry_breakers{};
  std::optional<AnyStage> constraint{};
};

/// `BannedFirstTokens` for a model whose first token may be forced: the ban then waits for the
/// next.
struct BannedAfterForcedStart {
  static constexpr std::string_view name = "banned_first_tokens";

  void mask(Candidates& candidates) const {
    const History& history = candidates.history();
    if (history.output_size() == (history.prompt_size() > 1 ? 0 : 1)) banned.mask(candidates);
  }

  void describe(Description& out) const {
    banned.describe(out);
    out.add("after", "forced_start");
  }

  BannedTokens banned;
};

/// Builds the stages of a settled config. The first error sticks.
class Assembly {
 public:
  Assembly(const Config& config, const Encode& encode, FromVocabulary extras)
      : config_{config}, encode_{encode}, extras_{std::move(extras)} {}

  Result<AnyStage> build() {
    check_budget();
    add_constraint();
    add_bans();
    add_length_masks();
    add_ordered();
    // Beams rank their candidates themselves.
    if (config_.greedy && config_.num_beams == 1) keep(Greedy{});
    if (error_) return *error_;
    return AnyStage{std::move(stages_)};
  }

 private:
  void keep(AnyStage stage) { stages_.push_back(std::move(stage)); }

  bool passes(const Status& status) {
    if (!status && !error_) error_ = status.error();
    return !error_;
  }

  void fail(ErrorCode code, const std::string& what) { passes(Error{code, what}); }

  template <Stage S, class... Arguments>
  void make(const Arguments&... arguments) {
    if (passes(S::check(arguments...))) keep(S(arguments...));
  }

  std::vector<Token> tokens_of(std::string_view setting, std::string_view text) {
    if (error_) return {};
    if (encode_) {
      std::vector<Token> tokens = encode_(text);
      passes(check_in_row(config_, setting, tokens));
      return tokens;
    }
    fail(ErrorCode::unsupported,
         concat(setting, " is given as text, so make_sampler needs an encode callback"));
    return {};
  }

  const std::vector<Token>& needed(std::string_view setting, const std::vector<Token>& ids) {
    if (ids.empty()) {
      fail(ErrorCode::bad_config,
           concat(setting,
                  " needs the model's end tokens: set eos_ids, parse over the model's "
                  "generation_config.json, or pass a vocabulary"));
    }
    return ids;
  }

  void check_budget() {
    if (config_.reasoning_budget == unlimited || config_.origin.budget_is_advice) return;
    fail(ErrorCode::unsupported,
         "reasoning_budget (thinking_token_budget, reasoning_budget_tokens) needs a Responder: "
         "a sampler does not know where the reasoning ends");
  }

  void add_constraint() {
    keep(Bitmask{});
    if (config_.repair_logits) keep(RepairLogits{});
    if (extras_.constraint) return keep(std::move(*extras_.constraint));
    const std::vector<std::string_view> names = text_constraints(config_);
    if (names.empty() && !tools_need_mask(config_)) return;
    fail(ErrorCode::unsupported,
         concat("the config constrains the output by ",
                tools_need_mask(config_) ? "tools" : names[0],
                ", which needs make_sampler(config, vocabulary) from <tokendraw/request.hpp>"));
  }

  void add_bans() {
    const Config& c = config_;
    if (!c.allowed_token_ids.empty()) make<AllowedTokens>(c.allowed_token_ids);
    if (!c.suppress_tokens.empty()) make<BannedTokens>(c.suppress_tokens);
    if (!c.begin_suppress_tokens.empty() && c.forced_bos_ids.empty()) {
      make<BannedFirstTokens>(c.begin_suppress_tokens);
    } else if (!c.begin_suppress_tokens.empty()) {
      keep(BannedAfterForcedStart{BannedTokens{c.begin_suppress_tokens}});
    }
    if (!c.bad_words_ids.empty()) make<BannedSequences>(c.bad_words_ids, Prompt::included);
    if (!c.bad_words.empty()) make<BannedSequences>(bad_words(), Prompt::excluded);
    if (c.no_repeat_ngram_size > 0) make<NoRepeatNgram>(c.no_repeat_ngram_size);
  }

  /// A word is spelled with other tokens after a space.
  Sequences bad_words() {
    Sequences sequences;
    for (std::string_view word : config_.bad_words) {
      if (error_) break;
      word.remove_prefix((std::min)(word.find_first_not_of(' '), word.size()));
      if (word.empty()) fail(ErrorCode::bad_config, "bad_words has an empty word");
      sequences.push_back(tokens_of("bad_words", word));
      if (sequences.back().empty())
        fail(ErrorCode::bad_config, concat("bad_words: \"", shortened(word), "\" has no tokens"));
      std::vector<Token> spaced = tokens_of("bad_words", concat(" ", word));
      if (!spaced.empty() && spaced != sequences.back()) sequences.push_back(std::move(spaced));
    }
    return sequences;
  }

  void add_length_masks() {
    const Config& c = config_;
    std::vector<Token> ends = c.eos_ids;
    ends.insert(ends.end(), c.extra_stop_ids.begin(), c.extra_stop_ids.end());
    if (c.ban_eos) make<BannedTokens>(needed("ignore_eos (ban_eos)", c.eos_ids));
    if (c.min_tokens > 0)
      make<MinLength>(c.min_tokens, needed("min_tokens", ends), Prompt::excluded);
    if (c.min_length > 0)
      make<MinLength>(c.min_length, needed("min_length", ends), Prompt::included);
    if (!c.forced_bos_ids.empty()) make<ForcedTokens>(Count{1}, c.forced_bos_ids, Prompt::included);
    const auto force_end = [&](Count limit, Prompt prompt) {
      if (limit > 0 && limit != unlimited && !c.forced_eos_ids.empty())
        make<ForcedTokens>(limit - 1, c.forced_eos_ids, prompt);
    };
    force_end(c.max_tokens, Prompt::excluded);
    force_end(c.max_length, Prompt::included);
  }

  std::vector<TokenBias> biases() {
    std::vector<TokenBias> all = config_.logit_bias;
    for (const auto& [text, bias] : config_.text_bias) {
      for (const Token id : tokens_of("a logit_bias", text)) all.push_back({id, bias});
    }
    return all;
  }

  DryOptions dry_options() {
    const Config& c = config_;
    DryOptions options{c.dry_multiplier, c.dry_base, c.dry_allowed_length, c.dry_window};
    if (extras_.dry_breakers) {
      options.breakers = *extras_.dry_breakers;
      return options;
    }
    for (const std::string& text : c.dry_sequence_breakers) {
      std::vector<Token> breaker = tokens_of("dry_sequence_breakers", text);
      if (!breaker.empty()) options.breakers.push_back(std::move(breaker));
    }
    return options;
  }

  /// A stage that stands in the order again is a copy of the first, and shares its tables.
  void add_ordered() {
    const std::vector<StageKind>& order = config_.order;
    const std::size_t masks = stages_.size();
    for (std::size_t at = 0; at < order.size() && !error_; ++at) {
      const auto first = static_cast<std::size_t>(std::find(order.begin(), order.end(), order[at]) -
                                                  order.begin());
      if (first == at) {
        add(order[at]);
      } else {
        keep(stages_[masks + first]);
      }
    }
  }

  /// Adds one stage, or fails.
  void add(StageKind kind) {
    const Config& c = config_;
    const Prompt counted = c.penalize_prompt ? Prompt::included : Prompt::excluded;
    const Ties ties = c.keep_ties ? Ties::keep_all : Ties::lower_id;
    switch (kind) {
      case StageKind::guidance: return make<Guidance>(c.guidance_scale);
      case StageKind::logit_bias: return make<LogitBias>(biases());
      case StageKind::sequence_bias: return make<SequenceBias>(c.sequence_bias);
      case StageKind::repetition_penalty:
        return make<RepetitionPenalty>(
            c.repetition_penalty, c.penalty_window,
            c.repetition_skips_prompt ? Prompt::excluded : Prompt::included);
      case StageKind::frequency_penalty:
        return make<FrequencyPenalty>(c.frequency_penalty, c.penalty_window, counted);
      case StageKind::presence_penalty:
        return make<PresencePenalty>(c.presence_penalty, c.penalty_window, counted);
      case StageKind::dry: return make<Dry>(dry_options());
      case StageKind::stop_boost:
        return make<StopBoost>(c.stop_boost_start, c.stop_boost_factor,
                               needed("stop_boost_factor", c.eos_ids));
      case StageKind::temperature:
        if (c.dynatemp_range == 0) return make<Temperature>(c.temperature);
        return make<DynamicTemperature>(c.temperature, c.dynatemp_range, c.dynatemp_exponent);
      case StageKind::top_n_sigma: return make<TopNSigma>(c.top_n_sigma);
      case StageKind::top_h: return make<TopH>(c.top_h);
      case StageKind::top_k: return make<TopK>(c.top_k, ties);
      case StageKind::top_p: return make<TopP>(c.top_p, Cut{c.min_keep});
      case StageKind::min_p: return make<MinP>(c.min_p, Cut{c.min_keep});
      case StageKind::typical: return make<Typical>(c.typical_p, Cut{c.min_keep, ties});
      case StageKind::epsilon:
        return make<Epsilon>(c.epsilon_cutoff, Cut{c.min_keep, Ties::keep_all});
      case StageKind::eta: return make<Eta>(c.eta_cutoff, Cut{c.min_keep, Ties::keep_all});
      case StageKind::xtc:
        return make<Xtc>(c.xtc_probability, c.xtc_threshold, *c.seed, c.min_keep);
      case StageKind::mirostat:
        if (c.mirostat == 1) return make<Mirostat1>(c.mirostat_tau, c.mirostat_eta);
        return make<Mirostat2>(c.mirostat_tau, c.mirostat_eta);
      case StageKind::adaptive_p: return make<AdaptiveP>(*c.adaptive_target, c.adaptive_decay);
    }
  }

  const Config& config_;
  const Encode& encode_;
  FromVocabulary extras_;
  std::vector<AnyStage> stages_;
  std::optional<Error> error_;
};

}  // namespace tokendraw::detail::configs
