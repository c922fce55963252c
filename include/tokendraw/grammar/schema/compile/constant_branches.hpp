#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tokendraw/grammar/schema/compile/context.hpp"
#include "tokendraw/grammar/schema/number/search.hpp"

namespace tokendraw::detail::schema {

/// Tells which branches of a `oneOf` may share a value. Branches that list scalars, as titled
/// constants do, are filed by value, so that 10,000 of them need not meet in every pair.
class ConstantBranches {
 public:
  ConstantBranches(CompileContext& context, std::span<const SchemaTerm> branches)
      : work_{context.work}, values_of_(branches.size()) {
    NumbersByText numbers;
    for (std::uint32_t branch = 0; branch < branches.size() && work_.spend(1); ++branch) {
      for (const Json& value : scalars_of(context.terms, branches[branch])) {
        work_.spend(4 + value.text().size() / 16);
        const auto [place, is_new] = numbers.try_emplace(key_of(value), next_number(holders_));
        if (is_new) holders_.emplace_back();
        holders_[place->second].push_back(branch);
        values_of_[branch].push_back(place->second);
      }
      if (values_of_[branch].empty()) unlisted_.push_back(branch);
    }
  }

  /// In ascending order. The branch itself is among them.
  [[nodiscard]] std::vector<std::uint32_t> overlapping(std::size_t branch) const {
    std::vector<std::uint32_t> found;
    if (values_of_[branch].empty()) {
      while (found.size() < values_of_.size()) found.push_back(next_number(found));
    } else {
      found = unlisted_;
      for (const std::uint32_t value : values_of_[branch]) {
        if (!work_.spend(holders_[value].size())) break;
        found.insert(found.end(), holders_[value].begin(), holders_[value].end());
      }
      heap_sort(found);
      found.erase(std::unique(found.begin(), found.end()), found.end());
    }
    work_.spend(found.size() / 16);
    return found;
  }

 private:
  /// All the values that a branch may have, or none if it does not list them.
  static std::span<const Json> scalars_of(const SchemaTerms& terms, SchemaTerm branch) {
    const TermDefinition& definition = terms[branch];
    if (is_negated(branch) || definition.origin != TermDefinition::subschema || !definition.is_leaf)
      return {};
    const KeywordSet keywords{definition.node};
    if (!keywords.skipped.empty()) return {};  // `nullable` may add a value
    if (const Json* constant = keywords[Keyword::constant]) return {constant, 1};
    const Json* list = keywords[Keyword::enumeration];
    return list != nullptr ? list->items() : std::span<const Json>{};
  }

  /// Equal values have equal keys.
  static std::string key_of(const Json& value) {
    if (value.is_number()) return canonical(Decimal::parse(value.text()));
    return value.is_string() ? concat('"', value.text()) : std::string{};
  }

  Work& work_;
  std::vector<std::vector<std::uint32_t>> values_of_;  // by branch: places in `holders_`
  std::vector<std::vector<std::uint32_t>> holders_;    // by value: the branches that list it
  std::vector<std::uint32_t> unlisted_;
};

}  // namespace tokendraw::detail::schema
