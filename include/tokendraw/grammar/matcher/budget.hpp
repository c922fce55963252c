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

#include "tokendraw/grammar/index/token_index.hpp"
#include "tokendraw/grammar/language.hpp"

namespace tokendraw::detail {

/// Appends the fewest tokens that spell `bytes`. False if the vocabulary cannot.
inline bool spell_bytes(const TokenTrie& trie, std::string_view bytes, std::vector<Token>& tokens) {
  struct Best {
    Count tokens = unknown_size;
    Token first = no_token;
    std::size_t next = 0;
  };
  std::vector<Best> best(bytes.size() + 1);
  best.back().tokens = 0;
  for (std::size_t start = bytes.size(); start-- > 0;) {
    TokenTrie::Node node = TokenTrie::root;
    for (std::size_t end = start + 1; end <= bytes.size(); ++end) {
      node = trie.child(node, static_cast<std::uint8_t>(bytes[end - 1]));
      if (node == TokenTrie::none) break;
      if (trie.tokens_at(node).empty() || best[end].tokens >= best[start].tokens) continue;
      best[start] = {best[end].tokens + 1, trie.tokens_at(node)[0], end};
    }
  }
  if (best[0].tokens == unknown_size) return false;
  for (std::size_t at = 0; at < bytes.size(); at = best[at].next) tokens.push_back(best[at].first);
  return true;
}

/// The fewest tokens that spell a completion, if they are at most `room`.
inline std::optional<std::vector<Token>> spell(const TokenIndex& index,
                                               const Completion& completion, Count room) {
  const std::size_t at_least = completion.size() / std::max<std::size_t>(index.longest_token(), 1);
  if (completion.size() > Completion::max_bytes || std::cmp_greater(at_least, room)) return {};
  const std::string_view bytes = completion.bytes;
  std::vector<Token> tokens;
  std::size_t start = 0;
  for (const Completion::NamedToken named : completion.tokens) {
    if (!spell_bytes(index.trie(), bytes.substr(start, named.offset - start), tokens)) return {};
    tokens.push_back(named.token);
    start = named.offset;
  }
  if (!spell_bytes(index.trie(), bytes.substr(start), tokens) || std::ssize(tokens) > room)
    return {};
  return tokens;
}

/// Tokens that are known to complete the text. The first is always allowed, so no mask is empty.
class Plan {
 public:
  Plan() = default;
  explicit Plan(std::vector<Token> tokens)
      : tokens_{std::make_shared<const std::vector<Token>>(std::move(tokens))}, rest_{*tokens_} {}

  [[nodiscard]] std::span<const Token> tokens() const { return rest_; }

  [[nodiscard]] Plan after_first() const {
    Plan next = *this;
    next.rest_ = rest_.subspan(1);
    return next;
  }

 private:
  std::shared_ptr<const std::vector<Token>> tokens_;
  std::span<const Token> rest_;
};

/// Decides, for one place, which tokens have a known completion of at most `room` tokens.
class Budget {
 public:
  Budget(Parser& parser, const Vocabulary& vocabulary, Count room)
      : parser_{parser}, vocabulary_{vocabulary}, index_{TokenIndex::of(vocabulary)}, room_{room} {}

  /// A plan from where the parser stands.
  Result<std::optional<Plan>> plan() {
    Completion completion;
    const Result<bool> known = parser_.complete(completion);
    if (!known) return known.error();
    return *known ? plan_for(completion) : std::nullopt;
  }

  /// Takes out of the plain mask the tokens that leave too little room.
  Status narrow(std::span<std::uint32_t> words, const Plan& current) {
    const Result<bool> far = is_far_from_limit();
    if (!far || *far) return far ? Status{} : far.error();
    Sorter sorter{*this, words};
    if (Status status = parser_.group_tokens(sorter); !status) return status;
    Status status;
    for_each_bit(sorter.ungrouped, [&](Token token) {
      if (!status) return;
      const Result<bool> fits = fits_after(token);
      if (!fits) status = fits.error();
      if (fits && *fits) allow_token(sorter.fitting, token);
    });
    intersect_masks(words, sorter.fitting);
    if (!current.tokens().empty()) allow_token(words, current.tokens()[0]);
    return status;
  }

  /// Takes a token exactly if `narrow` keeps it, and gives the plan from there.
  Result<std::optional<Plan>> push(Token token, const Plan& current) {
    std::optional<Plan> next;
    Finder finder{*this, token};
    if (!current.tokens().empty() && current.tokens()[0] == token) {
      next = current.after_first();
    } else if (const Result<bool> far = is_far_from_limit(); !far) {
      return far.error();
    } else if (!*far) {
      if (const Status status = parser_.group_tokens(finder); !status) return status.error();
      if (finder.is_grouped && !finder.best) return next;
      next = std::move(finder.best);
    }
    const Result<bool> taken = parser_.push(token, vocabulary_.bytes(token));
    if (!taken) return taken.error();
    if (!*taken) return std::optional<Plan>{};
    if (next) return next;
    Result<std::optional<Plan>> own = plan();
    if (!own || !*own) parser_.pop(1);
    return own;
  }

 private:
  struct Sorter final : TokenGroups {
    Sorter(const Budget& owner, std::span<const std::uint32_t> plain)
        : budget{owner}, ungrouped{plain.begin(), plain.end()}, fitting(plain.size()) {}

    void add_mask(std::span<const std::uint32_t> words, const Completion& completion) override {
      subtract_mask(ungrouped, words);
      if (budget.fits(completion)) unite_masks(fitting, words);
    }

    void add_list(std::span<const Token> tokens, const Completion& completion) override {
      for (const Token token : tokens) forbid_token(ungrouped, token);
      if (budget.fits(completion)) allow_tokens(fitting, tokens);
    }

    const Budget& budget;
    MaskWords ungrouped;
    MaskWords fitting;
  };

  struct Finder final : TokenGroups {
    Finder(const Budget& owner, Token wanted) : budget{owner}, token{wanted} {}

    void add_mask(std::span<const std::uint32_t> words, const Completion& completion) override {
      if (has_bit(words, token)) consider(completion);
    }

    void add_list(std::span<const Token> tokens, const Completion& completion) override {
      if (std::find(tokens.begin(), tokens.end(), token) != tokens.end()) consider(completion);
    }

    void consider(const Completion& completion) {
      is_grouped = true;
      std::optional<Plan> found = budget.plan_for(completion);
      if (found && (!best || found->tokens().size() < best->tokens().size()))
        best = std::move(found);
    }

    const Budget& budget;
    Token token;
    bool is_grouped = false;
    std::optional<Plan> best;
  };

  [[nodiscard]] bool fits_as_bytes(Count size) const {
    return index_.spells_every_text() && size <= room_ &&
           std::cmp_less_equal(size, Completion::max_bytes);
  }

  [[nodiscard]] bool fits(const Completion& completion) const {
    return fits_as_bytes(static_cast<Count>(completion.size())) || spell(index_, completion, room_);
  }

  [[nodiscard]] std::optional<Plan> plan_for(const Completion& completion) const {
    std::optional<std::vector<Token>> tokens = spell(index_, completion, room_);
    if (!tokens) return std::nullopt;
    return Plan{std::move(*tokens)};
  }

  Result<bool> is_far_from_limit() {
    if (!fits_as_bytes(0)) return false;
    const Result<Count> bound = parser_.completion_bound();
    if (!bound) return bound.error();
    return fits_as_bytes(*bound);
  }

  Result<bool> fits_after(Token token) {
    Result<bool> taken = parser_.push(token, vocabulary_.bytes(token));
    if (!taken || !*taken) return taken;
    Completion completion;
    Result<bool> known = parser_.complete(completion);
    parser_.pop(1);
    if (!known) return known;
    return *known && fits(completion);
  }

  Parser& parser_;
  const Vocabulary& vocabulary_;
  const TokenIndex& index_;
  Count room_;
};

}  // namespace tokendraw::detail
