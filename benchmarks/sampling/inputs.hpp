#pragma once

// The rows and the histories that the cases run on.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "support/real_rows.hpp"
#include "support/rows.hpp"
#include "tokendraw/tokendraw.hpp"

namespace bench {

namespace td = tokendraw;

/// Several rows, used in rotation so that none stays in the nearest caches.
using Rows = std::vector<std::vector<float>>;

/// Rows that are made only if a case on them runs.
struct RowSet {
  std::string name;
  std::function<Rows()> make;
};

inline constexpr std::size_t usual_size = 128'256;

inline RowSet zipf(const std::string& name, double exponent, std::size_t size = usual_size,
                   const std::function<void(std::vector<float>&)>& reshape = {}) {
  return {name + "/" + std::to_string(size), [=] {
            Rows rows;
            for (unsigned seed = 0; seed < 8; ++seed) {
              rows.push_back(support::zipf_row(size, exponent, seed));
              if (reshape) reshape(rows.back());
            }
            return rows;
          }};
}

/// Every second row of each recorded model.
inline std::vector<RowSet> real_sets() {
  std::vector<RowSet> sets;
  for (const support::RealRows& recorded : support::real_rows()) {
    const support::Matrix* matrix = &recorded.logits;
    sets.push_back({"real:" + recorded.model + "/" + std::to_string(matrix->columns), [matrix] {
                      Rows rows;
                      for (std::size_t at = 0; at < matrix->rows; at += 2) {
                        rows.emplace_back(matrix->row(at).begin(), matrix->row(at).end());
                      }
                      return rows;
                    }});
  }
  return sets;
}

/// Rows that defeat shortcuts.
inline std::vector<RowSet> awkward_sets() {
  using Row = std::vector<float>;
  const auto shaped = [](const std::string& name, const std::function<void(Row&)>& reshape) {
    return zipf(name, support::peaked, usual_size, reshape);
  };
  return {
      shaped("equal", [](Row& row) { std::fill(row.begin(), row.end(), 1.5F); }),
      shaped("sorted", [](Row& row) { std::sort(row.begin(), row.end(), std::greater{}); }),
      shaped("reversed", [](Row& row) { std::sort(row.begin(), row.end()); }),
      shaped("tied",
             [](Row& row) {
               for (float& logit : row) logit = std::round(std::min(logit, -15.0F));
             }),
      shaped("masked",
             [](Row& row) {
               for (std::size_t id = 0; id < row.size(); ++id)
                 row[id] = id % 1009 == 0 ? row[id] : -HUGE_VALF;
             }),
  };
}

/// Like prose: word frequencies follow Zipf's law, so 100,000 tokens hold some 27,000 ids. Every
/// eighth token is drawn from the rows, so that penalties fall on likely tokens too.
inline std::vector<td::Token> make_text(const Rows& rows, std::size_t length) {
  const std::size_t size = rows[0].size();
  std::mt19937_64 bits{1};
  td::Sampler likely{td::Pipeline{td::TopK{1000}}, td::Philox{1}};
  std::vector<td::Token> favourites(256);
  for (td::Token& token : favourites) token = likely.draw(rows[bits() % rows.size()]);

  std::vector<td::Token> text(length);
  for (std::size_t at = 0; at < length; ++at) {
    const double u = static_cast<double>(bits() >> 11) * 0x1p-53;
    const auto rank = static_cast<std::size_t>(std::pow(static_cast<double>(size), u));
    text[at] = at % 8 == 0 ? favourites[bits() % favourites.size()]
                           : static_cast<td::Token>(rank * 7919 % size);
  }
  return text;
}

}  // namespace bench
