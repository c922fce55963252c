#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/compose/stepper.hpp"
#include "tokendraw/grammar/index/spell.hpp"
#include "tokendraw/grammar/rules/lexeme_tokens.hpp"

namespace tokendraw::detail::compose {

/// Whether the strand takes many tokens, and has them ready as a mask.
inline bool is_wide(const Places& places, const Strand& strand) {
  const Node& node = places.node_of(strand);
  if (node.kind == NodeKind::token) return !places.program.token_classes[node.item].is_one_token();
  return node.kind != NodeKind::bytes && strand.text.rest.bytes == 0 &&
         places.tokens_left(strand) > 0;
}

/// The tokens for which the ready masks of a place's strands do not speak.
struct Exceptions {
  explicit Exceptions(PackedTokens added = {}, PackedTokens removed = {})
      : allowed{std::move(added)}, forbidden{std::move(removed)} {}

  PackedTokens allowed;
  PackedTokens forbidden;  ///< Whatever `allowed` says.
  /// The size of the longest ending after an allowed one, once a budget has asked. Otherwise -1.
  mutable std::atomic<Count> longest_ending = -1;

  void apply(std::span<std::uint32_t> words) const {
    allow_tokens(words, allowed.list);
    if (!allowed.words.empty()) unite_masks(words, allowed.words);
    for (const Token token : forbidden.list) forbid_token(words, token);
    if (!forbidden.words.empty()) subtract_mask(words, forbidden.words);
  }

  [[nodiscard]] std::size_t memory() const { return 192 + allowed.memory() + forbidden.memory(); }
};

/// Finds the exceptions of a place, in two ways. Tokens that may have to be added are *walked*: in
/// the order of their bytes, so that a shared prefix is read once. Tokens for which bare bytes do
/// not tell, or which may have to be taken out, are *doubtful*, and each is tried whole.
class ExceptionFinder {
 public:
  ExceptionFinder(Places& places, Stepper& stepper)
      : places_{places},
        stepper_{stepper},
        program_{places.program},
        trie_{program_.index->trie()} {}

  /// Turns the union of the ready masks into the place's mask.
  Result<std::shared_ptr<const Exceptions>> correct(std::span<std::uint32_t> words) {
    words_ = words;
    allowed_ = {};
    forbidden_ = {};
    doubtful_.clear();
    for (std::size_t at = 0; at < places_.strands().size(); ++at) {
      if (const Status added = add(places_.strands()[at]); !added) return added.error();
    }
    std::sort(doubtful_.begin(), doubtful_.end());
    doubtful_.erase(std::unique(doubtful_.begin(), doubtful_.end()), doubtful_.end());
    for (const Token token : doubtful_) {
      const Result<bool> is_legal = stepper_.takes(token);
      if (!is_legal) return is_legal.error();
      put_bit(words, token, *is_legal);
      (*is_legal ? allowed_ : forbidden_).list.push_back(token);
    }
    if (const Status status = places_.work.status(); !status) return status.error();
    if (allowed_.list.empty() && forbidden_.list.empty()) return no_exceptions_;
    allowed_.compact(words.size());
    forbidden_.compact(words.size());
    return std::make_shared<const Exceptions>(std::move(allowed_), std::move(forbidden_));
  }

 private:
  /// Tokens that might cross the end of a part while it owes certain closers.
  struct Crossing {
    /// Tokens that begin with one shorter token, if there is one, which lies wholly in the part.
    struct Alike {
      Token head = no_token;
      std::span<const Token> tokens;
    };

    NodeId next = none;
    std::string closers;
    TokenLists::List tokens;
    std::vector<Alike> groups{};
  };

  void allow(Token token) {
    allow_token(words_, token);
    allowed_.list.push_back(token);
  }

  void doubt(std::span<const Token> tokens) {
    places_.work.spend(tokens.size());
    doubtful_.insert(doubtful_.end(), tokens.begin(), tokens.end());
  }

  /// By value, since steps move the strands.
  Status add(Strand strand) {
    const Node& node = places_.node_of(strand);
    if (node.kind == NodeKind::bytes) {
      const std::string_view rest = std::string_view{program_.words[node.item]}.substr(strand.read);
      return add_along(rest, program_.leads_to_cut(node));
    }
    if (node.kind == NodeKind::text) return add_for_text(strand, program_.texts[node.item]);
    if (node.kind == NodeKind::token) {
      if (!is_wide(places_, strand))
        doubtful_.push_back(program_.token_classes[node.item].example());
      return {};
    }
    if (!is_wide(places_, strand)) return walk(trie_.tokens_under(TokenTrie::root), 0);
    if (program_.first_bytes[node.next].empty()) return {};
    const std::string closers =
        strand.run == none ? std::string{} : places_.runs[strand.run].closers();
    for (const auto& [head, tokens] : crossing(node.next, closers).groups) {
      // The part's own mask tells whether it can take that much.
      if (head != no_token && !has_bit(words_, head)) continue;
      if (Status walked = walk(tokens, 0); !walked) return walked;
    }
    return {};
  }

  /// The tokens that are a part of `word` from its start, or hold all of it.
  Status add_along(std::string_view word, bool is_doubtful) {
    if (word.empty()) return {};
    TokenTrie::Node node = TokenTrie::root;
    for (const char byte : word) {
      node = trie_.child(node, static_cast<std::uint8_t>(byte));
      if (node == TokenTrie::none) return {};
      for (const Token token : trie_.tokens_at(node)) allow(token);
    }
    const std::span<const Token> longer =
        trie_.tokens_under(node).subspan(trie_.tokens_at(node).size());
    if (!is_doubtful) return walk(longer, 0);
    doubt(longer);
    return {};
  }

  Status add_for_text(const Strand& strand, const TextPart& text) {
    doubt(text.ignored);
    if (strand.text.rest.bytes > 0) {
      for (std::uint8_t byte = strand.text.rest.low; byte <= strand.text.rest.high; ++byte) {
        const TokenTrie::Node node = trie_.child(TokenTrie::root, byte);
        if (node != TokenTrie::none) doubt(trie_.tokens_under(node));
      }
      return {};
    }
    if (!is_wide(places_, strand)) return add_along(text.rest_of_marker(strand.text), false);
    doubt(text.reader->holding());
    text.reader->add_continuing(trie_, strand.text.begun, doubtful_);
    constexpr Count longest_rest_of_char = 3;
    if (text.is_reasoning || places_.tokens_left(strand) > longest_rest_of_char) return {};
    MaskWords unfinished{program_.index->valid_utf8_tokens().begin(),
                         program_.index->valid_utf8_tokens().end()};
    subtract_mask(unfinished, program_.lists->whole());
    for_each_bit(unfinished, [&](Token token) { doubtful_.push_back(token); });
    return {};
  }

  /// The last few lists are kept here, to save the vocabulary's lock.
  const Crossing& crossing(NodeId next, const std::string& closers) {
    constexpr std::size_t most_kept = 16;
    for (const Crossing& known : crossings_) {
      if (known.next == next && known.closers == closers) return known;
    }
    if (crossings_.size() == most_kept) crossings_.clear();
    const ByteSet& follow = program_.first_bytes[next];
    Crossing found{next, closers, program_.lists->crossing(closers, follow, places_.vocabulary)};
    // Without closers the list is long, and only its first bytes are worth telling apart.
    const auto head_of = [&](Token token) {
      const std::string_view bytes = places_.vocabulary.bytes(token);
      std::size_t size = 1;
      while (!closers.empty() && !follow.contains(static_cast<std::uint8_t>(bytes[size]))) ++size;
      const std::string_view head =
          bytes.substr(0, longest_first_token(trie_, bytes.substr(0, size)));
      return head.empty() ? no_token : trie_.tokens_at(trie_.find(head))[0];
    };
    for (std::span<const Token> rest = *found.tokens; !rest.empty();) {
      const Token head = head_of(rest[0]);
      std::size_t count = closers.empty() ? first_alike(rest, 0).size() : 1;
      while (!closers.empty() && count < rest.size() && head_of(rest[count]) == head) ++count;
      found.groups.push_back({head, rest.first(count)});
      rest = rest.subspan(count);
    }
    return crossings_.emplace_back(std::move(found));
  }

  /// Those of the sorted tokens that have the same byte at `depth` as the first.
  [[nodiscard]] std::span<const Token> first_alike(std::span<const Token> tokens,
                                                   std::size_t depth) const {
    const Vocabulary& vocabulary = places_.vocabulary;
    const char byte = vocabulary.bytes(tokens[0])[depth];
    const auto is_alike = [&](Token token) { return vocabulary.bytes(token)[depth] == byte; };
    const auto end = std::partition_point(tokens.begin(), tokens.end(), is_alike);
    return tokens.first(static_cast<std::size_t>(end - tokens.begin()));
  }

  /// Adds the legal ones of `tokens`, which are sorted, and longer than the `depth` bytes that they
  /// share and that have led to the present place.
  Status walk(std::span<const Token> tokens, std::size_t depth) {
    if (tokens.size() > few_tokens && depth > 0) add_free_text(tokens, depth);
    places_.work.spend(tokens.size() / 16);
    while (!tokens.empty()) {
      if (has_bit(words_, tokens[0])) {
        tokens = tokens.subspan(1);
        continue;
      }
      const std::span<const Token> alike = first_alike(tokens, depth);
      if (Status entered = enter(alike, depth); !entered) return entered;
      tokens = tokens.subspan(alike.size());
    }
    return {};
  }

  /// The tokens share one byte more.
  Status enter(std::span<const Token> tokens, std::size_t depth) {
    const Vocabulary& vocabulary = places_.vocabulary;
    const Result<bool> taken =
        stepper_.push(no_token, vocabulary.bytes(tokens[0]).substr(depth, 1));
    if (!taken) return taken.error();
    if (!*taken) return {};
    const OnExit back{[&] { places_.pop(1); }};
    for (; !tokens.empty() && vocabulary.bytes(tokens[0]).size() == depth + 1;
         tokens = tokens.subspan(1)) {
      if (is_in_counted_char()) {
        doubtful_.push_back(tokens[0]);
      } else {
        allow(tokens[0]);
      }
    }
    return walk(tokens, depth + 1);
  }

  /// Bare bytes are not counted, so they cannot tell whether the character can be finished in time.
  [[nodiscard]] bool is_in_counted_char() const {
    const std::span<const Strand> strands = places_.strands();
    return std::any_of(strands.begin(), strands.end(), [&](const Strand& strand) {
      return strand.text.rest.bytes > 0 && places_.tokens_left(strand) != unlimited;
    });
  }

  /// Where free text has just begun, the tokens that touch none of its patterns need no steps.
  void add_free_text(std::span<const Token> tokens, std::size_t depth) {
    const FreeText* reader = nullptr;
    for (const Strand& strand : places_.strands()) {
      const Node& node = places_.node_of(strand);
      if (node.kind == NodeKind::bytes && program_.leads_to_cut(node)) return;
      if (node.kind != NodeKind::text || !is_wide(places_, strand)) continue;
      if (strand.text.begun == StringFinder::start) reader = program_.texts[node.item].reader.get();
    }
    if (reader == nullptr || !is_valid_utf8(places_.vocabulary.bytes(tokens[0]).substr(0, depth)))
      return;
    const std::vector<Token>& holding = reader->holding();
    for (const Token token : tokens) {
      if (has_bit(words_, token) || !has_bit(program_.lists->whole(), token)) continue;
      if (!std::binary_search(holding.begin(), holding.end(), token)) allow(token);
    }
  }

  static constexpr std::size_t few_tokens = 8;

  Places& places_;
  Stepper& stepper_;
  const Program& program_;
  const TokenTrie& trie_;
  std::vector<Crossing> crossings_;
  std::shared_ptr<const Exceptions> no_exceptions_ = std::make_shared<const Exceptions>();
  // Of the mask that is being made.
  std::span<std::uint32_t> words_;
  PackedTokens allowed_;
  PackedTokens forbidden_;
  std::vector<Token> doubtful_;
};

}  // namespace tokendraw::detail::compose
