#include "tokendraw/core/history_log.hpp"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <random>
#include <vector>

namespace td = tokendraw;

TEST_CASE("Window counts follow pushes and pops, with and without limits") {
  std::mt19937_64 bits{3};
  for (int run = 0; run < 60; ++run) {
    const td::Count window = std::array<td::Count, 5>{0, 1, 5, 40, td::unlimited}[run % 5];
    const td::Prompt prompt = run % 2 == 0 ? td::Prompt::included : td::Prompt::excluded;
    td::detail::HistoryLog history;
    if (run % 3 == 0) history.set_limits({.rollback_depth = 4, .history = window});
    if (run % 4 == 0) history.counts(window, prompt);
    std::vector<td::Token> all(bits() % 100);
    for (td::Token& token : all) token = static_cast<td::Token>(bits() % 50);
    history.push_prompt(all);
    const td::Count first = prompt == td::Prompt::included ? 0 : std::ssize(all);
    for (int step = 0; step < 300; ++step) {
      const auto undone = static_cast<td::Count>(bits() % 5 == 0 ? bits() % 7 : 0);
      if (undone > 0 && undone <= history.undoable()) {
        history.pop(undone);
        all.resize(all.size() - undone);
      } else {
        history.push(all.emplace_back(bits() % 50));
        history.drop_stale();
      }
      const auto seen = std::span{all}.last(std::min(window, std::ssize(all) - first));
      const auto last = history.last(window, prompt);
      bool right = history.size() == std::ssize(all) &&
                   std::equal(seen.begin(), seen.end(), last.begin(), last.end());
      for (td::Token id = 0; id < 50; ++id)
        right =
            right && history.counts(window, prompt)[id] == std::count(seen.begin(), seen.end(), id);
      std::vector<td::Token> distinct(seen.begin(), seen.end());
      std::sort(distinct.begin(), distinct.end());
      distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
      const std::span<const td::Token> ids = history.counts(window, prompt).ids();
      REQUIRE(std::is_permutation(ids.begin(), ids.end(), distinct.begin(), distinct.end()));
      REQUIRE(right);
    }
  }
}
