#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/arguments/place_cache.hpp"
#include "tokendraw/grammar/arguments/style_tokens.hpp"
#include "tokendraw/grammar/arguments/translator.hpp"
#include "tokendraw/grammar/schema/mask/masker.hpp"

// Finds the tokens that the translator takes at a place.
//
// Most tokens are the same text to every style. Inside a string or a number they come *in bulk*,
// from the schema engine's ready masks. The others are found by walking tries with the translator,
// and are remembered for each place that has a key. So a step in a free string costs a few passes
// over a mask.

namespace tokendraw::detail::arguments {

class Masker {
 public:
  /// `patterns` may be shared with any masker of the same plan and vocabulary.
  Masker(Translator& translator, const StyleTokens& style, const Vocabulary& vocabulary,
         std::shared_ptr<schema::MaskCache> patterns)
      : json{translator.machine(), vocabulary, std::move(patterns)},
        translator_{translator},
        machine_{translator.machine()},
        style_{style},
        trie_{TokenIndex::of(vocabulary).trie()} {}

  /// Overwrites `mask`. `cache` may know the place by `key`.
  void fill(const Place& place, std::optional<std::uint64_t> key, PlaceCache& cache,
            std::span<std::uint32_t> mask) {
    fill_in_bulk(place, mask);
    const PlaceCache::Shared facts =
        cache.get(key, machine_.work, [&] { return find_others(place, mask); });
    add_to_mask(facts->groups[0].tokens, mask);
  }

  /// Takes out the tokens that finish a closing tag which the reading's string has begun.
  void drop_tag_ends(const Reading& reading, std::span<std::uint32_t> mask) const {
    const std::string_view tag = style_.markers.closing_tag;
    const std::string_view begun = tag.substr(0, reading.tag_matched);
    for (std::size_t size = 1; size <= begun.size(); ++size) {
      if (!begun.ends_with(tag.substr(0, size))) continue;
      const TokenTrie::Node node = trie_.find(tag.substr(size));
      if (node == TokenTrie::none) continue;
      for (const Token token : trie_.tokens_under(node)) forbid_token(mask, token);
    }
  }

  /// After a comma of a Python call, where a space and any name that is not used may follow: the
  /// place after that space, which is then in the key first.
  std::optional<Place> before_free_name(const Place& place) {
    const Reading last = translator_.readings_of(place).back();
    const bool is_after_comma = style_.markers.is(ArgumentSyntax::python) &&
                                last.at.phase == JsonPhase::key && last.is_outermost();
    Place next = place;
    if (!is_after_comma || !translator_.step(next, ' ')) return std::nullopt;
    const Cursor key = translator_.readings_of(next)[0].at;
    for (const schema::ScalarThread& thread : machine_.stacks.threads_of(key)) {
      if (thread.is_text() && takes_every_name(*thread.text.rule->dfa)) return next;
    }
    return std::nullopt;
  }

  schema::Masker json;

 private:
  static bool takes_every_name(const schema::Dfa& keys) {
    const schema::DfaState named = keys.next(keys.start(), 'a');
    for (char32_t code = '0'; code <= 'z'; ++code) {
      if (!is_word_char(code)) continue;
      if (keys.next(named, code) != named) return false;
      if (code > '9' && keys.next(keys.start(), code) != named) return false;
    }
    return keys.accepts(named);
  }

  void fill_in_bulk(const Place& place, std::span<std::uint32_t> mask) {
    bool is_first = true;
    for (const Reading& reading : translator_.readings_of(place)) {
      if (!split_threads(reading)) continue;
      if (!is_first) spare_.resize(mask.size());
      fill_inside(place, reading, is_first ? mask : spare_);
      if (!std::exchange(is_first, false)) unite_masks(mask, spare_);
    }
    if (is_first) std::fill(mask.begin(), mask.end(), 0);
    for (const Reading& reading : translator_.readings_of(place)) {
      if (reading.mode == Mode::json)
        json.add_digit_tokens(translator_.raised(place, reading.at), mask);
    }
    if (before_free_name(place)) unite_masks(mask, style_.spaced_names);
  }

  /// Sorts the threads of the reading's string by kind. Whether there are any of text.
  bool split_threads(const Reading& reading) {
    text_threads_.clear();
    word_threads_.clear();
    if (!reading.takes_text()) return false;
    for (const schema::ScalarThread& thread : machine_.stacks.threads_of(reading.at))
      (thread.is_text() ? text_threads_ : word_threads_).push_back(thread);
    return !text_threads_.empty();
  }

  void fill_inside(const Place& place, const Reading& reading, std::span<std::uint32_t> mask) {
    const TellingTokens& telling = style_.telling(reading);
    const bool is_raw = reading.mode == Mode::raw_string;
    if (schema::takes_any_text(machine_, reading.at, json.inside.tokens.longest)) {
      const MaskWords& ready = is_raw ? telling.any_raw_text : telling.others;
      std::copy(ready.begin(), ready.end(), mask.begin());
    } else {
      json.inside.fill(translator_.raised(place, reading.at), text_threads_, mask);
      subtract_mask(mask, telling.mask);
      if (is_raw) add_raw_text(reading.at, telling, mask);
    }
    drop_tag_ends(reading, mask);
  }

  /// Thousands of tokens have a newline or a quote, and a raw string without a pattern takes them.
  void add_raw_text(const Cursor& at, const TellingTokens& telling,
                    std::span<std::uint32_t> mask) const {
    Count room = 0;
    for (const schema::ScalarThread& thread : text_threads_) {
      const schema::StringRule& rule = *thread.text.rule;
      if (rule.dfa->takes_all() && !schema::can_run_out(at, thread))
        room = (std::max)(room, rule.max - at.chars);
    }
    if (room == 0) return;
    unite_masks(mask, telling.raw_text);
    telling.drop_raw_text_beyond(room, mask);
  }

  /// The legal tokens that `mask` lacks, which it gets too.
  std::vector<TokenGroup> find_others(const Place& place, std::span<std::uint32_t> mask) {
    mask_ = mask;
    found_ = {};
    const TellingTokens* telling = nullptr;
    std::vector<Reading> narrow;  // the readings without their threads of text
    Place above = place;
    for (std::size_t at = 0; at < place.count(); ++at) {
      Reading reading = translator_.readings_of(place)[at];
      if (split_threads(reading)) {
        telling = &style_.telling(reading);
        if (word_threads_.empty()) continue;
        reading.at.threads_end = above.threads_end;
        reading.at = machine_.stacks.with_threads(reading.at, word_threads_);
        above.threads_end = reading.at.threads_end;
      }
      narrow.push_back(reading);
    }
    // A telling token may end a string, and only all readings together know which of them wins.
    left_out_ = telling;
    if (!narrow.empty()) walk(trie_, translator_.with_readings(above, narrow), TokenTrie::root);
    left_out_ = nullptr;
    if (telling != nullptr) walk(telling->trie, place, TokenTrie::root);
    for (const SpecialToken& special : style_.markers.specials) {
      if (Place next = place; translator_.step(next, special.id, {})) allow(special.id);
    }
    found_.compact(mask.size());
    return {{std::move(found_)}};
  }

  void allow(Token token) {
    if (is_settled(token)) return;
    allow_token(mask_, token);
    found_.list.push_back(token);
  }

  [[nodiscard]] bool is_settled(Token token) const {
    return has_bit(mask_, token) || (left_out_ != nullptr && has_bit(left_out_->mask, token));
  }

  /// Tries the tokens below `node`, whose own bytes have led to `place`.
  void walk(const TokenTrie& trie, const Place& place, TokenTrie::Node node) {
    for (auto child = trie.first_child(node); child != trie.end_child(node); ++child) {
      Place next = place;
      if (!translator_.step(next, Symbol{trie.label(child)})) continue;
      for (const Token token : trie.tokens_at(child)) allow(token);
      const std::span<const Token> under = trie.tokens_under(child);
      if (!std::all_of(under.begin(), under.end(), [&](Token token) { return is_settled(token); }))
        walk(trie, next, child);
    }
  }

  Translator& translator_;
  schema::JsonMachine& machine_;
  const StyleTokens& style_;
  const TokenTrie& trie_;
  // Scratch.
  std::vector<schema::ScalarThread> text_threads_;
  std::vector<schema::ScalarThread> word_threads_;
  MaskWords spare_;
  // Of the walk that is under way.
  std::span<std::uint32_t> mask_;
  const TellingTokens* left_out_ = nullptr;
  PackedTokens found_;
};

}  // namespace tokendraw::detail::arguments
