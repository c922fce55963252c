#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/base/work.hpp"
#include "tokendraw/grammar/schema/number/rule.hpp"

namespace tokendraw::detail::schema {

/// The members of a long enum of numbers, by the way they begin. However 250 is written, it has a
/// sign, a first digit that is not zero, and then 2, 5 and zeros. So the members that a text may
/// still become lie side by side, as words do, and only their rules need a search.
class MemberIndex {
 public:
  struct Member {
    std::string key;  ///< The sign, whether the text begins with a zero, and the digits.
    std::uint32_t rule = 0;
  };

  MemberIndex() = default;

  /// Stays empty unless the rules are many, and each is one number or a short run of whole ones.
  MemberIndex(std::span<const NumberRule> rules, Work& work) {
    if (rules.size() < fewest_rules) return;
    for (std::uint32_t rule = 0; rule < rules.size(); ++rule) {
      if (add_members(rules[rule], rule, work)) continue;
      members.clear();
      return;
    }
    heap_sort(members, [](const Member& a, const Member& b) { return a.key < b.key; });
  }

  /// Those of some members that may begin with the text, which `NumberSyntax` has taken.
  static std::span<const Member> matching(std::span<const Member> some, std::string_view text) {
    const std::string key = key_of(text);
    const auto order = [&](const Member& member) {
      for (std::size_t at = 0; at < key.size(); ++at) {
        const char own = at < member.key.size() ? member.key[at] : '0';
        if (own != key[at]) return own - key[at];
      }
      return 0;
    };
    const auto first = std::partition_point(some.begin(), some.end(),
                                            [&](const Member& each) { return order(each) < 0; });
    const auto end = std::partition_point(first, some.end(),
                                          [&](const Member& each) { return order(each) == 0; });
    some = some.subspan(index(first - some.begin()), index(end - first));
    return text.find_first_of("eE") == text.npos ? some : spelled_out(some, text);
  }

  /// Those of the matching members that have no digits beyond the text's.
  static std::span<const Member> spelled_out(std::span<const Member> some, std::string_view text) {
    const std::size_t size = key_of(text).size();
    std::size_t count = 0;
    while (count < some.size() && some[count].key.size() <= size) ++count;
    return some.first(count);
  }

  std::vector<Member> members;  ///< Sorted.

 private:
  static constexpr std::size_t fewest_rules = 4;
  static constexpr int longest_run = 256;
  static constexpr char after_zero = 'a';
  static constexpr char at_once = 'b';

  static std::string key_of(std::string_view text) {
    if (text.empty()) return {};
    std::string key(1, text[0] == '-' ? '-' : '+');
    for (const char byte : text) {
      if (byte == 'e' || byte == 'E') break;
      if (byte == '-' || byte == '.') continue;
      if (key.size() == 1) key += byte == '0' ? after_zero : at_once;
      if (key.size() > 2 || byte != '0') key += byte;
    }
    return key;
  }

  void add(const Decimal& value, std::uint32_t rule) {
    const char sign = value.negative ? '-' : '+';
    if (value.is_zero()) {
      for (const char either : {'+', '-'}) members.push_back({concat(either, after_zero), rule});
      return;
    }
    members.push_back({concat(sign, at_once, value.digits), rule});
    if (value.order() <= 0) members.push_back({concat(sign, after_zero, value.digits), rule});
  }

  bool add_members(const NumberRule& rule, std::uint32_t number, Work& work) {
    const NumberShape& shape = rule.shape;
    if (rule.is_single) add(*shape.low.value, number);
    if (rule.is_single) return work.spend(4);
    const Divisor one = Divisor::power_of_ten(0);
    const bool is_run = shape.step == one && shape.low.exists() && shape.high.exists() &&
                        !shape.low.value->negative && shape.high.value->order() <= max_digits;
    if (!is_run) return false;
    Decimal value = one.round_up(*shape.low.value, false);
    for (int count = 0; compare(value, *shape.high.value) <= 0; ++count) {
      if (count == longest_run || !work.spend(4)) return false;
      add(value, number);
      value = one.round_up(value, true);
    }
    return true;
  }
};

}  // namespace tokendraw::detail::schema
