#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "tokendraw/grammar/arguments/reading.hpp"
#include "tokendraw/grammar/schema/run/machine.hpp"
#include "tokendraw/json/write.hpp"

namespace tokendraw::detail::arguments {

/// Gives JSON to one machine for several readings side by side.
///
/// A cursor writes just above its own ends of the stacks, where another reading may have its parts.
/// So each is first *raised* above all that `place` uses. A lone reading is there already.
class JsonFeeder {
 public:
  explicit JsonFeeder(const schema::SchemaPlan& plan) : machine{plan} {}
  JsonFeeder(const JsonFeeder& other, const Place& last) : machine{other.machine, last.top()} {}

  Cursor start() { return keep(machine.start()); }

  /// A copy of a cursor whose parts lie on `from`, above all that `place` uses.
  Cursor copy(const Cursor& old, const schema::Stacks& from) {
    Cursor at = old;
    copy_threads(at, from);
    copy_text(at, from);
    at.frames_end = place.frames_end;
    machine.stacks.add_frame(at, old.frame->shared_from_this());
    return keep(at);
  }

  /// The cursor, made safe for any steps of the machine.
  Cursor raised(Cursor at) {
    raise_all_but_text(at);
    if (at.text_end < place.text_end) copy_text(at, machine.stacks);
    return at;
  }

  /// False if the schema refuses the byte. The reading is then void, as after each call below.
  bool feed(Reading& reading, char byte) {
    Cursor& at = reading.at;
    // A string that keeps no text adds none. Raising it would make a rival copy its own each time.
    if (at.is_in_quotes() && !at.keeps_text()) {
      raise_all_but_text(at);
    } else if (at.threads_end < place.threads_end || at.text_end < place.text_end ||
               at.frames_end < place.frames_end) {
      at = raised(at);
    }
    if (!machine.step(at, static_cast<std::uint8_t>(byte))) return false;
    keep(at);
    if (transcript == nullptr) return true;
    transcript->push_back({reading.last_written, byte});
    reading.last_written = transcript->size() - 1;
    return true;
  }

  bool feed(Reading& reading, std::string_view bytes) {
    return std::all_of(bytes.begin(), bytes.end(), [&](char byte) { return feed(reading, byte); });
  }

  /// A byte of a string that is written without escapes.
  bool feed_raw(Reading& reading, char byte) {
    if (symbol_of(byte) >= ' ' && byte != '"' && byte != '\\') return feed(reading, byte);
    std::string quoted;
    write_json_string(quoted, {&byte, 1});
    return feed(reading, std::string_view{quoted}.substr(1, quoted.size() - 2));
  }

  /// The whitespace that the options demand in a gap which the style does not have.
  bool fill_gap(Reading& reading) {
    while (reading.at.is_in_gap() && machine.owes_space(reading.at)) {
      if (!feed(reading, machine.plan.gaps.spaces[0])) return false;
    }
    return true;
  }

  /// Punctuation that the style leaves out or spells otherwise. It ends an open number.
  bool punctuate(Reading& reading, char byte) {
    return end_number(reading) && fill_gap(reading) && feed(reading, byte);
  }

  /// Does nothing outside a number.
  bool end_number(Reading& reading) {
    if (reading.at.phase != JsonPhase::in_number) return true;
    reading.at = raised(reading.at);
    if (!machine.end_number(reading.at)) return false;
    keep(reading.at);
    return true;
  }

  schema::JsonMachine machine;
  Place place;                       ///< Its ends rise with each byte that is taken.
  Transcript* transcript = nullptr;  ///< If set, it gets those bytes.

 private:
  Cursor keep(const Cursor& at) {
    place.threads_end = (std::max)(place.threads_end, at.threads_end);
    place.text_end = (std::max)(place.text_end, at.text_end);
    place.frames_end = (std::max)(place.frames_end, at.frames_end);
    return at;
  }

  void raise_all_but_text(Cursor& at) {
    if (at.threads_end < place.threads_end) copy_threads(at, machine.stacks);
    at.frames_end = place.frames_end;
  }

  void copy_threads(Cursor& at, const schema::Stacks& from) {
    const Cursor old = at;
    at.threads_begin = at.threads_end = place.threads_end;
    for (std::size_t next = 0; next < old.thread_count(); ++next)
      machine.stacks.add_thread(at, from.threads_of(old)[next]);
  }

  void copy_text(Cursor& at, const schema::Stacks& from) {
    const Cursor old = at;
    at.text_begin = at.text_end = place.text_end;
    machine.work.spend(from.text_of(old).size() / 8);
    for (std::size_t next = 0; next < from.text_of(old).size(); ++next)
      machine.stacks.add_byte(at, from.text_of(old)[next]);
  }
};

}  // namespace tokendraw::detail::arguments
