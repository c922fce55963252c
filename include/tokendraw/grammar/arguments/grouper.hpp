#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tokendraw/grammar/arguments/completer.hpp"
#include "tokendraw/grammar/arguments/masker.hpp"
#include "tokendraw/grammar/arguments/place_key.hpp"
#include "tokendraw/grammar/schema/mask/string_groups.hpp"

// Tells a budget what ends the text after each token. The schema engine groups the plain tokens of
// a string, and their endings are written in the style. Each other token is read, and those that
// lead to places alike share one ending.

namespace tokendraw::detail::arguments {

class Grouper final : TokenGroups {
 public:
  Grouper(Translator& translator, Masker& masker, PlaceKeys& keys, const StyleTokens& style,
          const Vocabulary& vocabulary, const Place& place)
      : translator_{translator},
        masker_{masker},
        keys_{keys},
        style_{style},
        vocabulary_{vocabulary},
        place_{place} {}

  /// `legal` is the mask of the place.
  std::vector<TokenGroup> divide(const MaskWords& legal) && {
    ungrouped_ = legal;
    for (std::size_t at = 0; at < place_.count(); ++at) group_plain_text(at);
    group_spaced_names();
    for_each_bit(ungrouped_, [&](Token token) { group_by_place(token); });
    for (TokenGroup& group : groups_) shrink(group, legal);
    return std::move(groups_);
  }

 private:
  /// The tokens of all that end so.
  PackedTokens& group_of(const Completion& ending) { return groups_[number_of(ending)].tokens; }

  std::size_t number_of(const Completion& ending) {
    std::string name = ending.bytes;
    for (const auto [offset, token] : ending.tokens) name += concat('\xFF', offset, ' ', token);
    const auto [known, is_new] = by_ending_.try_emplace(std::move(name), groups_.size());
    if (is_new) groups_.push_back({{}, ending});
    return known->second;
  }

  void add_group(MaskWords words, const Completion& ending) {
    subtract_mask(ungrouped_, words);
    PackedTokens& tokens = group_of(ending);
    if (!tokens.words.empty()) unite_masks(words, tokens.words);
    tokens.words = std::move(words);
  }

  /// A group may hold illegal tokens, so one that has most of the legal ones lists the rest.
  void shrink(TokenGroup& group, const MaskWords& legal) const {
    PackedTokens& tokens = group.tokens;
    tokens.compact(legal.size());
    if (tokens.words.empty()) return;
    MaskWords rest = legal;
    subtract_mask(rest, tokens.words);
    const auto has_special = [&](const SpecialToken& special) {
      return has_bit(tokens.words, special.id);
    };
    if (count_bits(rest) >= legal.size() ||
        std::any_of(style_.markers.specials.begin(), style_.markers.specials.end(), has_special))
      return;
    tokens = {};
    for_each_bit(rest, [&](Token token) { tokens.list.push_back(token); });
    group.is_inverse = true;
  }

  static std::size_t count_bits(const MaskWords& mask) {
    std::size_t count = 0;
    for (const std::uint32_t word : mask) count += static_cast<std::size_t>(std::popcount(word));
    return count;
  }

  void group_plain_text(std::size_t at) {
    inside_ = translator_.readings_of(place_)[at];
    if (!inside_.takes_text()) return;
    const TellingTokens& telling = style_.telling(inside_);
    plain_ = ungrouped_;
    masker_.drop_tag_ends(inside_, plain_);
    if (inside_.mode == Mode::raw_string && place_.count() > 1) drop_tokens_of_rivals(at);
    // After any plain token.
    inside_.padding = 0;
    inside_.ends_in_newline = false;
    if (inside_.mode == Mode::raw_string) group_raw_text(telling);
    subtract_mask(plain_, telling.mask);
    MaskWords unused = ungrouped_;
    schema::StringGroups{translator_.machine(), masker_.json.inside, vocabulary_, unused, *this}
        .report(translator_.raised(place_, inside_.at));
  }

  /// A string that may end anywhere from here on ends alike after a newline or a quote. A last
  /// newline may become padding, which only makes the string shorter.
  void group_raw_text(const TellingTokens& telling) {
    const auto threads = translator_.machine().stacks.threads_of(inside_.at);
    if (threads.size() != 1 || !threads[0].is_text() || inside_.at.keeps_text()) return;
    if (!schema::may_end_after_any(*threads[0].text.rule, inside_.at.chars, 0)) return;
    const Count room = threads[0].text.rule->max - inside_.at.chars;
    MaskWords words = plain_;
    intersect_masks(words, telling.whole_raw_text);
    telling.drop_raw_text_beyond(room, words);
    Completion json;
    Completion ending;
    schema::Completer completer{translator_.machine(), translator_.raised(place_, inside_.at),
                                json};
    if (completer.finish_text() && write(json, ending)) add_group(std::move(words), ending);
  }

  /// A token that another reading takes too may make the raw string something else.
  void drop_tokens_of_rivals(std::size_t at) {
    const std::span<const Reading> all = translator_.readings_of(place_);
    std::vector<Reading> rivals{all.begin(), all.end()};
    rivals.erase(rivals.begin() + static_cast<std::ptrdiff_t>(at));
    MaskWords taken(plain_.size());
    PlaceCache no_cache{0};
    masker_.fill(translator_.with_readings(place_, rivals), std::nullopt, no_cache, taken);
    subtract_mask(plain_, taken);
  }

  void add_mask(std::span<const std::uint32_t> words, const Completion& json) override {
    MaskWords kept = plain_;
    intersect_masks(kept, words);
    Completion ending;
    if (!is_empty_mask(kept) && write(json, ending)) add_group(std::move(kept), ending);
  }

  void add_list(std::span<const Token> tokens, const Completion& json) override {
    const auto is_plain = [&](Token token) { return has_bit(plain_, token); };
    Completion ending;
    if (std::none_of(tokens.begin(), tokens.end(), is_plain) || !write(json, ending)) return;
    std::copy_if(tokens.begin(), tokens.end(), std::back_inserter(group_of(ending).list), is_plain);
    for (const Token token : tokens) {
      if (is_plain(token)) forbid_token(ungrouped_, token);
    }
  }

  bool write(const Completion& json, Completion& ending) {
    const schema::SchemaPlan& plan = translator_.machine().plan;
    return EndingWriter{translator_.markers, plan, inside_, ending}.write(json.bytes);
  }

  /// A third of a vocabulary may be names after a space. Those that begin no other key end alike.
  void group_spaced_names() {
    const std::optional<Place> spaced = masker_.before_free_name(place_);
    if (!spaced) return;
    const Cursor key = translator_.readings_of(*spaced)[0].at;
    MaskWords words = style_.spaced_names;
    std::size_t text_threads = 0;
    for (const schema::ScalarThread& thread : translator_.machine().stacks.threads_of(key)) {
      if (key.alternative_of(thread).object->asks_for_more_keys()) return;
      if (thread.is_text()) ++text_threads;
      drop_starts_of_used(key, thread, words);
    }
    const Token sample = schema::first_token(words);
    Place next = place_;
    if (text_threads > 1 || sample == no_token) return;
    if (!translator_.step(next, vocabulary_.bytes(sample))) return;
    Completion ending;
    if (Completer{translator_}.finish(next, ending)) add_group(std::move(words), ending);
  }

  void drop_starts_of_used(const Cursor& key, const schema::ScalarThread& thread, MaskWords& mask) {
    const TokenTrie& trie = TokenIndex::of(vocabulary_).trie();
    schema::UsedRests used{translator_.machine(), key, thread};
    for (std::string least; const auto name = used.first_from(least);) {
      TokenTrie::Node node = trie.find(" ");
      for (std::size_t at = 0; node != TokenTrie::none; ++at) {
        for (const Token token : trie.tokens_at(node)) forbid_token(mask, token);
        if (at == name->size()) break;
        node = trie.child(node, static_cast<std::uint8_t>((*name)[at]));
      }
      least = std::string{*name} + '\0';
    }
  }

  void group_by_place(Token token) {
    Place next = place_;
    if (!translator_.step(next, token, vocabulary_.bytes(token))) return;
    end_number(next);
    const std::optional<std::uint64_t> key = keys_.of(next, Likeness::ending);
    if (!key || !translator_.work().spend(8)) return;
    const auto [known, is_new] = by_place_.try_emplace(*key);
    if (Completion ending; is_new && Completer{translator_}.finish(next, ending))
      known->second = number_of(ending);
    if (known->second) groups_[*known->second].tokens.list.push_back(token);
  }

  /// Numbers differ that are alike once they have ended. One that can end wins over any string.
  void end_number(Place& place) {
    Reading reading = translator_.readings_of(place)[0];
    if (reading.at.phase != JsonPhase::in_number) return;
    reading.at = translator_.raised(place, reading.at);
    if (!translator_.machine().end_number(reading.at)) return;
    Place above = place;
    above.frames_end = reading.at.frames_end;
    place = translator_.with_readings(above, {&reading, 1});
  }

  Translator& translator_;
  Masker& masker_;
  PlaceKeys& keys_;
  const StyleTokens& style_;
  const Vocabulary& vocabulary_;
  Place place_;
  MaskWords ungrouped_;
  std::vector<TokenGroup> groups_;
  // Numbers in `groups_`. A place has none if its ending is not known.
  std::map<std::string, std::size_t> by_ending_;
  std::map<std::uint64_t, std::optional<std::size_t>> by_place_;
  // Of the string whose groups the schema engine is reporting.
  Reading inside_;
  MaskWords plain_;
};

}  // namespace tokendraw::detail::arguments
