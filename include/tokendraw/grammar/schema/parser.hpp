#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/base/per_vocabulary.hpp"
#include "tokendraw/grammar/schema/mask/ending_bound.hpp"
#include "tokendraw/grammar/schema/mask/masker.hpp"
#include "tokendraw/grammar/schema/mask/state_groups.hpp"
#include "tokendraw/grammar/schema/mask/string_groups.hpp"
#include "tokendraw/grammar/schema/plan/rules.hpp"
#include "tokendraw/grammar/schema/run/digest.hpp"

// The schema engine as a `Matcher` sees it: a machine, and its cursor after each token so far. A
// token is one run of the machine over its bytes, and a rollback only drops cursors.
//
// Each call works on a copy of the last cursor, and so writes only above it on the machine's
// stacks; `push` adds its step last. So a call that fails, for want of memory too, has changed
// nothing that is read again.

namespace tokendraw::detail::schema {

class JsonParser final : public Parser {
 public:
  JsonParser(const SchemaPlan& plan, std::shared_ptr<MaskCache> patterns,
             const Vocabulary& vocabulary)
      : Parser{Work{plan.options.limits.step_work}},
        vocabulary_{vocabulary},
        patterns_{std::move(patterns)},
        machine_{plan},
        steps_{TakenStep{machine_.start()}} {}

  JsonParser(const JsonParser& other)
      : Parser{other},
        vocabulary_{other.vocabulary_},
        patterns_{other.patterns_},
        machine_{other.machine_, other.here()},
        steps_{other.steps_},
        bytes_{other.bytes_},
        steps_to_drop_{other.steps_to_drop_},
        dropped_{other.dropped_} {}

  [[nodiscard]] std::unique_ptr<Parser> clone() const override {
    return std::make_unique<JsonParser>(*this);
  }

  Result<bool> push(Token token, std::string_view bytes) override {
    drop_forgotten_steps();
    Cursor next = here();
    if (bytes.empty() && token != no_token) return false;
    start_meter();
    const bool is_taken = machine_.step(next, bytes);
    if (const Status status = stop_meter(); !status) return status.error();
    if (!is_taken) return false;
    machine_.stacks.drop_between(here(), next);
    bytes_.resize(steps_.back().bytes_end);
    bytes_ += bytes;
    steps_.push_back({next, bytes_.size()});
    return true;
  }

  void pop(Count steps) override {
    steps_.erase(steps_.end() - static_cast<std::ptrdiff_t>(steps), steps_.end());
  }

  /// Dropping the steps allocates, so it waits for a call that may fail.
  void forget(Count steps) override { steps_to_drop_ += index(steps); }

  void reserve(Count steps) override { steps_.reserve(steps_to_drop_ + index(steps) + 1); }

  [[nodiscard]] bool is_complete() override { return machine_.is_complete(here()); }

  Status fill_mask(std::span<std::uint32_t> words) override {
    start_meter();
    masker_.fill(here(), words);
    return stop_meter();
  }

  Result<ByteSet> next_bytes() override {
    ByteSet all;
    all.add_range(0, 255);
    start_meter();
    ByteSet legal;
    few_bytes(machine_, here()).value_or(all).for_each([&](std::uint8_t byte) {
      if (machine_.takes(here(), byte)) legal.add(byte);
    });
    if (const Status status = stop_meter(); !status) return status.error();
    return legal;
  }

  Result<bool> complete(Completion& completion) override {
    start_meter();
    const bool is_known = Completer{machine_, here(), completion}.finish_text();
    if (const Status status = stop_meter(); !status) return status.error();
    return is_known;
  }

  /// A token can open a few containers, and in each start a member that the ending did not need.
  Result<Count> completion_bound() override {
    // Sizes do not count the whitespace that a pattern demands.
    if (machine_.plan.gaps.min > 0) return unknown_size;
    const Count new_values = 2 * masker_.structure.most_brackets + 2;
    const Count value_size = plus(machine_.plan.widest, 4);
    const Count bound = plus(times(new_values, value_size), here().frame->widest_ending());
    const Count in_bytes = bound < plenty ? bound : unknown_size;
    start_meter();
    const Count in_tokens =
        endings_.groups_end_as_tokens(here()) ? endings_.after_one_token(here()) : unknown_size;
    if (const Status status = stop_meter(); !status) return status.error();
    return (std::min)(in_bytes, in_tokens);
  }

  Result<Count> group_bound() override {
    if (machine_.plan.gaps.min > 0) return unknown_size;
    start_meter();
    const Count bound = endings_.after_one_token(here());
    if (const Status status = stop_meter(); !status) return status.error();
    return bound;
  }

  /// The tokens that stay inside a string are grouped in bulk, and the rest one by one.
  Status group_tokens(TokenGroups& groups) override {
    start_meter();
    MaskWords ungrouped(index(vocabulary_.mask_words()));
    masker_.fill(here(), ungrouped);
    StringGroups{machine_, masker_.inside, vocabulary_, ungrouped, groups}.report(here());
    StateGroups states{machine_, here()};
    for_each_bit(ungrouped, [&](Token token) {
      if (!vocabulary_.is_special(token)) states.add(token, vocabulary_.bytes(token));
    });
    Status status = stop_meter();
    if (status) states.report(groups);
    return status;
  }

  /// The quote and the brackets that are owed, or the last few of them.
  std::string closers() override {
    constexpr std::size_t most = 3;
    std::string owed(here().is_in_quotes() ? 1 : 0, '"');
    for (const Frame* frame = here().frame; !frame->is_top(); frame = frame->parent.get()) {
      if (owed.size() == most) owed.erase(0, 1);
      owed += frame->closing_bracket();
    }
    return owed;
  }

  Result<std::string> oldest_place() override {
    drop_forgotten_steps();
    return dropped_.text();
  }

  Status resume(std::string_view place) override {
    machine_.work = Work{};
    Cursor at = here();
    TextDigest digest;
    if (!digest.add(machine_, at, place))
      return make_error(ErrorCode::bad_state, "the saved text does not fit the schema");
    dropped_ = std::move(digest);
    steps_.back().cursor = at;
    return {};
  }

 private:
  struct TakenStep {
    Cursor cursor;              // after the step
    std::size_t bytes_end = 0;  // of its token in `bytes_`
  };

  [[nodiscard]] const Cursor& here() const { return steps_.back().cursor; }

  /// Lends the machine what is left of this step's work.
  void start_meter() {
    machine_.work = step_work();
    lent_work_ = step_work().left();
  }

  /// Charges the step what the machine has spent; a budget that hears of groups charges it too in
  /// the meantime. After an error, all that the machine has said is void.
  Status stop_meter() {
    step_work().spend(lent_work_ - machine_.work.left());
    return step_work().status();
  }

  /// Moves the text of the forgotten steps into the digest, and frees what they held.
  void drop_forgotten_steps() {
    if (steps_to_drop_ == 0) return;
    const std::size_t size = steps_[steps_to_drop_].bytes_end;
    // Reading them again would overwrite the later cursors' stacks, so a copy does it. It needs no
    // limit on its work, since each of these steps was within the limit once.
    Cursor at = steps_[0].cursor;
    JsonMachine reader{machine_, at};
    TextDigest longer = dropped_;
    longer.add(reader, at, std::string_view{bytes_}.substr(0, size));

    // Nothing below allocates.
    dropped_ = std::move(longer);
    bytes_.erase(0, size);
    drop_front(steps_, std::exchange(steps_to_drop_, 0));
    const Cursor oldest = steps_[0].cursor;
    machine_.stacks.drop_below(oldest);
    for (TakenStep& step : steps_) {
      Stacks::follow_drop(step.cursor, oldest);
      step.bytes_end -= size;
    }
  }

  const Vocabulary& vocabulary_;
  std::shared_ptr<MaskCache> patterns_;  // shared with all parsers of the language
  JsonMachine machine_;
  Count lent_work_ = 0;
  Masker masker_{machine_, vocabulary_, patterns_};
  EndingBound endings_{machine_, vocabulary_};
  std::vector<TakenStep> steps_;   // the first is the oldest place, and has no token
  std::string bytes_;              // of the tokens of `steps_`
  std::size_t steps_to_drop_ = 0;  // forgotten, but still in `steps_`
  TextDigest dropped_;             // leads to the first of `steps_`
};

/// The JSON values that fit a plan.
class JsonLanguage final : public Language {
 public:
  [[nodiscard]] Result<std::unique_ptr<Parser>> start(const Vocabulary& vocabulary) const override {
    Result<std::shared_ptr<MaskCache>> patterns = patterns_.get(vocabulary, [&] {
      return std::make_shared<MaskCache>(
          MaskCache::capacity_of(plan.options.limits.cache_bytes, vocabulary.mask_words()));
    });
    return std::unique_ptr<Parser>{
        std::make_unique<JsonParser>(plan, std::move(*patterns), vocabulary)};
  }

  SchemaPlan plan;

 private:
  mutable PerVocabulary<MaskCache> patterns_;
};

}  // namespace tokendraw::detail::schema
