// Any bytes, read in either format, give an error or a vocabulary whose index finds every token.
#include <algorithm>
#include <cstdlib>

#include "tokendraw/grammar/index/token_index.hpp"
#include "tokendraw/grammar/index/token_trie.hpp"
#include "tokendraw/grammar/loaders/tiktoken.hpp"
#include "tokendraw/grammar/loaders/tokenizer_json.hpp"

namespace td = tokendraw;

namespace {

void check(const td::Result<td::Vocabulary>& vocabulary) {
  if (!vocabulary) return;
  const td::detail::TokenTrie& trie = td::detail::TokenIndex::of(*vocabulary).trie();
  for (td::Token token = 0; token < vocabulary->size(); ++token) {
    if (vocabulary->is_special(token)) continue;
    const auto node = trie.find(vocabulary->bytes(token));
    if (node == td::detail::TokenTrie::none) std::abort();
    const auto found = trie.tokens_at(node);
    if (std::count(found.begin(), found.end(), token) != 1) std::abort();
  }
  for (const td::SpecialToken& special : vocabulary->special_tokens()) {
    if (!vocabulary->is_special(special.id) || !vocabulary->find_special(special.name))
      std::abort();
  }
}

/// An id in the millions is valid, but making room for it takes seconds.
bool has_long_number(std::string_view text) {
  const auto is_digit = [](char byte, char /*unused*/) { return byte >= '0' && byte <= '9'; };
  return std::search_n(text.begin(), text.end(), 6, '0', is_digit) != text.end();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text{reinterpret_cast<const char*>(data), size};
  if (has_long_number(text)) return 0;
  check(td::try_parse_tiktoken(text, {}));
  check(td::try_parse_tokenizer_json(text, {}));
  return 0;
}
