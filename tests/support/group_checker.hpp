#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/base/masks.hpp"
#include "tokendraw/grammar/grammar.hpp"
#include "tokendraw/grammar/index/spell.hpp"

namespace support {

namespace td = tokendraw;

inline std::unique_ptr<td::detail::Parser> parser_for(const td::Grammar& grammar,
                                                      const td::Vocabulary& vocabulary) {
  return *td::detail::GrammarAccess::language(grammar)->start(vocabulary);
}

/// Whether the text is complete after `rest`. The parser stays where it is.
inline bool ends_with(td::detail::Parser& parser, std::string_view rest) {
  if (!*parser.push(td::detail::no_token, rest)) return false;
  const bool is_complete = parser.is_complete();
  parser.pop(1);
  return is_complete;
}

/// Counts the groups that a budget hears of, and tries each one's completion after all its tokens.
class GroupChecker final : public td::detail::TokenGroups {
 public:
  GroupChecker(td::detail::Parser& parser, const td::Vocabulary& vocabulary)
      : parser_{parser.clone()}, vocabulary_{vocabulary} {
    parser.group_tokens(*this).value();
  }

  void add_mask(std::span<const std::uint32_t> words,
                const td::detail::Completion& completion) override {
    std::vector<td::Token> listed;
    td::detail::for_each_bit(words, [&](td::Token token) { listed.push_back(token); });
    add_list(listed, completion);
  }

  void add_list(std::span<const td::Token> listed,
                const td::detail::Completion& completion) override {
    ++groups;
    td::detail::Work work;
    const auto spelled =
        spell(td::detail::TokenIndex::of(vocabulary_), completion, td::unlimited, work);
    if (spelled) most_tokens = std::max<td::Count>(most_tokens, std::ssize(*spelled));
    for (const td::Token token : listed) {
      const std::string_view bytes = vocabulary_.bytes(token);
      if (!*parser_->push(token, bytes)) {
        ++illegal_tokens;
        continue;
      }
      if (!ends_with(*parser_, completion.bytes))
        wrong_endings.push_back(std::string{bytes} + completion.bytes);
      parser_->pop(1);
      tokens.insert(token);
    }
  }

  int groups = 0;
  td::Count most_tokens = 0;  ///< Of one group's completion.
  int illegal_tokens = 0;     ///< A budget ignores them.
  std::set<td::Token> tokens;
  std::vector<std::string> wrong_endings;  ///< A token and a completion that do not end the text.

 private:
  std::unique_ptr<td::detail::Parser> parser_;
  const td::Vocabulary& vocabulary_;
};

}  // namespace support
