#pragma once

// From a request and its prompt to a reply before its first token.

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/reply/implementation/turn_compiler.hpp"
#include "tokendraw/reply/known_formats.hpp"
#include "tokendraw/reply/responder_options.hpp"
#include "tokendraw/reply/state.hpp"
#include "tokendraw/reply/turn_cache.hpp"

namespace tokendraw::detail::replies {

class ResponderState {
 public:
  ResponderState(Vocabulary tokens, ResponderOptions given, KnownFormats known)
      : vocabulary{std::move(tokens)}, options{std::move(given)}, formats{std::move(known)} {}

  const Vocabulary vocabulary;
  const ResponderOptions options;
  const KnownFormats formats;
  TurnCache cache{options.cache_bytes};
};

class Opening {
 public:
  Opening(ResponderState& responder, Config config, std::span<const Token> prompt)
      : responder_{responder},
        vocabulary_{responder.vocabulary},
        config_{std::move(config)},
        prompt_{prompt},
        rules_{std::make_shared<ReplyRules>(ReplyRules{responder.vocabulary, nullptr})} {
    if (!config_.limits) config_.limits = responder.options.limits;
  }

  Result<std::unique_ptr<ReplyState>> open() {
    if (const Status valid = check(); !valid) return valid.error();
    const bool has_reasoning =
        config_.reasoning_open == true || config_.reasoning_budget != unlimited;
    const Result<const KnownFormat*> format =
        responder_.formats.find(config_.chat_format, has_reasoning);
    if (!format) return format.error();
    find_start((*format)->parsed);
    if (const Status found = find_turn((*format)->parsed); !found) return found.error();
    settle_stops(**format);
    settle_lengths();
    notes_ = std::move(config_.notes);
    notes_.insert(notes_.end(), rules_->turn->notes.begin(), rules_->turn->notes.end());

    Result<ReplySampler> sampler = make_sampler();
    if (!sampler) return sampler.error();
    Result<std::optional<Guide>> guide = make_guide();
    if (!guide) return guide.error();
    Result<Reading> reading = Reading::start(*rules_);
    if (!reading) return reading.error();
    auto state = std::make_unique<ReplyState>(rules_, std::move(*sampler), std::move(*guide),
                                              std::move(*reading), std::move(notes_));
    // Bans that leave the grammar no first token are a fault of the request too.
    MaskWords first(static_cast<std::size_t>(vocabulary_.mask_words()));
    if (const Status filled = state->fill_mask(first); !filled) return filled.error();
    return state;
  }

 private:
  Status check() {
    if (config_.num_beams > 1) {
      return make_error(ErrorCode::unsupported, "num_beams is ", config_.num_beams,
                        ", but a reply follows one sequence: use a BeamSearch, or set it to 1");
    }
    for (const Token& token : prompt_) {
      if (vocabulary_.contains(token)) continue;
      return make_error(ErrorCode::bad_token, "the prompt has token ", token, " at index ",
                        &token - prompt_.data(), ", but the vocabulary has ", vocabulary_.size());
    }
    if (config_.max_length < std::ssize(prompt_)) {
      return make_error(ErrorCode::limit_exceeded, "the prompt has ", prompt_.size(),
                        " tokens, but max_length is ", config_.max_length);
    }
    return check_all({configs::check_limits(config_), configs::check_together(config_), check_ids(),
                      check_count("reasoning_budget", config_.reasoning_budget, 0),
                      StopScanner::check(config_.stop)});
  }

  /// Columns past the vocabulary are never drawn from, so its size is the row's width.
  Status check_ids() {
    const RequestLimits in_vocabulary{.row_width = vocabulary_.size(), .listed_ids = unlimited};
    const std::optional<RequestLimits> own = std::exchange(config_.limits, in_vocabulary);
    Status valid = configs::check_id_lists(config_, in_vocabulary);
    config_.limits = own;
    return valid;
  }

  /// The text so far counts from the end of its reasoning, if it holds that.
  void find_start(const chat::ParsedFormat& format) {
    const bool has_markers = format.reasons() || !format.content_begin.empty();
    const std::string turn = has_markers ? chat::open_turn_of(format, vocabulary_, prompt_) : "";
    rules_->start = chat::find_prompt_end(format, turn, config_.reasoning_open);
    std::string_view text = config_.text_so_far;
    if (!text.empty() && rules_->start != chat::PromptEnd::in_reasoning) {
      rules_->start = chat::PromptEnd::in_content;
      const std::string end = chat::words_of(format.reasoning_end);
      if (const std::size_t at = text.find(end); format.reasons() && at != std::string_view::npos) {
        text.remove_prefix(at + end.size());
        text.remove_prefix((std::min)(text.find_first_not_of('\n'), text.size()));
      }
    }
    rules_->text_so_far = text;
    rules_->format_name = config_.chat_format;
  }

  Status find_turn(const chat::ParsedFormat& format) {
    const RequestLimits limits =
        config_.limits.value_or(RequestLimits{.grammar = {}, .schema = {}});
    const TurnRequest request{config_, limits, format, rules_->start};
    std::string key = request.key();
    rules_->turn = responder_.cache.find(key);
    if (rules_->turn) return {};
    Result<CompiledTurn> turn =
        TurnCompiler{request, vocabulary_, responder_.options.cache_bytes}.compile();
    if (!turn) return turn.error();
    rules_->turn = std::make_shared<const CompiledTurn>(std::move(*turn));
    responder_.cache.add(std::move(key), rules_->turn);
    return {};
  }

  static std::vector<Token> union_of(std::span<const Token> one, std::span<const Token> other) {
    std::vector<Token> ids{one.begin(), one.end()};
    ids.insert(ids.end(), other.begin(), other.end());
    std::sort(ids.begin(), ids.end());
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    return ids;
  }

  void settle_stops(const KnownFormat& format) {
    config_.eos_ids = union_of(config_.eos_ids, format.stop_ids);
    const std::vector<Token> ends = union_of(config_.eos_ids, vocabulary_.stop_ids());
    rules_->stop_ids =
        union_of(config_.ignore_eos ? std::vector<Token>{} : ends, config_.extra_stop_ids);
    std::vector<Token> waiting = config_.stop_ids_wait
                                     ? union_of(ends, config_.extra_stop_ids)
                                     : union_of(vocabulary_.stop_ids(), format.stop_ids);
    // No grammar would let the model write a special token that is a stop string.
    for (const std::string& stop : config_.stop) {
      const std::optional<Token> named = vocabulary_.find_special(stop);
      if (!named || !config_.stop_ids_wait) continue;
      const bool is_markup =
          format.parsed.all_words.find(stop) != std::string::npos ||
          config_.grammar.find(stop) != std::string::npos ||
          (config_.tool_call_before + config_.tool_call_after).find(stop) != std::string::npos;
      if (!is_markup) waiting.push_back(*named);
    }
    rules_->waiting_ids = union_of(waiting, {});
    rules_->includes_stop = config_.include_stop;
    rules_->ending = {config_.stop, config_.include_stop ? StopText::kept : StopText::dropped};
  }

  void settle_lengths() {
    const Count prompt_size = std::ssize(prompt_);
    const Count room =
        config_.max_length == unlimited ? unlimited : config_.max_length - prompt_size;
    rules_->max_tokens = (std::min)(config_.max_tokens, room);
    rules_->min_tokens = (std::max)(config_.min_tokens, config_.min_length - prompt_size);
    rules_->logprobs = config_.logprob_request();
  }

  /// The guide's mask comes as a step's input, so the sampler has no constraint of its own.
  Result<ReplySampler> make_sampler() {
    Config& plain = config_;
    plain.json_schema = plain.regex = plain.grammar = plain.text_so_far = "";
    plain.choice.clear();
    plain.grammar_triggers.clear();
    plain.tools.clear();
    plain.tool_choice = ToolChoice::none;
    plain.reasoning_budget = unlimited;
    plain.stop_regex.clear();
    Result<AnyStage> stages = try_make_stages(plain, vocabulary_, responder_.options.encode);
    if (!stages) return stages.error();
    ReplySampler sampler{std::move(*stages), plain.generator()};
    const Status ready =
        check_all({sampler.try_set_draw_rule(plain.draw_rule), sampler.try_prompt(prompt_)});
    if (!ready) return ready.error();
    Count masks = 0;
    parts_of(sampler).chain.visit([&](const StageView& stage) { masks += stage.mask ? 1 : 0; });
    rules_->has_bans = masks > 1;  // `Bitmask` is always there.
    return sampler;
  }

  Result<std::optional<Guide>> make_guide() {
    if (!rules_->turn->grammar) return std::optional<Guide>{};
    const bool wants_budget =
        config_.finish_in_time && rules_->turn->is_structured && rules_->max_tokens != unlimited;
    Result<Guide> guide = Guide::start(*rules_, wants_budget);
    if (wants_budget && !guide && guide.error().code() == ErrorCode::unsatisfiable) {
      notes_.push_back(concat("finish_in_time has no effect: the reply cannot be complete in ",
                              rules_->max_tokens, " tokens"));
      guide = Guide::start(*rules_, false);
    }
    if (!guide) return guide.error();
    return std::optional{std::move(*guide)};
  }

  ResponderState& responder_;
  const Vocabulary& vocabulary_;
  Config config_;
  std::span<const Token> prompt_;
  std::shared_ptr<ReplyRules> rules_;
  std::vector<std::string> notes_;
};

}  // namespace tokendraw::detail::replies
