#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

#include "tokendraw/grammar/arguments/translator.hpp"
#include "tokendraw/grammar/arguments/writer.hpp"
#include "tokendraw/grammar/schema/run/completer.hpp"

namespace tokendraw::detail::arguments {

/// Finishes the arguments in few bytes: the schema's completer chooses, and its JSON is written in
/// the style.
class Completer {
 public:
  explicit Completer(Translator& translator) : translator_{translator} {}

  /// Appends to `out`. False if the completion would be too long, or the work runs out.
  bool finish(Place place, Completion& out) {
    while (!translator_.ending(place)) {
      if (place.count() > 1) return finish_shortest(place, out);
      Completion piece;
      const Progress progress = write_piece(place, piece);
      out.append(piece);
      if (progress == Progress::failed || out.size() > Completion::max_bytes) return false;
      if (progress == Progress::finished) return true;
      if (!translator_.step(place, piece)) return false;
    }
    return true;
  }

 private:
  enum class Progress : std::uint8_t { failed, partial, finished };

  /// A reading's own ending may be taken from it by one that wins, so each is tried on all.
  bool finish_shortest(const Place& place, Completion& out) {
    std::optional<Completion> best;
    for (std::size_t at = 0; at < place.count(); ++at) {
      const Reading reading = translator_.readings_of(place)[at];
      Completion own;
      if (!finish(translator_.with_readings(place, {&reading, 1}), own)) continue;
      if (best && best->size() <= own.size()) continue;
      if (Place end = place; translator_.step(end, own) && translator_.ending(end))
        best = std::move(own);
    }
    if (best) out.append(*best);
    return best.has_value();
  }

  /// For a place with one reading.
  Progress write_piece(const Place& place, Completion& piece) {
    const Reading reading = translator_.readings_of(place)[0];
    if (reading.mode == Mode::marker) {
      translator_.markers[reading.marker].write(piece, reading.marker_read);
      return Progress::partial;
    }
    if (reading.mode == Mode::python_escape) return go_on_in_escape(place, piece);
    Completion json;
    schema::JsonMachine& machine = translator_.machine();
    schema::Completer completer{machine, translator_.raised(place, reading.at), json};
    // An element's string has a reading of its own.
    const bool bars_string = translator_.markers.is(ArgumentSyntax::elements) &&
                             reading.is_outermost() && reading.awaits_value();
    if (!(bars_string ? completer.finish_without_string() : completer.finish_text()))
      return Progress::failed;
    EndingWriter writer{translator_.markers, machine.plan, reading, piece};
    return writer.write(json.bytes) ? Progress::finished : Progress::partial;
  }

  Progress go_on_in_escape(const Place& place, Completion& piece) {
    for (const char byte : std::string_view{"'\"\\nrtbfu"}) {
      if (Place next = place; !translator_.step(next, symbol_of(byte))) continue;
      piece.bytes += byte;
      return Progress::partial;
    }
    return Progress::failed;
  }

  Translator& translator_;
};

}  // namespace tokendraw::detail::arguments
