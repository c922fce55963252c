#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/schema/run/machine.hpp"
#include "tokendraw/json/write.hpp"

// Finishes a text in few bytes, for `min_tokens` and for budgets: `{"a` might get `ge":0}`.
//
// It is greedy. The plan and the frames know the size of a shortest ending after each choice, so it
// takes the least, and among equals the first. The machine reads all that it writes, so a
// completion is valid even where a size is only an estimate, as it is when values are used up. The
// cost is about that of reading the completion.

namespace tokendraw::detail::schema {

class Completer {
 public:
  /// Appends to `out`.
  Completer(JsonMachine& machine, const Cursor& from, Completion& out)
      : machine_{machine}, at_{from}, out_{out} {}

  /// False if the completion would be too long, or the work runs out.
  bool finish_text() {
    return go_until([](const Cursor& /*at*/) { return false; }).has_value();
  }

  /// The same, but it stops early at a place that `is_enough`. Gives where it stopped.
  template <std::predicate<const Cursor&> IsEnough>
  std::optional<Cursor> go_until(const IsEnough& is_enough) {
    while (!is_enough(at_) && !machine_.is_complete(at_)) {
      if (out_.size() > Completion::max_bytes || !advance()) return std::nullopt;
    }
    return at_;
  }

  /// Only finishes an open number, literal or character. Gives the place after it.
  std::optional<Cursor> finish_atom() {
    while (at_.phase == JsonPhase::in_number || at_.phase == JsonPhase::in_literal ||
           (at_.is_in_quotes() && !at_.is_between_chars())) {
      if (!advance()) return std::nullopt;
    }
    return at_;
  }

  /// For a place before a value: finishes the text with a value there that is no string.
  bool finish_without_string() { return open_value(false) && finish_text(); }

 private:
  static constexpr auto max_size = static_cast<Count>(Completion::max_bytes);

  /// The best way so far to finish a string or a number.
  struct BestRest {
    void consider(std::string_view other, Count other_ending) {
      if (other_ending >= ending) return;
      text = other;
      ending = other_ending;
    }

    std::string text;
    Count ending = infinite;  // the size of `text` and all that follows it
  };

  /// Writes all of `text`, or nothing if the machine refuses it.
  bool write(std::string_view text) {
    Cursor next = at_;
    if (!machine_.step(next, text)) return false;
    at_ = next;
    out_.bytes += text;
    return true;
  }

  bool write(char byte) { return write(std::string_view{&byte, 1}); }

  /// Makes one choice, and writes it.
  bool advance() {
    if (!machine_.work.spend(2 + at_.frame->weight)) return false;
    if (at_.is_in_gap() && machine_.owes_space(at_)) return write(machine_.plan.gaps.spaces[0]);
    switch (at_.phase) {
      case JsonPhase::value: return open_value();
      case JsonPhase::first_item: return try_to_close() || open_value();
      case JsonPhase::first_key: return try_to_close() || write('"');
      case JsonPhase::key: return write('"');
      case JsonPhase::colon: return write(':');
      case JsonPhase::after_value: return try_to_close() || write(',');
      case JsonPhase::in_string:
      case JsonPhase::in_key: return at_.is_between_chars() ? finish_string() : go_on_in_char();
      case JsonPhase::in_number: return finish_number();
      case JsonPhase::in_literal: return write(at_.rest_of_literal());
      default: return false;
    }
  }

  /// Closes the container, unless an alternative that needs more parts has a shorter ending.
  bool try_to_close() {
    const Frame& frame = *at_.frame;
    const Count done = at_.parts_done();
    // Sizes count a comma before each part, but the first has none.
    const Count spared = at_.phase == JsonPhase::after_value ? 0 : 1;
    Count if_closed = infinite;
    Count if_open = infinite;
    for (const Alternative& alternative : frame.alternatives) {
      const Count size = frame.ending(alternative, done);
      if (alternative.remaining(done) == 0) {
        if_closed = (std::min)(if_closed, size);
      } else {
        if_open = (std::min)(if_open, size - spared);
      }
    }
    return if_closed <= if_open && write(frame.closing_bracket());
  }

  bool open_value(bool may_be_string = true) {
    // Each way to begin a value, with the size of its best ending. The zero stands for any number.
    constexpr std::string_view firsts = "0\"[{ntf";
    std::array<Count, firsts.size()> endings{};
    endings.fill(infinite);
    for (const ValueOffer& offer : at_.frame->offers) {
      const Values& values = *offer.values;
      machine_.work.spend(2 + values.arrays.size() + values.objects.size());
      const auto consider = [&](char first, Count size) {
        Count& ending = endings[firsts.find(first)];
        ending = (std::min)(ending, plus(size, offer.after));
      };
      consider('0', values.number_size);
      if (may_be_string) consider('"', values.string_size);
      for (const ArrayRule& rule : values.arrays) consider('[', rule.size);
      for (const ObjectRule& rule : values.objects) consider('{', rule.size);
      for (std::size_t literal = 0; literal < literal_words.size(); ++literal) {
        const std::string_view word = literal_words[literal];
        if ((values.literals >> literal & 1) != 0) consider(word[0], std::ssize(word));
      }
    }
    // The best way fails only if its values are used up. Then the next best is tried.
    while (true) {
      const auto best = std::min_element(endings.begin(), endings.end());
      if (*best > max_size) return false;
      const char first = firsts[index(best - endings.begin())];
      if (first == '0' ? write_number() : write(first)) return true;
      *best = infinite;
    }
  }

  bool write_number() {
    const Cursor before = at_;
    if (open_number(machine_.stacks, at_, {}, machine_.work) && finish_number()) return true;
    at_ = before;
    return false;
  }

  bool finish_number() {
    const std::string_view typed = machine_.stacks.text_of(at_);
    machine_.work.spend(2 * at_.thread_count());
    BestRest best;
    for (const ScalarThread& thread : machine_.stacks.threads_of(at_)) {
      if (thread.kind == ScalarKind::number) {
        if (!consider_number(thread, typed, best)) return false;
        continue;
      }
      // In the order of the rules, since the first of equal endings is taken.
      std::vector<std::uint32_t> rules;
      for (const MemberIndex::Member& member : thread.members.members())
        rules.push_back(member.rule);
      heap_sort(rules);
      machine_.work.spend(2 * rules.size());
      for (const std::uint32_t rule : rules) {
        if (!consider_number(thread_of_rule(at_, thread, rule), typed, best)) return false;
      }
    }
    return best.ending < infinite && write(best.text) && machine_.end_number(at_);
  }

  /// False if the work runs out.
  bool consider_number(const ScalarThread& thread, std::string_view typed, BestRest& best) {
    const NumberRule& rule = *thread.number.rule;
    // Sizes here include what is typed, so that a rule's shortest text can rule it out.
    const Count after = at_.offer_of(thread).after;
    if (plus(std::ssize(rule.shortest), after) >= best.ending) return true;
    NumberSearch search{rule, typed, used_numbers(at_, thread)};
    const std::optional<std::string> number = search.shortest();
    if (number) best.consider(number->substr(typed.size()), plus(std::ssize(*number), after));
    return charge(search, machine_.work);
  }

  /// Writes one more byte of an escape, the short ones first, or of a UTF-8 sequence.
  bool go_on_in_char() {
    for (const char byte : std::string_view{"\"\\/nrtbfu0123456789acde"}) {
      if (at_.decoder.is_escaped() && write(byte)) return true;
    }
    for (unsigned byte = 0x80; byte < 0xC0; ++byte) {
      if (write(static_cast<char>(byte))) return true;
    }
    return false;
  }

  bool finish_string() {
    BestRest best;
    for (const ScalarThread& thread : machine_.stacks.threads_of(at_)) {
      if (!machine_.work.spend(2 + 2 * thread.co_owners)) return false;
      if (thread.is_text()) {
        consider_text(thread, best);
      } else if (!at_.is_in_key() && at_.frame->pool != nullptr) {
        consider_pooled(thread, *at_.frame->pool, best);
      } else {
        for (std::uint32_t place = 0; place <= thread.co_owners; ++place)
          consider_words(thread.of_owner(place), best);
      }
    }
    if (best.ending == infinite) return false;
    std::string quoted;
    write_json_string(quoted, best.text);
    return write(std::string_view{quoted}.substr(1));  // the opening quote has come
  }

  void consider_words(ScalarThread thread, BestRest& best) {
    WordRange& words = thread.words;
    for (; skip_barred_words(at_, thread, machine_.work); ++words.first) {
      const Count after = ending_after(thread, words.first);
      consider_rest(words.front().substr(at_.decoded_bytes), after, best);
      // A required name has to be written anyway, so no later name gives a shorter ending.
      if (at_.is_in_key() && at_.alternative_of(thread).object->slots[words.first].required) return;
    }
  }

  void consider_pooled(const ScalarThread& thread, const WordPool& pool, BestRest& best) {
    const auto [sorted, first, end] = thread.words;
    machine_.work.spend((end - first) / 4);
    std::uint32_t least = first;
    for (std::uint32_t word = first + 1; word < end; ++word) {
      if (pool.words[word].cost < pool.words[least].cost) least = word;
    }
    consider_rest(sorted[least].substr(at_.decoded_bytes), at_.offer_of(thread).after, best);
  }

  void consider_text(const ScalarThread& thread, BestRest& best) {
    const auto [rule, state, key_slot] = thread.text;
    const Count after = ending_after(thread, key_slot);
    const Count chars = rule->remaining(state, at_.chars);
    if (chars > max_size || plus(chars, after) >= best.ending) return;
    std::string text{machine_.stacks.text_of(at_)};
    const std::size_t typed = text.size();
    const UsedStrings used = used_strings(at_, thread, machine_.work);
    const std::optional<TextPlace> place = leave_used(*rule, {state, at_.chars}, used, text);
    if (!place) return;
    machine_.work.spend(2 * chars);
    spell(*rule, *place, text);
    consider_rest(std::string_view{text}.substr(typed), after, best);
  }

  void consider_rest(std::string_view rest, Count after, BestRest& best) {
    machine_.work.spend(1 + rest.size() / 8);
    best.consider(rest, plus(written_size(rest), after));
  }

  /// The size of what follows the string if it ends under this thread, and if a key, in this slot.
  Count ending_after(const ScalarThread& thread, std::size_t key_slot) {
    if (!at_.is_in_key()) return at_.offer_of(thread).after;
    const ObjectRule& rule = *at_.alternative_of(thread).object;
    const ObjectRule::KeyClass* key_class = class_of(rule, key_slot);
    const auto& slot = key_class != nullptr ? key_class->slot : rule.slots[key_slot];
    const Alternative next = at_.alternative_of(thread).after_key(slot);
    const Count done = at_.frame->count + 1;
    Count least = plus(slot.value->size, at_.frame->ending(next, done));
    if (key_class == nullptr) return least;
    // A longer value may pay for itself by meeting a need.
    machine_.work.spend(2 * rule.need_sizes.size());
    for (std::size_t need = 0; need < rule.need_sizes.size(); ++need) {
      Alternative served = next;
      served.tally |= std::uint64_t{1} << need;
      const Count value_size = key_class->witnesses[need]->size;
      least = (std::min)(least, plus(value_size, at_.frame->ending(served, done)));
    }
    return least;
  }

  JsonMachine& machine_;
  Cursor at_;
  Completion& out_;
};

}  // namespace tokendraw::detail::schema
