#pragma once

// What is behind a `Reply`. A token passes the sampler, the guide and the journal in turn. If one
// of them fails, `go_back` takes all three to where they were.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tokendraw/core/on_exit.hpp"
#include "tokendraw/decode/speculation.hpp"
#include "tokendraw/reply/call_id.hpp"
#include "tokendraw/reply/guide.hpp"
#include "tokendraw/reply/journal.hpp"
#include "tokendraw/sampler/any_stage.hpp"

namespace tokendraw::detail::replies {

using ReplySampler = Sampler<AnyStage, Philox>;

class ReplyState {
 public:
  ReplyState(std::shared_ptr<const ReplyRules> shared, ReplySampler own, std::optional<Guide> mask,
             Reading reading, std::vector<std::string> notes)
      : rules{std::move(shared)},
        sampler{std::move(own)},
        guide{std::move(mask)},
        journal{*rules, std::move(reading)},
        notes_{std::move(notes)} {
    notes_.emplace_back("finish_in_time has yielded: a ban left no token that finishes in time");
    if (const std::optional<StopReason> reason = find_end(0, 0)) journal.finish_at_start(*reason);
    forget_delta();
  }

  [[nodiscard]] std::optional<StopReason> reason() const { return journal.mark().reason; }
  [[nodiscard]] const Delta& delta() const { return delta_; }

  [[nodiscard]] std::span<const std::string> notes() const {
    return std::span{notes_}.first(notes_.size() - (guide && guide->yielded_at() ? 0 : 1));
  }

  /// False once the reply has finished, but for a stop id after its grammar's end.
  [[nodiscard]] bool may_take(Token token) const {
    if (!reason()) return rules->vocabulary.contains(token);
    return reason() == StopReason::grammar && rules->stops_at(token);
  }

  Status step(const Logits& logits, const StepInputs& inputs) {
    return all_or_nothing([&] { return draw(logits, inputs, nullptr); });
  }

  Status accept(Token token) {
    if (!rules->vocabulary.contains(token)) {
      return make_error(ErrorCode::bad_token, "token ", token, " is outside the vocabulary of ",
                        rules->vocabulary.size());
    }
    if (!may_take(token)) return has_finished();
    if (journal.size() == rules->max_tokens) {  // There is no room to count that stop id.
      delta_ = {.token = token, .position = journal.size(), .finish_reason = reason()};
      return {};
    }
    return all_or_nothing([&] {
      const Status taken = sampler.try_accept(token);
      return taken ? follow(token, std::nullopt) : taken;
    });
  }

  Result<std::vector<Delta>> verify(std::span<const Proposal> draft, std::span<const Logits> rows,
                                    Acceptance acceptance) {
    std::vector<Delta> deltas;
    const Status judged = all_or_nothing([&]() -> Status {
      for (std::size_t at = 0; at < rows.size(); ++at) {
        const bool by_rejection = at < draft.size() && acceptance == Acceptance::rejection;
        if (const Status drawn = draw(rows[at], {}, by_rejection ? &draft[at] : nullptr); !drawn)
          return make_error(drawn.error().code(), "row ", at, ": ", drawn.error().what());
        deltas.push_back(delta_);
        if (reason() || at == draft.size() || delta_.token != draft[at].token()) break;
      }
      return {};
    });
    if (!judged) return judged.error();
    return deltas;
  }

  /// `words` has the vocabulary's size.
  Status fill_mask(std::span<std::uint32_t> words) {
    if (reason()) {
      std::fill(words.begin(), words.end(), 0);
      allow_tokens(words, rules->stop_ids);
      return {};
    }
    return all_or_nothing([&] { return or_without_budget([&] { return fill_allowed(words); }); });
  }

  Status rollback(Count count) {
    if (count < 0 || count > journal.size()) {
      return make_error(ErrorCode::bad_rollback, "cannot roll back ", count, " tokens; from 0 to ",
                        journal.size(), " can be undone");
    }
    if (count == 0) return {};
    const Result<Journal::Mark> mark = journal.mark_after(journal.size() - count);
    if (!mark) return mark.error();
    go_back(*mark, false);
    return {};
  }

  /// Has the guide and the journal take a token that the sampler has taken.
  Status follow(Token token, std::optional<Logprobs> logprobs) {
    Delta next{.token = token, .position = journal.size(), .logprobs = std::move(logprobs)};
    Result<Reading> reading = journal.take_reading();
    if (!reading) return reading.error();
    if (guide) {
      if (Status taken = guide->advance(token); !taken) return taken;
      guide_lead_ = 1;
    }
    if (Status read = reading->add(token, next); !read) return read;
    const std::optional<StopReason> end =
        reading->reason ? reading->reason : find_end(reading->sizes.tokens, reading->sizes.calls);
    if (Status read = end ? reading->finish(*end, next) : Status{}; !read) return read;
    next.finish_reason = reading->reason;
    for (ToolCallDelta& piece : next.tool_calls) {
      if (piece.name.empty() || !piece.id.empty()) continue;
      piece.id = make_call_id(sampler.generator(), sampler.history().prompt_size(), piece.index,
                              rules->turn->map.has_short_ids);
    }
    journal.keep(std::move(*reading), next);
    guide_lead_ = 0;
    delta_ = std::move(next);
    return {};
  }

  void forget_delta() { delta_ = {.position = journal.size(), .finish_reason = reason()}; }

  std::shared_ptr<const ReplyRules> rules;
  ReplySampler sampler;
  std::optional<Guide> guide;
  Journal journal;

 private:
  [[nodiscard]] Error has_finished() const {
    return make_error(ErrorCode::bad_input, "the reply has finished, by ",
                      to_string(reason().value_or(StopReason::length)));
  }

  /// Free text that the budget has closed was cut short all the same.
  std::optional<StopReason> find_end(Count tokens, std::size_t calls) {
    const bool is_at_limit = tokens >= rules->max_tokens;
    const bool is_cut_short = is_at_limit && calls == 0 && rules->turn->ends_freely;
    if (!is_cut_short && guide && guide->is_finished()) return StopReason::grammar;
    return is_at_limit ? std::optional{StopReason::length} : std::nullopt;
  }

  template <std::invocable Change>
  Status all_or_nothing(Change change) {
    const bool had_yielded = guide && guide->yielded_at();
    OnExit undo{[&, mark = journal.mark(), source = parts_of(sampler).source] {
      go_back(mark, had_yielded);
      parts_of(sampler).source = source;
    }};
    Status changed = change();
    if (changed) undo.dismiss();
    return changed;
  }

  /// Never fails. A yield just at the mark is undone unless it is to be kept.
  void go_back(const Journal::Mark& mark, bool keeps_yield) {
    const History& history = sampler.history();
    const bool has_moved = journal.size() != mark.sizes.tokens;
    if (guide) {
      const std::span<const Token> output = history.last(history.output_size());
      const auto guided = static_cast<std::size_t>(journal.size() + std::exchange(guide_lead_, 0));
      guide->undo(output.first(guided), mark.sizes.tokens, keeps_yield);
    }
    sampler.rollback(history.output_size() - mark.sizes.tokens);
    journal.go_back(mark);
    if (has_moved) forget_delta();
  }

  template <std::invocable Attempt>
  Status or_without_budget(Attempt attempt) {
    Status first = attempt();
    if (first || first.error().code() != ErrorCode::no_candidates) return first;
    if (!guide || !guide->can_yield()) return first;
    const Status yielded = guide->yield(journal.message().tokens);
    return yielded ? attempt() : yielded;
  }

  /// By the rejection rule, if there is a proposal.
  Status draw(const Logits& logits, StepInputs inputs, const Proposal* proposal) {
    if (reason()) return has_finished();
    const Logits row = without_padding(logits, rules->vocabulary);
    inputs.guidance = without_padding(inputs.guidance, rules->vocabulary);
    const std::span<const std::uint32_t> hosts_mask = inputs.mask;
    return or_without_budget([&]() -> Status {
      if (guide) {
        const Result<std::span<const std::uint32_t>> own = guide->mask();
        if (!own) return own.error();
        inputs.mask = hosts_mask.empty() ? *own : both_of(*own, hosts_mask);
      }
      std::optional<Logprobs> logprobs = rules->logprobs;
      const Result<Token> token =
          sample_against(parts_of(sampler), proposal, row, inputs, logprobs ? &*logprobs : nullptr);
      return token ? follow(*token, std::move(logprobs)) : token.error();
    });
  }

  std::span<const std::uint32_t> both_of(std::span<const std::uint32_t> own,
                                         std::span<const std::uint32_t> hosts) {
    own = own.first((std::min)(own.size(), hosts.size()));
    joint_mask_.assign(own.begin(), own.end());
    intersect_masks(joint_mask_, hosts);
    return joint_mask_;
  }

  Status fill_allowed(std::span<std::uint32_t> words) {
    if (guide) {
      const Result<std::span<const std::uint32_t>> own = guide->mask();
      if (!own) return own.error();
      std::copy(own->begin(), own->end(), words.begin());
    } else {
      std::fill(words.begin(), words.end(), ~0U);
      if (const Count in_last = rules->vocabulary.size() % 32; in_last != 0)
        words.back() = (1U << in_last) - 1;
    }
    return rules->has_bans ? take_out_bans(words) : Status{};
  }

  /// Runs the sampler's masks alone, on a row of zeros.
  Status take_out_bans(std::span<std::uint32_t> words) const {
    const DefaultFloatMode mode;
    const std::vector<float> zeros(static_cast<std::size_t>(rules->vocabulary.size()));
    const Logits row{zeros};
    Workspace workspace;  // The host may lend its steps one, so the sampler's own stays empty.
    const StepInputs inputs{.mask = words, .workspace = &workspace};
    Step step = parts_of(sampler).step(inputs);
    step.load(row);
    Candidates candidates{step};
    send(parts_of(sampler).chain.stages, event::Mask{candidates});
    step.pool.end_masks();
    if (!step.finish()) return step.pool.error();
    // Masks leave a dense row a view, whose bits are those that they have left.
    intersect_masks(words, step.pool.view().row().mask);
    return {};
  }

  Delta delta_;
  std::vector<std::string> notes_;  // the last counts only once the budget has yielded
  Count guide_lead_ = 0;            // the tokens that the guide has and the journal lacks
  MaskWords joint_mask_;
};

}  // namespace tokendraw::detail::replies
