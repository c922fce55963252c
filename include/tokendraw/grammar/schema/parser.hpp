#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/schema/mask/grouper.hpp"
#include "tokendraw/grammar/schema/mask/masker.hpp"
#include "tokendraw/grammar/schema/mask/state_groups.hpp"
#include "tokendraw/grammar/schema/run/completer.hpp"
#include "tokendraw/grammar/schema/run/digest.hpp"
#include "tokendraw/grammar/schema/run/machine.hpp"

namespace tokendraw::detail::schema {

/// A machine with the cursor after each step so far. A call works on a copy of the last cursor and
/// writes only above it, and `push` adds its step last. So a call that fails, for want of memory
/// too, has changed nothing that is read again.
class JsonParser final : public Parser {
 public:
  JsonParser(const SchemaPlan& plan, std::shared_ptr<const Envelope> envelope,
             const Vocabulary& vocabulary)
      : Parser{Work{plan.options.limits.step_work}},
        vocabulary_{vocabulary},
        patterns_{std::make_shared<MaskCache>(
            MaskCache::capacity_of(plan.options.limits.cache_bytes, vocabulary.mask_words()))},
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
        undropped_{other.undropped_},
        forgotten_{other.forgotten_} {}

  JsonParser& operator=(const JsonParser&) = delete;

  [[nodiscard]] std::unique_ptr<Parser> clone() const override {
    return std::make_unique<JsonParser>(*this);
  }

  Result<bool> push(Token token, std::string_view bytes) override {
    drop_forgotten_steps();
    Cursor next = here();
    const bool is_special = bytes.empty() && token != no_token;
    bool is_taken = false;
    const Status status = metered([&] {
      is_taken = is_special ? machine_.step_envelope(next, first_token_symbol + token)
                            : machine_.step(next, bytes);
    });
    if (!status) return status.error();
    if (!is_taken) return false;
    // Each byte left its own threads behind. Only the last are needed.
    if (const std::size_t floor = here().threads_end; next.threads_begin > floor) {
      const auto threads = machine_.stacks.threads_of(next);
      next.threads_begin = next.threads_end = floor;
      for (const ScalarThread& thread : threads) machine_.stacks.add_thread(next, thread);
    }
    bytes_.resize(steps_.back().bytes_end);
    bytes_ += is_special ? std::string_view{&TextDigest::token_mark, 1} : bytes;
    steps_.push_back({next, bytes_.size()});
    return true;
  }

  void pop(Count steps) override { steps_.resize(steps_.size() - index(steps)); }

  /// Digesting the steps allocates, so it waits for a call that may fail.
  void forget(Count steps) override { undropped_ += index(steps); }

  void reserve(Count steps) override { steps_.reserve(undropped_ + index(steps) + 1); }

  [[nodiscard]] bool is_complete() override { return machine_.is_complete(here()); }

  Status fill_mask(std::span<std::uint32_t> words) override {
    return metered([&] { masker_.fill(here(), words); });
  }

  Result<ByteSet> next_bytes() override {
    ByteSet all;
    all.add_range(0, 255);
    if (machine_.next_symbol(here()) >= first_token_symbol) return all;
    ByteSet legal;
    const Status status = metered([&] {
      few_bytes(machine_, here()).value_or(all).for_each([&](std::uint8_t byte) {
        if (machine_.takes(here(), byte)) legal.add(byte);
      });
    });
    if (!status) return status.error();
    return legal;
  }

  Result<bool> complete(Completion& completion) override {
    bool is_known = false;
    const Status status = metered([&] {
      is_known = Completer{machine_, here(), completion}.run();
    });
    if (!status) return status.error();
    return is_known;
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
    StateGroups states{machine_, here()};
    Status status = metered([&] {
      MaskWords left(index(vocabulary_.mask_words()));
      masker_.fill(here(), left);
      Grouper{machine_, masker_.strings, places_, vocabulary_, groups}.run(here(), left);
      for_each_bit(left, [&](Token token) {
        if (!vocabulary_.is_special(token)) states.add(token, vocabulary_.bytes(token));
      });
    });
    if (status) states.report(groups);
    return status;
  }

  Result<std::string> oldest_place() override {
    drop_forgotten_steps();
    return forgotten_.text();
  }

  Status resume(std::string_view place) override {
    JsonMachine trial{machine_, here()};
    Cursor at = here();
    if (!std::all_of(place.begin(), place.end(),
                     [&](char byte) { return step(trial, at, byte); })) {
      return make_error(ErrorCode::bad_state, "the saved text does not fit the schema");
    }
    machine_.work = Work{};
    steps_ = {{replay(machine_, here(), place, forgotten_)}};
    return {};
  }

 private:
  struct TakenStep {
    Cursor cursor;
    std::size_t bytes_end = 0;
  };

  [[nodiscard]] const Cursor& here() const { return steps_.back().cursor; }

  /// Runs the machine on what is left of this step's work. After an error its answers are void.
  template <std::invocable Task>
  Status metered(const Task& task) {
    machine_.work = step_work();
    task();
    step_work() = machine_.work;
    return step_work().status();
  }

  static bool step(JsonMachine& machine, Cursor& at, char byte) {
    if (byte != TextDigest::token_mark) return machine.step(at, static_cast<std::uint8_t>(byte));
    const EnvelopeSymbol symbol = machine.next_symbol(at);
    return symbol >= first_token_symbol && machine.step_envelope(at, symbol);
  }

  /// Adds a legal text to `digest`.
  static Cursor replay(JsonMachine& machine, Cursor at, std::string_view text, TextDigest& digest) {
    for (const char byte : text) {
      const Cursor before = at;
      step(machine, at, byte);
      digest.add(machine.stacks, before, byte, at);
    }
    return at;
  }

  /// Each of these steps was within the work limit once, so they get as much as they need.
  void drop_forgotten_steps() {
    if (undropped_ == 0) return;
    const std::size_t size = steps_[undropped_].bytes_end;
    JsonMachine reader{machine_, steps_[0].cursor};
    TextDigest longer = forgotten_;
    replay(reader, steps_[0].cursor, std::string_view{bytes_}.substr(0, size), longer);

    // Nothing below allocates.
    forgotten_ = std::move(longer);
    bytes_.erase(0, size);
    steps_.erase(steps_.begin(),
                 steps_.begin() + static_cast<std::ptrdiff_t>(std::exchange(undropped_, 0)));
    const Cursor oldest = steps_[0].cursor;
    machine_.stacks.drop_below(oldest);
    for (TakenStep& step : steps_) {
      Stacks::follow_drop(step.cursor, oldest);
      step.bytes_end -= size;
    }
  }

  const Vocabulary& vocabulary_;
  std::shared_ptr<MaskCache> patterns_;
  JsonMachine machine_;
  Masker masker_;
  PlaceGroups places_{vocabulary_};
  std::vector<TakenStep> steps_;
  std::string bytes_;          // of the steps that can be undone
  std::size_t undropped_ = 0;  // forgotten steps that are still in `steps_`
  TextDigest forgotten_;
};

}  // namespace tokendraw::detail::schema
