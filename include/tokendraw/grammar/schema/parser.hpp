#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "tokendraw/grammar/deferred.hpp"
#include "tokendraw/grammar/language.hpp"
#include "tokendraw/grammar/schema/mask/grouper.hpp"
#include "tokendraw/grammar/schema/mask/masker.hpp"
#include "tokendraw/grammar/schema/mask/state_groups.hpp"
#include "tokendraw/grammar/schema/run/completer.hpp"
#include "tokendraw/grammar/schema/run/digest.hpp"
#include "tokendraw/grammar/schema/run/machine.hpp"

namespace tokendraw::detail::schema {

/// A machine with the cursor after each step so far.
template <class = Deferred>
class JsonParser final : public Parser {
 public:
  JsonParser(const Plan& plan, std::shared_ptr<const Envelope> envelope,
             const Vocabulary& vocabulary)
      : vocabulary_{vocabulary},
        patterns_{std::make_shared<MaskCache>(pattern_masks)},
        machine_{plan, std::move(envelope)},
        masker_{machine_, vocabulary_, patterns_} {
    steps_.push_back({machine_.start()});
  }

  JsonParser(const JsonParser& other)
      : Parser{other},
        vocabulary_{other.vocabulary_},
        patterns_{other.patterns_},
        machine_{other.machine_, other.here()},
        masker_{machine_, vocabulary_, patterns_},
        steps_{other.steps_},
        bytes_{other.bytes_},
        forgotten_{other.forgotten_} {}

  JsonParser& operator=(const JsonParser&) = delete;

  [[nodiscard]] std::unique_ptr<Parser> clone() const override {
    return std::make_unique<JsonParser>(*this);
  }

  Result<bool> push(Token token, std::string_view bytes) override {
    Cursor next = here();
    const bool is_special = bytes.empty() && token != no_token;
    if (is_special ? !machine_.step_envelope(next, first_token_symbol + token)
                   : !machine_.step(next, bytes)) {
      return false;
    }
    // Each byte left its own threads behind. Only the last are needed.
    if (const std::size_t floor = here().threads_end; next.threads_begin > floor) {
      const auto threads = machine_.stacks.threads_of(next);
      next.threads_begin = next.threads_end = floor;
      for (const Thread& thread : threads) machine_.stacks.add_thread(next, thread);
    }
    bytes_ += is_special ? std::string_view{&Digest::token_mark, 1} : bytes;
    steps_.push_back({next, bytes_.size()});
    return true;
  }

  void pop(Count steps) override {
    steps_.truncate(steps_.size() - index(steps));
    bytes_.resize(steps_.back().bytes_end);
  }

  void forget(Count steps) override {
    const std::size_t size = steps_[index(steps)].bytes_end;
    Machine replay{machine_, steps_[0].cursor};
    digest(replay, steps_[0].cursor, std::string_view{bytes_}.substr(0, size));
    bytes_.erase(0, size);
    steps_.drop_front(index(steps));
    const Cursor oldest = steps_[0].cursor;
    machine_.stacks.drop_below(oldest);
    for (Step& step : steps_) {
      Stacks::follow_drop(step.cursor, oldest);
      step.bytes_end -= size;
    }
  }

  void reserve(Count steps) override { steps_.reserve(index(steps) + 1); }

  [[nodiscard]] bool is_complete() override { return machine_.is_complete(here()); }

  Status fill_mask(std::span<std::uint32_t> words) override {
    masker_.fill(here(), words);
    return {};
  }

  Result<ByteSet> next_bytes() override {
    ByteSet all;
    all.add_range(0, 255);
    if (machine_.next_symbol(here()) >= first_token_symbol) return all;
    ByteSet legal;
    few_bytes(machine_, here()).value_or(all).for_each([&](std::uint8_t byte) {
      if (machine_.takes(here(), byte)) legal.add(byte);
    });
    return legal;
  }

  Result<bool> complete(Completion& completion) override {
    return Completer<>{machine_, here(), completion}.run();
  }

  /// A token can open a few containers, and in each start a member that the ending did not need.
  Result<Count> completion_bound() override {
    const Cursor& at = here();
    const Count opened =
        times(2 * masker_.structure.most_brackets + 2, plus(machine_.plan.widest, 4));
    const Count envelope = std::ssize(machine_.envelope->symbols);
    const Count bound = plus(plus(widest_ending(*at.frame, at.frame->count), opened), envelope);
    return bound < plenty ? bound : unknown_size;
  }

  Status group_tokens(TokenGroups& groups) override {
    MaskWords left(index(vocabulary_.mask_words()));
    masker_.fill(here(), left);
    Grouper<>{machine_, masker_.strings, places_, vocabulary_, groups}.run(here(), left);
    StateGroups<> states{machine_, here()};
    for_each_bit(left, [&](Token token) {
      if (!vocabulary_.is_special(token)) states.add(token, vocabulary_.bytes(token));
    });
    states.report(groups);
    return {};
  }

  Result<std::string> oldest_place() override { return forgotten_.text(); }

  Status resume(std::string_view place) override {
    Machine trial{machine_, here()};
    Cursor at = here();
    if (!all_of(place, [&](char byte) { return step(trial, at, byte); })) {
      return failure(ErrorCode::bad_state, {"the saved text does not fit the schema"});
    }
    steps_ = {{digest(machine_, here(), place)}};
    return {};
  }

 private:
  /// Masks of pattern states that a matcher and its copies keep.
  static constexpr std::size_t pattern_masks = 32;

  struct Step {
    Cursor cursor;
    std::size_t bytes_end = 0;
  };

  [[nodiscard]] const Cursor& here() const { return steps_.back().cursor; }

  static bool step(Machine& machine, Cursor& at, char byte) {
    if (byte != Digest::token_mark) return machine.step(at, static_cast<std::uint8_t>(byte));
    const Symbol symbol = machine.next_symbol(at);
    return symbol >= first_token_symbol && machine.step_envelope(at, symbol);
  }

  /// Adds a legal text to what is forgotten.
  Cursor digest(Machine& machine, Cursor at, std::string_view text) {
    for (const char byte : text) {
      const Cursor before = at;
      step(machine, at, byte);
      forgotten_.add(machine.stacks, before, byte, at);
    }
    return at;
  }

  const Vocabulary& vocabulary_;
  std::shared_ptr<MaskCache> patterns_;
  Machine machine_;
  Masker<> masker_;
  PlaceGroups places_{vocabulary_};
  List<Step> steps_;
  std::string bytes_;  // of the steps that can be undone
  Digest forgotten_;
};

}  // namespace tokendraw::detail::schema
