#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tokendraw/grammar/index/token_index.hpp"

namespace tokendraw::detail::compose {

/// Finds the few tokens that touch the edge of a part. Built once for a vocabulary, and shared by
/// all grammars and threads. Each list is sorted by the tokens' bytes.
class TokenLists {
 public:
  using List = std::shared_ptr<const std::vector<Token>>;

  explicit TokenLists(const Vocabulary& vocabulary)
      : all_{TokenIndex::of(vocabulary).trie().tokens_under(TokenTrie::root)},
        whole_(static_cast<std::size_t>(vocabulary.mask_words())) {
    for (const Token token : all_) {
      const std::string_view bytes = vocabulary.bytes(token);
      if (is_valid_utf8(bytes)) allow_token(whole_, token);
      for (const char byte : bytes) {
        std::vector<Token>& list = by_byte_[static_cast<std::uint8_t>(byte)];
        if (list.empty() || list.back() != token) list.push_back(token);
      }
    }
    std::vector<TrieEntry> names;
    for (const auto& [token, name] : vocabulary.special_tokens()) names.push_back({name, token});
    special_names_ = TokenTrie{std::move(names)};
  }

  /// The tokens that are whole characters.
  [[nodiscard]] std::span<const std::uint32_t> whole() const { return whole_; }

  [[nodiscard]] std::span<const Token> holding(std::uint8_t byte) const { return by_byte_[byte]; }

  /// The special token with the longest name that `text` begins with, and that name's size.
  [[nodiscard]] std::pair<Token, std::size_t> special_at(std::string_view text) const {
    std::pair<Token, std::size_t> found{no_token, 0};
    TokenTrie::Node node = TokenTrie::root;
    for (std::size_t at = 0; at < text.size(); ++at) {
      node = special_names_.child(node, static_cast<std::uint8_t>(text[at]));
      if (node == TokenTrie::none) break;
      const std::span<const Token> named = special_names_.tokens_at(node);
      if (!named.empty()) found = {named[0], at + 1};
    }
    return found;
  }

  /// Whether a part that owes `closers` might end after `head`.
  static bool can_close(std::string_view head, std::string_view closers) {
    if (closers.empty()) return true;
    if (head.back() != closers.back()) return false;
    for (const char byte : head) {
      if (closers.starts_with(byte)) closers.remove_prefix(1);
    }
    return closers.empty();
  }

  /// The tokens that might end a part that owes `closers`, and go on with one of `follow`.
  List crossing(std::string_view closers, const ByteSet& follow, const Vocabulary& vocabulary) {
    std::string key{closers};
    key += '\0';
    follow.for_each([&](std::uint8_t byte) { key += static_cast<char>(byte); });
    const std::lock_guard lock{mutex_};
    if (const auto known = crossing_.find(key); known != crossing_.end()) return known->second;
    std::vector<Token> found;
    for (const Token token :
         closers.empty() ? all_ : holding(static_cast<std::uint8_t>(closers.back()))) {
      if (crosses(vocabulary.bytes(token), closers, follow)) found.push_back(token);
    }
    if (listed_ > max_listed) {
      crossing_.clear();
      listed_ = 0;
    }
    listed_ += found.size() + 128;
    const List list = std::make_shared<const std::vector<Token>>(std::move(found));
    return crossing_.emplace(std::move(key), list).first->second;
  }

 private:
  static constexpr std::size_t max_listed = 1 << 21;

  static bool crosses(std::string_view bytes, std::string_view closers, const ByteSet& follow) {
    for (std::size_t end = 1; end < bytes.size(); ++end) {
      if (!follow.contains(static_cast<std::uint8_t>(bytes[end]))) continue;
      if (can_close(bytes.substr(0, end), closers)) return true;
    }
    return false;
  }

  std::span<const Token> all_;
  MaskWords whole_;
  std::array<std::vector<Token>, 256> by_byte_;
  TokenTrie special_names_;
  std::mutex mutex_;
  std::unordered_map<std::string, List> crossing_;  // emptied when full
  std::size_t listed_ = 0;
};

}  // namespace tokendraw::detail::compose
