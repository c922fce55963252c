#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/schema/run/machine.hpp"
#include "tokendraw/json/write.hpp"

namespace tokendraw::detail::schema {

/// Finishes a text. At each choice it takes the way whose size, with all that must follow, is
/// least. The machine reads what it writes, so a completion is valid even where a size is a guess.
class Completer {
 public:
  Completer(JsonMachine& machine, const Cursor& from, Completion& out)
      : machine_{machine}, at_{from}, out_{out} {}

  /// False if the completion would be too long.
  bool run() {
    while (!machine_.is_complete(at_)) {
      if (out_.size() > Completion::max_bytes || !advance()) return false;
    }
    return true;
  }

  /// Only finishes an open number, literal or character of a string, and moves `at` past it.
  bool settle(Cursor& at) {
    while (at_.phase == JsonPhase::in_number || at_.phase == JsonPhase::in_literal ||
           (at_.is_in_quotes() && !at_.decoder.is_between_chars())) {
      if (!advance()) return false;
    }
    at = at_;
    return true;
  }

 private:
  bool write(std::string_view text) {
    Cursor next = at_;
    if (!machine_.step(next, text)) return false;
    at_ = next;
    out_.bytes += text;
    return true;
  }

  bool advance() {
    if (!machine_.work.spend(2 + at_.frame->weight)) return false;
    if (at_.phase <= JsonPhase::after_value && machine_.spaces_left(at_) > 0 &&
        machine_.plan.options.whitespace == JsonWhitespace::fixed) {
      return write(" ");
    }
    switch (at_.phase) {
      case JsonPhase::value: return open_value();
      case JsonPhase::first_item: return try_to_close() || open_value();
      case JsonPhase::first_key: return try_to_close() || write("\"");
      case JsonPhase::key: return write("\"");
      case JsonPhase::colon: return write(":");
      case JsonPhase::after_value: return try_to_close() || write(",");
      case JsonPhase::in_string:
      case JsonPhase::in_key:
        return at_.decoder.is_between_chars() ? finish_string() : go_on_in_char();
      case JsonPhase::in_number: return finish_number();
      case JsonPhase::in_literal:
        return write(literal_words[at_.word_bytes].substr(index(at_.length)));
      default: return write_symbol(machine_.next_symbol(at_));
    }
  }

  bool write_symbol(EnvelopeSymbol symbol) {
    if (symbol < first_token_symbol) return write(std::string(1, static_cast<char>(symbol)));
    out_.add_token(static_cast<Token>(symbol - first_token_symbol));
    return machine_.step_envelope(at_, symbol);
  }

  bool try_to_close() {
    const Frame& frame = *at_.frame;
    Count closing = infinite;
    Count going_on = infinite;
    for (const Alternative& alternative : frame.alternatives) {
      Count& best = Frame::remaining(alternative, at_.done()) == 0 ? closing : going_on;
      // The first part has no comma before it.
      const Count saved = &best == &going_on && at_.phase != JsonPhase::after_value ? 1 : 0;
      best = std::min(best, frame.ending(alternative, at_.done()) - saved);
    }
    return closing <= going_on && write(frame.kind == Frame::array ? "]" : "}");
  }

  bool open_value() {
    // Each way to begin, with the size of its best ending. A zero stands for any number.
    constexpr std::string_view firsts = "0\"[{ntf";
    std::array<Count, firsts.size()> sizes{};
    sizes.fill(infinite);
    for (const ValueOffer& offer : at_.frame->offers) {
      const Values& values = *offer.values;
      machine_.work.spend(2 + values.arrays.size() + values.objects.size());
      const auto add = [&](Count size, char first) {
        Count& best = sizes[firsts.find(first)];
        best = std::min(best, plus(size, offer.after));
      };
      add(values.number_size, '0');
      add(values.string_size, '"');
      for (std::size_t at = 0; at < literal_words.size(); ++at) {
        if ((values.literals >> at & 1) != 0)
          add(std::ssize(literal_words[at]), literal_words[at][0]);
      }
      for (const ArrayRule& rule : values.arrays) add(rule.size, '[');
      for (const ObjectRule& rule : values.objects) add(rule.size, '{');
    }
    // Only where values are used up does the best way fail.
    while (true) {
      std::size_t best = 0;
      for (std::size_t at = 1; at < sizes.size(); ++at) best = sizes[at] < sizes[best] ? at : best;
      if (std::exchange(sizes[best], infinite) > static_cast<Count>(Completion::max_bytes))
        return false;
      if (best == 0 ? write_number() : write(firsts.substr(best, 1))) return true;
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
    Count least = infinite;
    std::string best;
    const std::span<const ScalarThread> threads = machine_.stacks.threads_of(at_);
    machine_.work.spend(2 * threads.size());
    for (const ScalarThread& thread : threads) {
      const NumberRule& rule = thread.number_rule();
      const Count after = at_.frame->offers[thread.owner].after;
      if (plus(std::ssize(rule.shortest), after) >= least) continue;
      NumberSearch search{rule, typed, used_numbers(at_, thread)};
      const auto text = search.shortest();
      if (!charge(search, machine_.work)) return false;
      const Count size = text ? plus(std::ssize(*text), after) : infinite;
      if (size >= least) continue;
      least = size;
      best = text->substr(typed.size());
    }
    return least < infinite && write(best) && machine_.end_number(at_);
  }

  bool go_on_in_char() {
    for (const char byte : std::string_view{"\"\\/nrtbfu0123456789acde"}) {
      if (at_.decoder.is_escaped() && write({&byte, 1})) return true;
    }
    for (unsigned byte = 0x80; byte < 0xC0; ++byte) {
      if (write(std::string(1, static_cast<char>(byte)))) return true;
    }
    return false;
  }

  /// The size of all that follows the string, if it ends under this thread.
  [[nodiscard]] Count size_after(const ScalarThread& thread, std::size_t slot_number) const {
    const Frame& frame = *at_.frame;
    if (at_.phase == JsonPhase::in_string) return frame.offers[thread.owner].after;
    const ObjectRule& rule = *frame.alternatives[thread.owner].object;
    const ObjectRule::MemberSlot& slot = slot_of(rule, slot_number);
    const Alternative next = after_key(frame.alternatives[thread.owner], slot);
    Count least = plus(slot.value->size, frame.ending(next, frame.count + 1));
    if (slot_number < rule.slots.size()) return least;
    machine_.work.spend(2 * rule.need_sizes.size());
    const auto& witnesses = rule.classes[slot_number - rule.slots.size()].witnesses;
    for (std::size_t need = 0; need < rule.need_sizes.size(); ++need) {
      Alternative served = next;
      served.tally |= std::uint64_t{1} << need;
      least = std::min(least, plus(witnesses[need]->size, frame.ending(served, frame.count + 1)));
    }
    return least;
  }

  [[nodiscard]] bool is_required_key(const ScalarThread& thread) const {
    return at_.phase == JsonPhase::in_key &&
           at_.frame->alternatives[thread.owner].object->slots[thread.first].required;
  }

  bool finish_string() {
    Count least = infinite;
    std::string best;
    const auto consider = [&](std::string_view rest, Count after) {
      machine_.work.spend(1 + rest.size() / 8);
      const Count size = plus(written_size(rest), after);
      if (size >= least) return;
      least = size;
      best = rest;
    };
    for (ScalarThread thread : machine_.stacks.threads_of(at_)) {
      if (!machine_.work.spend(2)) return false;
      if (thread.kind == ScalarThread::words) {
        for (; skip_barred_words(at_, thread, machine_.work); ++thread.first) {
          consider(thread.word_list()[thread.first].substr(at_.word_bytes),
                   size_after(thread, thread.first));
          // It has to be written anyway, so no later name gives a shorter ending.
          if (is_required_key(thread)) break;
        }
        continue;
      }
      const StringRule& rule = thread.string_rule();
      const Count after = size_after(thread, thread.second);
      const Count chars = rule.remaining(thread.first, at_.length);
      if (chars > static_cast<Count>(Completion::max_bytes) || plus(chars, after) >= least)
        continue;
      std::string text{machine_.stacks.text_of(at_)};
      const std::size_t typed = text.size();
      const UsedStrings used = used_strings(at_, thread, machine_.work);
      if (const auto place = leave_used(rule, {thread.first, at_.length}, used, text)) {
        machine_.work.spend(2 * chars);
        spell(rule, *place, text);
        consider(std::string_view{text}.substr(typed), after);
      }
    }
    std::string quoted;
    write_json_string(quoted, best);
    return least < infinite && write(std::string_view{quoted}.substr(1));
  }

  JsonMachine& machine_;
  Cursor at_;
  Completion& out_;
};

}  // namespace tokendraw::detail::schema
