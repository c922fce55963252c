#pragma once

#include <cstddef>
#include <cstdint>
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
  /// `legal` is the mask of `place`.
  Grouper(Translator& translator, Masker& masker, PlaceKeys& keys, const Vocabulary& vocabulary,
          const Place& place, MaskWords legal)
      : translator_{translator},
        masker_{masker},
        keys_{keys},
        vocabulary_{vocabulary},
        place_{place},
        ungrouped_{std::move(legal)} {}

  std::vector<TokenGroup> divide(const StyleTokens& style) && {
    for (std::size_t at = 0; at < place_.count(); ++at) group_plain_text(at);
    group_spaced_names(style.spaced_names);
    for_each_bit(ungrouped_, [&](Token token) { group_by_place(token); });
    std::erase_if(groups_, [](const TokenGroup& group) {
      return group.ending.size() > Completion::max_bytes;
    });
    for (TokenGroup& group : groups_) group.tokens.compact(ungrouped_.size());
    return std::move(groups_);
  }

 private:
  void group_plain_text(std::size_t at) {
    inside_ = translator_.readings_of(place_)[at];
    if (!inside_.takes_text()) return;
    plain_ = ungrouped_;
    masker_.keep_plain(inside_, plain_);
    if (inside_.mode == Mode::raw_string && place_.count() > 1) drop_tokens_of_rivals(at);
    // After any plain token.
    inside_.padding = 0;
    inside_.ends_in_newline = false;
    MaskWords unused = ungrouped_;
    schema::StringGroups{translator_.machine(), masker_.json.inside, vocabulary_, unused, *this}
        .report(translator_.raised(place_, inside_.at));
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
    TokenGroup group{{.list = {}, .words = plain_}};
    intersect_masks(group.tokens.words, words);
    if (is_empty_mask(group.tokens.words) || !write(json, group.ending)) return;
    subtract_mask(ungrouped_, group.tokens.words);
    groups_.push_back(std::move(group));
  }

  void add_list(std::span<const Token> tokens, const Completion& json) override {
    TokenGroup group{{.list = {tokens.begin(), tokens.end()}, .words = {}}};
    std::erase_if(group.tokens.list, [&](Token token) { return !has_bit(plain_, token); });
    if (group.tokens.list.empty() || !write(json, group.ending)) return;
    for (const Token token : group.tokens.list) forbid_token(ungrouped_, token);
    groups_.push_back(std::move(group));
  }

  bool write(const Completion& json, Completion& ending) {
    const schema::SchemaPlan& plan = translator_.machine().plan;
    return EndingWriter{translator_.markers, plan, inside_, ending}.write(json.bytes);
  }

  /// A third of a vocabulary may be names after a space. Those that begin no other key end alike.
  void group_spaced_names(const MaskWords& spaced_names) {
    const std::optional<Place> spaced = masker_.before_free_name(place_);
    if (!spaced) return;
    const Cursor key = translator_.readings_of(*spaced)[0].at;
    TokenGroup group{{.list = {}, .words = spaced_names}};
    std::size_t text_threads = 0;
    for (const schema::ScalarThread& thread : translator_.machine().stacks.threads_of(key)) {
      if (key.alternative_of(thread).object->asks_for_more_keys()) return;
      if (thread.is_text()) ++text_threads;
      drop_starts_of_used(key, thread, group.tokens.words);
    }
    const Token sample = schema::first_token(group.tokens.words);
    Place next = place_;
    if (text_threads > 1 || sample == no_token) return;
    if (!translator_.step(next, vocabulary_.bytes(sample))) return;
    if (!Completer{translator_}.finish(next, group.ending)) return;
    subtract_mask(ungrouped_, group.tokens.words);
    groups_.push_back(std::move(group));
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
    const auto [known, is_new] = numbers_.try_emplace(*key, groups_.size());
    if (is_new) {
      Completion& ending = groups_.emplace_back().ending;
      if (!Completer{translator_}.finish(next, ending)) ending.make_unknown();
    }
    groups_[known->second].tokens.list.push_back(token);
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
  const Vocabulary& vocabulary_;
  Place place_;
  MaskWords ungrouped_;
  std::vector<TokenGroup> groups_;
  std::map<std::uint64_t, std::size_t> numbers_;  // in `groups_`, by the key of their place
  // Of the string whose groups the schema engine is reporting.
  Reading inside_;
  MaskWords plain_;
};

}  // namespace tokendraw::detail::arguments
