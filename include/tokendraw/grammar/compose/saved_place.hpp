#pragma once

// The oldest place of a composed parser, as bytes: a mark, the text if there are captures, the
// marks, the calls, and the strands, each with the oldest place of its run.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/base/saved_text.hpp"
#include "tokendraw/grammar/compose/places.hpp"

namespace tokendraw::detail::compose {

/// The first byte. The places that phases and tool calls had in 4d4a1d7 never begin with it.
inline constexpr char saved_place_mark = '\xFE';

inline void write_parse(StateWriter& out, const Parse& parse) {
  for (const std::uint32_t word : {parse.node, parse.round, parse.call, parse.marks})
    out.write_count(word);
}

inline void write_ancestry(StateWriter& out, const Ancestry& ancestry) {
  out.write_bits(ancestry.marks.size() - 1);
  for (const Mark& mark : std::span{ancestry.marks}.subspan(1)) {
    out.write_count(static_cast<Count>(mark.kind));
    out.write_count(mark.item);
    out.write_count(mark.before);
    out.write_bits(mark.offset);
  }
  out.write_bits(ancestry.calls.size() - 1);
  for (const Call& call : std::span{ancestry.calls}.subspan(1)) {
    out.write_count(call.rule);
    out.write_bits(call.waiters.size());
    for (const Parse& waiter : call.waiters) write_parse(out, waiter);
  }
}

inline Result<std::string> write_oldest_place(Places& places) {
  const Place& place = places.oldest();
  const std::span<const Strand> strands = places.strands_of(0);
  std::vector<Parse> roots{strands.begin(), strands.end()};
  const bool is_complete = place.complete_marks != none;
  if (is_complete) roots.push_back({.marks = place.complete_marks});
  Ancestry ancestry = places.ancestry;
  const Ancestry::Renumbering kept = ancestry.keep_only(std::move(roots));

  StateWriter out;
  write_text(out, std::string_view{places.text}.substr(0, place.text_size));
  write_ancestry(out, ancestry);
  out.write_count(is_complete ? kept.marks[place.complete_marks] + 1 : 0);
  out.write_bits(strands.size());
  for (Strand strand : strands) {
    kept.apply(strand);
    write_parse(out, strand);
    const CharRest rest = strand.text.rest;
    for (const Count word : std::initializer_list<Count>{strand.read, strand.text.begun, rest.bytes,
                                                         rest.low, rest.high, strand.tokens}) {
      out.write_count(word);
    }
    out.write_count(strand.run == none ? 0 : 1);
    if (strand.run == none) continue;
    Result<std::string> inner = places.runs[strand.run].oldest_place();
    if (!inner) return inner;
    write_text(out, *inner);
  }
  return saved_place_mark + text_of(out.bytes());
}

/// A run of the part, at a place that a parser of its language saved.
inline Result<RunId> resume_run(Places& places, std::uint32_t part, std::string_view saved) {
  Result<std::unique_ptr<Parser>> parser =
      places.program.parts[part].language->start(places.vocabulary);
  if (!parser) return parser.error();
  if (const Status resumed = (*parser)->resume(saved); !resumed) return resumed.error();
  return places.runs.adopt(part, std::move(*parser));
}

/// Makes a saved place the only one of a new parser. The bytes may be any, so it checks each
/// number.
class PlaceReader {
 public:
  PlaceReader(Places& places, std::string_view saved)
      : places_{places}, program_{places.program}, in_{bytes_of_text(saved.substr(1))} {}

  Status read() {
    places_.text = text_of(in_.read_bytes());
    in_.require(places_.text.empty() || !program_.capture_names.empty());
    read_marks();
    read_calls();
    const auto complete_marks =
        static_cast<MarkId>(in_.read_count(std::ssize(ancestry_.marks)) - 1);
    std::vector<Strand> strands(in_.read_length(8));
    for (std::size_t at = 0; at < strands.size() && in_.ok(); ++at) read_strand(strands[at]);
    in_.require(in_.at_end() && (!strands.empty() || complete_marks != none));
    if (!in_.ok()) return damaged_matcher();
    places_.ancestry = std::move(ancestry_);
    places_.push(strands, complete_marks);
    places_.keep_only_last();
    return {};
  }

 private:
  std::uint32_t read_below(std::size_t end) {
    return static_cast<std::uint32_t>(in_.read_count(static_cast<Count>(end) - 1));
  }

  void read_marks() {
    for (std::size_t count = in_.read_length(32); count > 0; --count) {
      const std::size_t earlier = ancestry_.marks.size();
      Mark mark{static_cast<Mark::Kind>(read_below(3))};
      mark.item =
          read_below(mark.kind == Mark::Kind::chain ? earlier : program_.capture_names.size());
      mark.before = read_below(earlier);
      mark.offset = static_cast<std::size_t>(in_.read_count(std::ssize(places_.text)));
      ancestry_.marks.push_back(mark);
    }
  }

  /// The keys are made anew. They only have to tell these calls from each other and from new ones.
  void read_calls() {
    ancestry_.calls.resize(in_.read_length(16) + 1);
    for (CallId id = 1; id < ancestry_.calls.size(); ++id) {
      Call& call = ancestry_.calls[id];
      call.rule = read_below(program_.rules.size());
      call.waiters.resize(in_.read_length(32));
      for (Parse& waiter : call.waiters) waiter = read_parse();
      // The first waiter made the call, so following those leads out to the whole text.
      in_.require(call.rule > 0 && !call.waiters.empty() && call.waiters[0].call < id);
    }
    std::uint64_t all = 0;
    for (const Call& call : ancestry_.calls) {
      for (const Parse& waiter : call.waiters) {
        in_.require(serves_its_call(waiter));
        all = hash_words({all, call.rule, waiter.node, waiter.round, waiter.call});
      }
      all = hash_words({all});
    }
    for (CallId id = 1; id < ancestry_.calls.size(); ++id)
      ancestry_.calls[id].key = hash_words({all, id});
  }

  Parse read_parse() {
    return {read_below(program_.nodes.size()), read_below(GrammarLimits::max_repeat + 1),
            read_below(ancestry_.calls.size()), read_below(ancestry_.marks.size())};
  }

  [[nodiscard]] bool serves_its_call(const Parse& parse) const {
    const std::uint32_t rule = program_.nodes[parse.node].rule;
    return program_.is_live[parse.node] && rule == ancestry_.calls[parse.call].rule &&
           (parse.round > 0 || program_.rules[rule].max > 1) &&
           parse.round <= program_.rules[rule].max;
  }

  void read_strand(Strand& strand) {
    strand = {read_parse()};
    const Node& node = program_.nodes[strand.node];
    if (!in_.require(serves_its_call(strand) && node.kind <= NodeKind::foreign)) return;
    strand.read = read_below(node.kind == NodeKind::bytes ? program_.words[node.item].size() : 1);
    strand.text.begun = read_below(node.kind == NodeKind::text ? none : 1);
    for (std::uint8_t* byte :
         {&strand.text.rest.bytes, &strand.text.rest.low, &strand.text.rest.high})
      *byte = static_cast<std::uint8_t>(read_below(256));
    in_.require(node.kind == NodeKind::text
                    ? program_.texts[node.item].reader->is_sound(strand.text)
                    : strand.text.rest == CharRest{});
    const Count limit = places_.tokens_left(strand);
    strand.tokens = in_.read_count(limit == unlimited ? 0 : limit);
    if (read_below(node.kind == NodeKind::foreign ? 2 : 1) == 0) return;
    const Result<RunId> run = resume_run(places_, node.item, text_of(in_.read_bytes()));
    if (in_.require(run.has_value())) strand.run = *run;
  }

  Places& places_;
  const Program& program_;
  StateReader in_;
  Ancestry ancestry_;
};

}  // namespace tokendraw::detail::compose
