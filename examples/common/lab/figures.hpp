#pragma once

// What the terminal and the web page both show of an experiment, and how it is spelled.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "common/lab/experiment.hpp"
#include "tokendraw/config/field.hpp"
#include "tokendraw/text/utf8.hpp"

namespace lab {

/// The text with "?" for each byte that is not UTF-8, and for control characters unless `controls`.
inline std::string printable(std::string_view text, bool controls = false) {
  std::string result;
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text[0]);
    const std::string_view letter = text.substr(0, lead < 0xC0   ? 1
                                                   : lead < 0xE0 ? 2
                                                   : lead < 0xF0 ? 3
                                                                 : 4);
    const bool control =
        lead < 0x20 || lead == 0x7F || (letter >= "\xC2\x80" && letter < "\xC2\xA0");
    const bool valid = td::detail::is_valid_utf8(letter);
    result += valid && (controls || !control) ? letter : "?";
    text.remove_prefix(valid ? letter.size() : 1);
  }
  return result;
}

inline std::string fixed(double value, int decimals) {
  std::array<char, 64> digits{};
  std::snprintf(digits.data(), digits.size(), "%.*f", decimals, value);
  return digits.data();
}

inline std::string percent(double share) {
  return share > 0 && share < 0.0005 ? "<0.1%" : fixed(100 * share, 1) + "%";
}

/// "top_k" of "top_k(k=5)".
inline std::string name_of(const td::StageEffect& effect) {
  return effect.stage.substr(0, effect.stage.find('('));
}

inline std::string short_label(const Experiment& lab, td::Token id) {
  return printable(td::detail::configs::shortened(lab.label(id)));
}

/// The probability that fills a bar. All stages share it.
inline double largest_probability(const td::Explanation& steps) {
  double largest = 0;
  for (const td::StageEffect& effect : steps.stages) {
    for (const td::TokenProbability& token : effect.kept)
      largest = std::max(largest, token.probability);
  }
  return largest;
}

/// The count that fills a bar of the histogram.
inline double largest_count(const Experiment& lab) {
  return std::max(
      static_cast<double>(*std::max_element(lab.drawn.begin(), lab.drawn.end())),
      static_cast<double>(lab.draws) * *std::max_element(lab.expected.begin(), lab.expected.end()));
}

struct Tally {
  std::string label;
  double drawn = 0;
  double expected = 0;
};

/// The histogram: each shown token that can be drawn, and then the others as one.
inline std::vector<Tally> tallies(const Experiment& lab) {
  const auto draws = static_cast<double>(lab.draws);
  std::vector<Tally> all;
  Tally others{"others", draws, draws};
  for (const td::Token id : lab.shown) {
    const auto drawn = static_cast<double>(lab.drawn[static_cast<std::size_t>(id)]);
    const double expected = draws * lab.expected[static_cast<std::size_t>(id)];
    if (expected > 0) all.push_back({short_label(lab, id), drawn, expected});
    others.drawn -= drawn;
    others.expected -= expected;
  }
  if (others.drawn > 0 || others.expected >= 0.05) all.push_back(others);
  return all;
}

}  // namespace lab
