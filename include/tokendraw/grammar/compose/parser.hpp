#pragma once

// The parser of a composed grammar. It follows every way to read the text at once, each as a
// *strand* at one node of the program. `Stepper` moves them, `Masker` finds their tokens, and
// `Completer` and `Grouper` serve budgets. Where all that is left is one foreign part, each
// question goes straight to that part's parser.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/base/per_vocabulary.hpp"
#include "tokendraw/grammar/compose/captures.hpp"
#include "tokendraw/grammar/compose/grouper.hpp"
#include "tokendraw/grammar/compose/saved_place.hpp"

namespace tokendraw::detail::compose {

/// A program, and what its parsers have found out about it.
struct SharedProgram {
  SharedProgram(Program built, Count cache_bytes)
      : program{std::move(built)}, exceptions{cache_bytes} {}

  const Program program;
  ExceptionCache exceptions;
  ShortestTexts shortest;
  /// Moves a new parser to a place in the format of 4d4a1d7, if the program had one there.
  std::function<Status(Places&, Stepper&, std::string_view)> read_released_place;
};

class ComposedParser final : public Parser {
 public:
  static Result<std::unique_ptr<Parser>> start(std::shared_ptr<SharedProgram> shared,
                                               const Vocabulary& vocabulary) {
    auto parser = std::make_unique<ComposedParser>(std::move(shared), vocabulary);
    const Status begun = parser->stepper_.begin_at(parser->places_.program.rules[0].body);
    if (!begun) return begun.error();
    return std::unique_ptr<Parser>{std::move(parser)};
  }

  ComposedParser(std::shared_ptr<SharedProgram> shared, const Vocabulary& vocabulary)
      : shared_{std::move(shared)}, places_{shared_->program, vocabulary} {}

  ComposedParser(const ComposedParser& other)
      : Parser{other}, shared_{other.shared_}, places_{other.places_} {}

  [[nodiscard]] std::unique_ptr<Parser> clone() const override {
    return std::make_unique<ComposedParser>(*this);
  }

  Result<bool> push(Token token, std::string_view bytes) override {
    places_.tidy();
    return stepper_.push(token, bytes);
  }

  Result<bool> settle() override {
    if (const Strand* last = places_.last_part())
      return places_.ask(*last, [](Parser& run) { return run.settle(); });
    return stepper_.settle();
  }

  void pop(Count steps) override { places_.pop(steps); }
  void forget(Count steps) override { places_.forget(steps); }
  void reserve(Count steps) override { places_.reserve(steps); }
  [[nodiscard]] bool is_complete() override { return places_.is_complete(); }
  Work& step_work() override { return places_.work; }

  Status fill_mask(std::span<std::uint32_t> words) override { return masker_.fill(words); }

  Result<ByteSet> next_bytes() override {
    ByteSet bytes;
    for (const Strand& strand : places_.strands()) {
      Result<ByteSet> own = next_bytes_of(strand);
      if (!own) return own;
      bytes |= *own;
    }
    return bytes;
  }

  Result<bool> complete(Completion& completion) override {
    if (places_.is_complete()) return true;
    if (const Strand* last = places_.last_part())
      return places_.ask(*last, [&](Parser& run) { return run.complete(completion); });
    return completer_.complete(completion);
  }

  Result<Count> completion_bound() override { return bound(&Parser::completion_bound); }
  Result<Count> group_bound() override { return bound(&Parser::group_bound); }

  Status group_tokens(TokenGroups& groups) override {
    if (const Strand* last = places_.last_part())
      return places_.ask(*last, [&](Parser& run) { return run.group_tokens(groups); });
    return grouper_.group(groups);
  }

  std::optional<std::uint64_t> place_key() override { return masker_.key(); }

  /// A program without captures of its own has those of the grammar that it leads up to.
  Result<std::vector<Capture>> captures(bool has_stopped) override {
    if (!places_.program.capture_names.empty()) return read_captures(places_, has_stopped);
    for (const Strand& strand : places_.strands()) {
      const Node& node = places_.node_of(strand);
      if (node.kind != NodeKind::foreign || !places_.program.is_last(node)) continue;
      return places_.ask(strand, [&](Parser& run) { return run.captures(has_stopped); });
    }
    return std::vector<Capture>{};
  }

  Result<std::string> oldest_place() override { return write_oldest_place(places_); }

  Status resume(std::string_view place) override {
    if (place.starts_with(saved_place_mark)) return PlaceReader{places_, place}.read();
    if (!shared_->read_released_place) return damaged_matcher();
    return shared_->read_released_place(places_, stepper_, place);
  }

 private:
  Result<Count> bound(Grouper::BoundKind kind) {
    if (const Strand* last = places_.last_part())
      return places_.ask(*last, [&](Parser& run) { return (run.*kind)(); });
    return grouper_.bound(kind);
  }

  Result<ByteSet> next_bytes_of(const Strand& strand) {
    const Program& program = places_.program;
    const Node& node = places_.node_of(strand);
    if (node.kind == NodeKind::foreign)
      return places_.ask(strand, [](Parser& run) { return run.next_bytes(); });
    std::string_view only;
    if (node.kind == NodeKind::bytes && !program.leads_to_cut(node))
      only = std::string_view{program.words[node.item]}.substr(strand.read);
    if (node.kind == NodeKind::text && places_.tokens_left(strand) <= 0)
      only = program.texts[node.item].rest_of_marker(strand.text);
    ByteSet bytes;
    if (only.empty()) {
      bytes.add_range(0, 255);
    } else {
      bytes.add(static_cast<std::uint8_t>(only[0]));
    }
    return bytes;
  }

  std::shared_ptr<SharedProgram> shared_;
  Places places_;
  Stepper stepper_{places_};
  Masker masker_{places_, stepper_, shared_->exceptions};
  Completer completer_{places_, stepper_, shared_->shortest};
  Grouper grouper_{places_, stepper_, masker_, completer_};
};

/// A language that is laid out as a program, once for each vocabulary.
class ProgramLanguage : public Language {
 public:
  [[nodiscard]] Result<std::unique_ptr<Parser>> start(const Vocabulary& vocabulary) const final {
    auto shared = programs_.get(vocabulary, [&] { return lay_out(vocabulary); });
    if (!shared) return shared.error();
    return ComposedParser::start(std::move(*shared), vocabulary);
  }

 private:
  [[nodiscard]] virtual Result<std::shared_ptr<SharedProgram>> lay_out(
      const Vocabulary& vocabulary) const = 0;

  mutable PerVocabulary<SharedProgram> programs_;
};

}  // namespace tokendraw::detail::compose
