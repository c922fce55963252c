#pragma once

// Seeded compositions, and their slow judge, which tries every way to cut a text into parts.

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "support/grammars.hpp"

namespace compose_test {

using namespace grammar_test;
using G = td::Grammar;

inline const std::vector<std::string> words{"a",  "b", "ab", "<a>", "</a>", "<",      "1",
                                            "12", "[", "]",  "\"",  ",",    "\u20ac", "{}"};
inline const std::string special_name = "<s>";

/// A grammar of one engine, which the judge asks about whole texts.
class Leaf {
 public:
  struct Verdict {
    bool is_prefix;
    bool is_member;
  };

  explicit Leaf(G given) : grammar{std::move(given)} {}

  Verdict judge(const std::string& text) {
    static const td::Vocabulary bytes = byte_vocabulary();
    if (!verdicts_.contains(text)) {
      td::Matcher matcher{grammar, bytes};
      const bool is_prefix = feed(matcher, text);
      verdicts_[text] = {is_prefix, is_prefix && matcher.is_complete()};
    }
    return verdicts_[text];
  }

  G grammar;

 private:
  std::map<std::string, Verdict> verdicts_;
};

struct Part {
  enum Kind { literal, token, text, leaf, sequence, one_of, repeat, capture };
  Kind kind = sequence;
  std::vector<Part> parts = {};
  std::string word = {};
  std::vector<std::string> excludes = {};
  std::shared_ptr<Leaf> engine = {};  // for free text, any UTF-8
  td::Count min = 0;                  // or a token's id
  td::Count max = td::unlimited;      // or the most tokens of free text
};

inline std::shared_ptr<Leaf> random_leaf(Dice& dice) {
  static const std::vector<std::shared_ptr<Leaf>> leaves = [] {
    std::vector<std::shared_ptr<Leaf>> all;
    for (const G& grammar :
         {G::regex("[ab]+"), G::regex("a*"), G::regex("[0-9]{1,3}"), G::regex("[^<]{0,3}\u20ac?"),
          G::gbnf(R"(root ::= "[" root* "]" | "a")"), G::choice({"a", "ab", "b<"}), G::json(),
          G::json_schema(R"({"type": "integer"})"), G::json_schema(R"({"type": "string"})"),
          G::json_schema(R"({"type": "array", "items": {"enum": [1, 12, "a", []]}})"),
          G::json_schema(R"({"properties": {"a": {"type": "string"}}, "type": "object"})")}) {
      all.push_back(std::make_shared<Leaf>(grammar));
    }
    return all;
  }();
  return dice.pick(leaves);
}

inline Part random_part(Dice& dice, int depth, const td::Vocabulary& vocabulary) {
  static const auto any_text = std::make_shared<Leaf>(G::regex("(?s).*"));
  const auto inner = [&] { return random_part(dice, depth - 1, vocabulary); };
  const int roll = depth == 0 ? dice.below(9) : 4 + dice.below(16);
  if (roll < 2) return {.kind = Part::literal, .word = dice.pick(words) + dice.pick(words)};
  if (roll == 2) return {.kind = Part::literal, .word = dice.pick(words) + special_name};
  if (roll == 3) {
    const td::Count id =
        stop_id + 1 + dice.below(static_cast<std::size_t>(vocabulary.size() - 257));
    return {.kind = Part::token, .min = id};
  }
  if (roll < 6) {
    Part text{.kind = Part::text, .engine = any_text};
    while (!dice.one_in(3)) text.excludes.push_back(dice.pick(words));
    if (dice.one_in(2)) text.max = dice.below(4);
    return text;
  }
  if (roll < 9) return {.kind = Part::leaf, .engine = random_leaf(dice)};
  if (roll < 13) return {Part::sequence, {inner(), inner(), inner()}};
  if (roll < 15) return {Part::one_of, {inner(), inner()}};
  if (roll < 18) return {Part::capture, {inner()}, std::to_string(dice.below(100))};
  Part repeat{.kind = Part::repeat, .parts = {inner()}, .min = dice.below(3)};
  if (!dice.one_in(3)) repeat.max = repeat.min + dice.below(3);
  return repeat;
}

inline G grammar_of(const Part& part) {
  std::vector<G> parts;
  parts.reserve(part.parts.size());
  for (const Part& inner : part.parts) parts.push_back(grammar_of(inner));
  switch (part.kind) {
    case Part::literal: return G::literal(part.word);
    case Part::token: return G::token(static_cast<td::Token>(part.min));
    case Part::text: return G::text({part.excludes, part.max});
    case Part::leaf: return part.engine->grammar;
    case Part::sequence: return G::sequence(parts);
    case Part::one_of: return G::one_of(parts);
    case Part::repeat: return G::repeat(parts[0], part.min, part.max);
    default: return G::capture(part.word, parts[0]);
  }
}

inline std::string listing_of(const std::vector<td::Capture>& captures) {
  std::string listing;
  for (const td::Capture& capture : captures)
    listing += capture.name + "=" + capture.text + (capture.is_closed ? ";" : "...");
  return listing;
}

class Judge {
 public:
  Judge(const Part& root, const td::Vocabulary& vocabulary, const Tokens& tokens)
      : root_{root}, vocabulary_{vocabulary}, tokens_{tokens} {
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      text_ += vocabulary.is_special(tokens[at]) ? "\xFF" : vocabulary.bytes(tokens[at]);
      owners_.resize(text_.size(), at);
    }
  }

  /// The captures of the parse that a backtracking matcher would find first, if the text is whole.
  std::optional<std::string> captures() {
    for (const auto& [end, captures] : read(root_, 0).ends) {
      if (end == text_.size()) return captures;
    }
    return std::nullopt;
  }

  /// Whether more tokens can make the text whole. Only inside a character can a limit forbid that.
  bool is_prefix() {
    if (captures()) return true;
    if (!read(root_, 0).is_open) return false;
    if (!is_inside_counted_char_) return true;
    for (td::Token token = 0; token < vocabulary_.size(); ++token) {
      const std::string_view bytes = vocabulary_.bytes(token);
      // These bytes finish any character, and every longer token that can is made of them.
      if (bytes.find_first_of("\x80\x82\x90\xA0\xAC") != 0) continue;
      Tokens longer = tokens_;
      longer.push_back(token);
      if (Judge{root_, vocabulary_, longer}.is_prefix()) return true;
    }
    return false;
  }

  bool has_empty_rounds = false;  ///< Which of those capture is not defined.

 private:
  struct Reading {
    std::vector<std::pair<std::size_t, std::string>> ends;  // with captures; the preferred first
    bool is_open = false;                                   // it can take all that is left

    void add(std::size_t end, const std::string& captures) {
      const auto is_same = [&](const auto& known) { return known.first == end; };
      if (std::none_of(ends.begin(), ends.end(), is_same)) ends.emplace_back(end, captures);
    }

    void add(const Reading& other, const std::string& before = {}) {
      for (const auto& [end, captures] : other.ends) add(end, before + captures);
      is_open = is_open || other.is_open;
    }
  };

  /// For a sequence or a repeat, `done` of its parts or rounds are behind.
  const Reading& read(const Part& part, std::size_t start, td::Count done = 0) {
    const auto key = std::tuple{&part, start, done};
    if (!readings_.contains(key)) readings_[key] = read_anew(part, start, done);
    return readings_[key];
  }

  Reading read_anew(const Part& part, std::size_t start, td::Count done) {
    if (part.kind <= Part::leaf) return read_leaf(part, start);
    Reading reading;
    if (part.kind == Part::one_of) {
      for (const Part& inner : part.parts) reading.add(read(inner, start));
      return reading;
    }
    const bool is_repeat = part.kind == Part::repeat;
    const td::Count most = is_repeat ? part.max : std::ssize(part.parts);
    if (done < most) {
      const Reading& first =
          read(part.parts[is_repeat ? 0 : static_cast<std::size_t>(done)], start);
      reading.is_open = first.is_open;
      for (const auto& [end, captures] : first.ends) {
        const bool is_empty_round = is_repeat && end == start;
        has_empty_rounds = has_empty_rounds || is_empty_round;
        if (is_empty_round && done >= part.min) continue;
        const std::string own = part.kind == Part::capture ? listed(part, start, end) : "";
        reading.add(read(part, end, done + 1), own + captures);
      }
    }
    if (done >= (is_repeat ? part.min : most)) reading.add(start, "");
    return reading;
  }

  [[nodiscard]] std::string listed(const Part& part, std::size_t start, std::size_t end) const {
    std::string text;
    for (const char byte : text_.substr(start, end - start))
      text += byte == '\xFF' ? special_name : std::string{byte};
    return part.word + "=" + text + ";";
  }

  Reading read_leaf(const Part& part, std::size_t start) {
    Reading reading;
    for (std::size_t end = text_.size() + 1; end-- > start;) {
      const Leaf::Verdict verdict = judge_leaf(part, start, end);
      if (verdict.is_member) reading.add(end, "");
      if (end < text_.size() || !verdict.is_prefix) continue;
      reading.is_open = true;
      if (!verdict.is_member && part.kind == Part::text && part.max != td::unlimited)
        is_inside_counted_char_ = true;
    }
    return reading;
  }

  Leaf::Verdict judge_leaf(const Part& part, std::size_t start, std::size_t end) {
    const std::string text = text_.substr(start, end - start);
    if (part.kind == Part::token) {
      if (text.empty()) return {true, false};
      const bool is_it = tokens_[owners_[start]] == part.min &&
                         (start == 0 || owners_[start - 1] != owners_[start]) &&
                         owners_[end - 1] == owners_[start] &&
                         (end == text_.size() || owners_[end] != owners_[start]);
      return {is_it, is_it};
    }
    if (part.kind == Part::literal) {
      std::string word = part.word;
      if (word.ends_with(special_name)) word.replace(word.size() - 3, 3, "\xFF");
      return {word.starts_with(text), word == text};
    }
    for (const std::string& exclude : part.excludes) {
      if (text.find(exclude) != std::string::npos) return {};
    }
    if (!text.empty() && std::cmp_greater(owners_[end - 1] - owners_[start] + 1, part.max))
      return {};
    return part.engine->judge(text);
  }

  const Part& root_;
  const td::Vocabulary& vocabulary_;
  Tokens tokens_;
  std::string text_;                 // with 0xFF for the special token
  std::vector<std::size_t> owners_;  // the place of each byte's token
  std::map<std::tuple<const Part*, std::size_t, td::Count>, Reading> readings_;
  bool is_inside_counted_char_ = false;
};

}  // namespace compose_test
