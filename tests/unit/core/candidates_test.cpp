// Random runs of every operation of Candidates, beside the same operations on a plain array.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <random>

#include "support/rows.hpp"
#include "support/sampling.hpp"
#include "tokendraw/testing.hpp"

namespace td = tokendraw;
using support::Tokens;
using td::Token;
using td::testing::cut;

namespace {

support::Row random_row(std::mt19937_64& bits) {
  const std::size_t size =
      std::array<std::size_t, 6>{3, 40, 130, 900, 5000, 20000}[bits() % 6] + bits() % 9;
  support::Row row = support::zipf_row(size, std::array{0.2, 0.88, 1.6, 3.0}[bits() % 4], bits());
  for (float& logit : row) logit += 6;
  switch (bits() % 9) {
    case 0: std::sort(row.begin(), row.end()); break;
    case 1: std::sort(row.rbegin(), row.rend()); break;
    case 2: std::fill(row.begin(), row.end(), 0.25F); break;
    case 3:
      for (float& logit : row) logit = std::round(logit);
      break;
    case 4:
      for (float& logit : row) logit = bits() % 50 == 0 ? logit : -support::inf;
      row[bits() % size] = 1;
      break;
    default: break;
  }
  return row;
}

/// Does each operation to both, and compares what they read.
class Twins {
 public:
  Twins(const support::Row& row, std::uint64_t seed) : plain{row}, bits_{seed} {}

  void run(td::Candidates& candidates) {
    for (std::uint64_t left = bits_() % 12; left > 0 && plain.valid(); --left) {
      const std::uint64_t choice = bits_() % 16;
      if (choice < 9) change(candidates, choice);
      if (choice >= 9 && choice < 13) truncate(candidates, choice);
      if (choice >= 13) read(candidates, choice);
    }
  }

  td::testing::ReferenceRow plain;

 private:
  double real(double low, double high) { return low + (high - low) * td::uniform(bits_); }
  td::Count count() {
    return 1 +
           static_cast<td::Count>(std::exp(real(0, 9))) * static_cast<td::Count>(bits_() % 4 != 0);
  }

  /// Distinct ids, the top-ranked among them. They stay valid for the step.
  const Tokens& some_ids() {
    Tokens& ids = lists_.emplace_front(plain.ranked());
    ids.resize(std::min<std::size_t>(ids.size(), bits_() % 3 == 0 ? 0 : count()));
    for (td::Count left = count(); left > 0; --left)
      ids.push_back(static_cast<Token>(bits_() % plain.size()));
    std::sort(ids.begin(), ids.end());
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    return ids;
  }

  void map(const std::function<double(Token, double)>& function) {
    for (const Token id : plain.kept()) plain[id] = function(id, plain[id]);
  }

  void change(td::Candidates& candidates, std::uint64_t choice) {
    const double amount = real(0.3, 2.5);
    const Tokens* ids = &some_ids();
    const auto listed = [ids](Token id) {
      return std::binary_search(ids->begin(), ids->end(), id);
    };
    const auto lowered = [=](Token id, double logit) {
      return listed(id) ? logit - 3 * amount : logit;
    };
    const auto raised = [=](Token id, double logit) { return listed(id) ? logit + amount : logit; };
    if (choice < 2) {
      candidates.temper(amount);
      map([=](Token, double logit) { return logit / amount; });
    } else if (choice == 2) {
      candidates.shift(-amount);
      map([=](Token, double logit) { return logit - amount; });
    } else if (choice < 5) {
      candidates.lower(*ids, lowered);
      map(lowered);
    } else if (choice == 5) {
      candidates.edit(*ids, raised);
      map(raised);
    } else if (choice == 6) {
      candidates.ban(*ids);
      map([=](Token id, double logit) { return listed(id) ? cut : logit; });
    } else if (choice == 7) {
      std::vector<std::uint32_t> words(plain.size() / 32 + bits_() % 2);
      for (std::uint32_t& word : words)
        word = bits_() % 4 == 0 ? 0 : static_cast<std::uint32_t>(bits_());
      candidates.allow(words);
      map([&](Token id, double logit) { return td::detail::has_bit(words, id) ? logit : cut; });
    } else if (bits_() % 3 == 0) {
      candidates.transform(raised);
      map(raised);
    }
  }

  void keep_prefix(Tokens order, std::size_t size, td::Cut options,
                   const std::function<double(Token)>& key) {
    size = std::min(std::max<std::size_t>(size, options.min_keep), order.size());
    while (options.ties == td::Ties::keep_all && size < order.size() &&
           key(order[size]) == key(order[size - 1]))
      ++size;
    order.resize(size);
    plain.keep_only(order);
  }

  void truncate(td::Candidates& candidates, std::uint64_t choice) {
    const td::Cut options{bits_() % 4 == 0 ? count() : 1,
                          bits_() % 4 == 0 ? td::Ties::keep_all : td::Ties::lower_id};
    const auto logit = [this](Token id) { return plain[id]; };
    Tokens order = plain.ranked();
    if (choice == 9) {
      const td::Count k = count();
      candidates.keep_top(k, options.ties);
      return keep_prefix(order, k, {1, options.ties}, logit);
    }
    if (choice == 10) {
      const double gap = real(0, 12);
      candidates.keep_within(gap, options);
      const double floor = plain.top() - gap;
      return keep_prefix(order,
                         std::count_if(order.begin(), order.end(),
                                       [&](Token id) { return plain.at_least(plain[id], floor); }),
                         options, logit);
    }
    const double share = 1 - std::exp(real(-9, 0));
    const double center = bits_() % 4 == 0 ? plain.top() - real(0, 5) : -cut;
    candidates.keep_mass(share, center, options);
    const auto key = [&](Token id) {
      return center == -cut ? plain[id] : -std::abs(plain[id] - center);
    };
    std::stable_sort(order.begin(), order.end(), [&](Token a, Token b) { return key(a) > key(b); });
    const std::vector<double> p = plain.probabilities();
    std::size_t size = 0;
    for (double mass = 0; size < order.size() && !plain.at_least(mass, share * (1 - 1e-6));)
      mass += p[order[size++]];
    keep_prefix(order, size, options, key);
  }

  void read(td::Candidates& candidates, std::uint64_t choice) {
    const Tokens order = plain.ranked();
    const auto near = [](double a, double b) {
      return std::abs(a - b) < 1e-10 * (1 + std::abs(b));
    };
    if (choice == 13) {
      const td::Count wanted = count();
      const std::span<const td::Candidate> best = candidates.top(wanted);
      REQUIRE(best.size() == std::min<std::size_t>(wanted, order.size()));
      REQUIRE(
          std::equal(best.begin(), best.end(), order.begin(), [&](td::Candidate found, Token id) {
            return found.id == id && near(found.logit, plain[id]);
          }));
      const double last = plain[order[best.size() - 1]];
      REQUIRE(
          candidates.count(best.back().logit) ==
          std::count_if(order.begin(), order.end(), [&](Token id) { return plain[id] >= last; }));
    } else if (choice == 14) {
      const double top_logprob = plain.logprobs().top();
      REQUIRE(near(candidates.top_logprob(), top_logprob));
      const td::SoftmaxSummary softmax = candidates.softmax();
      REQUIRE(near(softmax.entropy, plain.entropy()));
      REQUIRE(near(softmax.log_total, plain.top() - top_logprob));
    } else {
      const auto size = static_cast<double>(order.size());
      double mean = 0;
      double variance = 0;
      for (const Token id : order) mean += plain[id] / size;
      for (const Token id : order) variance += (plain[id] - mean) * (plain[id] - mean) / size;
      const td::Moments moments = candidates.moments();
      REQUIRE(moments.count == candidates.count());
      REQUIRE(moments.count == std::ssize(order));
      REQUIRE(near(moments.mean, mean));
      REQUIRE(near(moments.deviation, std::sqrt(variance)));
    }
  }

  std::mt19937_64 bits_;
  std::forward_list<Tokens> lists_;
};

}  // namespace

TEST_CASE("Any run of operations matches a plain array", "[heavy]") {
  const char* more = std::getenv("TOKENDRAW_RUNS");
  const std::uint64_t runs = more != nullptr ? std::strtoull(more, nullptr, 10) : 600;
  std::uint64_t compared = 0;
  for (std::uint64_t seed = 0; seed < runs; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 bits{seed};
    const support::Row row = random_row(bits);
    Tokens ids(row.size());
    std::iota(ids.begin(), ids.end(), 0);
    const td::Logits logits = seed % 7 == 0 ? td::Logits::sparse(ids, row) : row;
    std::optional<Twins> twins;
    const double u = td::uniform(bits);
    td::AnySampler sampler{support::Apply{[&](td::Candidates& candidates) {
                             twins.emplace(row, seed).run(candidates);
                           }},
                           support::FixedUniform{u},
                           *td::supported_kernels()[seed % td::supported_kernels().size()]};
    const td::Result<Token> token = sampler.try_draw(logits);
    REQUIRE(token.has_value() == twins->plain.valid());
    if (!token) continue;
    const Token expected = twins->plain.draw(u);
    if (twins->plain.margin() < 1e-10) continue;
    REQUIRE(*token == expected);
    const Tokens kept = support::kept_by(sampler, logits);
    REQUIRE((kept == twins->plain.kept()));
    ++compared;
  }
  CHECK(compared > runs / 2);
}

TEST_CASE("Cuts survive logits at the ends of the float range") {
  const float big = std::numeric_limits<float>::max();
  const float tiny = std::numeric_limits<float>::denorm_min();
  support::Row row(3000, -big);
  row[7] = tiny;
  row[2000] = 2 * tiny;
  row[2999] = 0;
  CHECK(support::kept_by(support::sampler_of(td::TopK{2}), row) == Tokens{7, 2000});
  CHECK(support::kept_by(support::sampler_of(td::TopK{5}), row) == Tokens{0, 1, 7, 2000, 2999});
  CHECK(support::kept_by(support::sampler_of(td::TopP{0.99}), row) == Tokens{7, 2000, 2999});
  CHECK(support::draw_at(support::sampler_of(td::Temperature{1e-310}), row, 0.1) == 2000);
  CHECK(support::draw_at(support::sampler_of(td::Temperature{1e300}), row, 0.5001) == 1500);
  std::fill(row.begin(), row.begin() + 1000, big);
  CHECK(support::draw_at(support::sampler_of(), row, 0.5005) == 500);
  CHECK(support::kept_by(support::sampler_of(td::TopP{0.002}), row) == Tokens{0, 1});
}

TEST_CASE("An edit far above every float still leads the row") {
  const support::Row row(1000, 1);
  const auto lift = support::Apply{[](td::Candidates& candidates) {
    candidates.edit(Tokens{900, 300}, [](Token id, double) { return 1e100 * id; });
  }};
  CHECK(support::draw_at(support::sampler_of(lift), row, 0) == 900);
  CHECK(support::kept_by(support::sampler_of(lift, td::TopK{3}), row) == Tokens{0, 300, 900});
}

TEST_CASE("keep_between can drop the top token, and never leaves none") {
  const auto between = [](double low, double high) {
    return support::kept_by(
        support::sampler_of(td::Temperature{0.5}, support::Apply{[=](td::Candidates& candidates) {
                              candidates.keep_between(low, high);
                            }}),
        support::Row{1, 4, 2, 3});
  };
  CHECK(between(4, 6) == Tokens{2, 3});
  CHECK(between(9, 10) == Tokens{1});
}
