#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/base/masks.hpp"
#include "tokendraw/grammar/regex/regexes.hpp"
#include "tokendraw/text/utf8.hpp"

namespace tokendraw::detail {

/// A regex read byte by byte: the regex itself, or a place inside one of its first characters.
/// Every lexeme but `nothing` can still be completed.
using Lexeme = Term;

/// A symbol that can come first in a regex, and what is left after it.
struct FirstSymbol {
  std::uint32_t id;
  Regex rest;
};

/// How a lexeme can begin.
struct Front {
  ByteSet bytes;
  std::vector<FirstSymbol> symbols;
  /// The part that reads no character next, because it ends or a symbol comes.
  Regex exit = Regexes::nothing;
};

/// Regexes as automata over UTF-8, since a token may end in the middle of a character.
///
/// A byte that ends a character takes that character's edge. Any other gives an `inside_char` term,
/// the regex with the bytes read so far, if some character that begins so has a live edge. A step
/// costs a binary search of the edges, once they are known.
class Lexemes : public Regexes {
 public:
  explicit Lexemes(const Regexes& regexes) : Regexes{regexes} {}

  [[nodiscard]] bool is_inside_char(Lexeme lexeme) const {
    return kind(lexeme) == TermKind::inside_char;
  }

  /// The bytes read of an unfinished character.
  [[nodiscard]] std::string unfinished(Lexeme lexeme) const {
    std::string bytes;
    for (std::uint32_t rest = value(lexeme); rest != 0; rest >>= 8)
      bytes += static_cast<char>(rest);
    return bytes;
  }

  Lexeme step(Lexeme lexeme, std::uint8_t byte) {
    const auto unit = static_cast<char>(byte);
    if (is_inside_char(lexeme)) return after_bytes(link(lexeme), unfinished(lexeme) + unit);
    return byte < 0x80 ? after_char(lexeme, byte) : after_bytes(lexeme, {unit});
  }

  Lexeme step(Lexeme lexeme, std::string_view bytes) {
    for (const char byte : bytes) lexeme = step(lexeme, static_cast<std::uint8_t>(byte));
    return lexeme;
  }

  /// Good until `forget`.
  const Front& front(Lexeme lexeme) {
    const std::unique_ptr<Front>* known = fronts_.find(lexeme);
    return known != nullptr ? **known : add_front(lexeme);
  }

  /// Lifts every maximum count above `reach`, which no text of `reach` bytes can feel, so that the
  /// states of a long repeat become one. Its shortest completions serve the original too, unless
  /// `cap_minimum` lowers the minimum counts as well.
  Lexeme relax(Lexeme lexeme, std::uint32_t reach, bool cap_minimum) {
    const RegexFacts known = facts(lexeme);
    if (known.largest_count <= reach || known.needs_search || exhausted()) return lexeme;
    const std::uint64_t key = Memo::key(lexeme, reach * 2 + (cap_minimum ? 1 : 0));
    if (relaxed_.find(key) == Memo::missing) {
      const Lexeme relaxed = relax_anew(lexeme, reach, cap_minimum);
      relaxed_[key] = relaxed;
    }
    return relaxed_.find(key);
  }

  /// Lexemes that are the same after this have the same shortest completions.
  Lexeme without_maxima(Lexeme lexeme) { return relax(lexeme, 0, false); }

  /// Whether `relax` reaches every part of the regex, even with a character put before it.
  bool is_relaxed_whole(Regex regex) { return facts(regex).size < 2 * max_relaxed_parts; }

  /// Drops all but the terms.
  void forget() {
    Regexes::forget();
    fronts_ = {};
    front_bytes_ = 0;
    relaxed_ = {};
  }

  [[nodiscard]] std::size_t memory() const {
    return Regexes::memory() + fronts_.memory() + front_bytes_ + relaxed_.memory();
  }

 private:
  Regex after_char(Regex regex, char32_t code) {
    const auto next = edges_from(regex, code);
    const bool taken = !next.empty() && next[0].low <= code && is_live(next[0].target);
    return taken ? next[0].target : nothing;
  }

  /// The first live edge that a character from `low` to `high` takes, if any.
  const RegexEdge* first_live_edge(Regex regex, char32_t low, char32_t high) {
    for (const RegexEdge& edge : edges_from(regex, low)) {
      if (edge.low > high) break;
      spend_on_step(1);
      if (is_live(edge.target)) return &edge;
    }
    return nullptr;
  }

  /// `bytes` begin a character, or are a whole one.
  Lexeme after_bytes(Regex regex, const std::string& bytes) {
    const Utf8Char next = read_utf8(bytes);
    if (next.kind == Utf8Char::invalid) return nothing;
    const RegexEdge* edge = first_live_edge(regex, next.low, next.high);
    if (edge == nullptr) return nothing;
    if (next.kind == Utf8Char::whole) return edge->target;

    const int missing = utf8_size_from_lead(static_cast<std::uint8_t>(bytes[0])) - next.size;
    const bool any_tail = next.high - next.low + 1 == 1U << (6 * missing);
    if (any_tail && edge->low <= next.low && next.high <= edge->high) {
      // Only the number of missing bytes matters, so thousands of prefixes share one state.
      constexpr std::array<std::uint32_t, 4> leads{0, 0xC2, 0xE1, 0xF1};
      return make(TermKind::inside_char, {concat(any_char, edge->target)},
                  {leads[static_cast<std::size_t>(missing)]});
    }
    std::uint32_t packed = 0;
    for (std::size_t at = bytes.size(); at-- > 0;) {
      packed = packed << 8 | static_cast<std::uint8_t>(bytes[at]);
    }
    return make(TermKind::inside_char, {regex}, {packed});
  }

  static unsigned lead_byte(char32_t code) {
    if (code < 0x800) return 0xC0 | code >> 6;
    return code < 0x10000 ? 0xE0 | code >> 12 : 0xF0 | code >> 18;
  }

  const Front& add_front(Lexeme lexeme) {
    const Front& found = *fronts_.add(lexeme, std::make_unique<Front>(find_front(lexeme)));
    front_bytes_ += sizeof(Front) + 24 + found.symbols.size() * sizeof(FirstSymbol);
    return found;
  }

  Front find_front(Lexeme lexeme) {
    Front found;
    if (is_inside_char(lexeme)) {
      std::string bytes = unfinished(lexeme) + '\x80';
      for (unsigned byte = 0x80; byte < 0xC0; ++byte) {
        bytes.back() = static_cast<char>(byte);
        const Utf8Char next = read_utf8(bytes);
        if (next.kind == Utf8Char::invalid) continue;
        if (first_live_edge(link(lexeme), next.low, next.high) == nullptr) continue;
        found.bytes.add_range(byte, byte);
      }
      return found;
    }
    for (const RegexEdge& edge : edges(lexeme)) {
      if (!is_live(edge.target)) continue;
      if (edge.low < 0x80) found.bytes.add_range(edge.low, std::min<char32_t>(edge.high, 0x7F));
      if (edge.high < 0x80) continue;
      found.bytes.add_range(lead_byte(std::max<char32_t>(edge.low, 0x80)), lead_byte(edge.high));
    }
    if (is_nullable(lexeme)) found.exit = empty_text;
    if (facts(lexeme).has_symbols) find_symbols(lexeme, found);
    return found;
  }

  void find_symbols(Regex regex, Front& found) {
    for (const Regex leaf : first_leaves(regex)) {
      if (kind(leaf) == TermKind::symbol) found.symbols.push_back({value(leaf), nothing});
    }
    std::vector<Regex> exits{found.exit};
    for (FirstSymbol& first : found.symbols) {
      first.rest = after_symbol(regex, first.id);
      exits.push_back(concat(symbol(first.id), first.rest));
    }
    found.exit = either(std::move(exits));
  }

  /// What follows a symbol stays as it is, since exits that differ must not merge.
  Lexeme relax_anew(Lexeme lexeme, std::uint32_t reach, bool cap_minimum) {
    const auto inner = [&](Regex part) { return relax(part, reach, cap_minimum); };
    std::vector<Regex> parts;
    switch (kind(lexeme)) {
      case TermKind::inside_char:
        return make(TermKind::inside_char, {inner(link(lexeme))}, {value(lexeme)});
      case TermKind::either:
        for (std::size_t at = 0; at < link_count(lexeme); ++at) {
          parts.push_back(inner(link(lexeme, at)));
        }
        return either(std::move(parts));
      case TermKind::concat:
        for (; kind(lexeme) == TermKind::concat; lexeme = link(lexeme, 1)) {
          const Regex head = link(lexeme);
          parts.push_back(inner(head));
          if (facts(head).has_symbols || parts.size() > max_relaxed_parts) {
            parts.push_back(link(lexeme, 1));
            return sequence(parts);
          }
        }
        parts.push_back(inner(lexeme));
        return sequence(parts);
      default:  // A repeat.
        if (facts(lexeme).has_symbols) return lexeme;
        const std::uint32_t min =
            cap_minimum ? (std::min)(value(lexeme), reach + 1) : value(lexeme);
        const std::uint32_t max = value(lexeme, 1) > reach ? unbounded : value(lexeme, 1);
        return repeat(inner(link(lexeme)), min, max);
    }
  }

  static constexpr std::size_t max_relaxed_parts = 64;

  TermCache<std::unique_ptr<Front>> fronts_;
  std::size_t front_bytes_ = 0;
  Memo relaxed_;
};

}  // namespace tokendraw::detail
