#pragma once

// What the lab finds out, apart from how it is shown.

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "common/lab/options.hpp"
#include "common/lab/row.hpp"
#include "tokendraw/config.hpp"

namespace lab {

struct Experiment {
  Row row;
  td::Config config;
  td::Explanation steps{};
  td::Count draws = 0;
  std::vector<td::Count> drawn{};  ///< By id.
  std::vector<double> expected{};  ///< Each token's probability in a draw, by id.
  std::vector<td::Token> shown{};  ///< The model's favourite first.

  [[nodiscard]] std::string label(td::Token id) const {
    return row.labels.empty() ? std::to_string(id) : row.labels[static_cast<std::size_t>(id)];
  }
};

inline td::Result<td::AnySampler> start(const td::Config& config, const Options& options) {
  td::Result<td::AnySampler> sampler = td::try_make_sampler(config);
  if (!sampler) return sampler;
  td::Status status = sampler->try_prompt(options.prompt);
  for (const td::Token token : options.output) {
    if (status) status = sampler->try_accept(token);
  }
  return status ? std::move(sampler) : status.error();
}

/// XTC tosses a coin at each draw, so its draws follow a blend of its two outcomes.
inline td::Status find_expected(Experiment& lab, const Options& options) {
  lab.expected.resize(lab.row.logits.size());
  for (const double coin : {0.0, 1.0}) {
    const double weight = coin == 1 ? lab.config.xtc_probability : 1 - lab.config.xtc_probability;
    if (weight == 0) continue;
    td::Config outcome = lab.config;
    outcome.xtc_probability = coin;
    const td::Result<td::AnySampler> sampler = start(outcome, options);
    const auto kept = sampler ? sampler->try_distribution(lab.row.logits) : sampler.error();
    if (!kept) return kept.error();
    for (const auto [id, probability] : *kept)
      lab.expected[static_cast<std::size_t>(id)] += weight * probability;
  }
  return {};
}

/// The tokens that are likeliest before the stages or after them, and those asked for.
inline td::Status choose_shown(Experiment& lab, const Options& options) {
  const auto logit = [&](td::Token id) {
    const float value = lab.row.logits[static_cast<std::size_t>(id)];
    return std::isnan(value) ? -HUGE_VALF : value;
  };
  const auto by_logit = [&](td::Token a, td::Token b) {
    return logit(a) != logit(b) ? logit(a) > logit(b) : a < b;
  };
  std::vector<td::Token> all(lab.row.logits.size());
  std::iota(all.begin(), all.end(), 0);
  std::sort(all.begin(), all.end(), by_logit);
  std::vector<double> interest = lab.expected;
  for (const auto [id, raw] : lab.steps.stages[0].kept)
    interest[static_cast<std::size_t>(id)] = std::max(raw, interest[static_cast<std::size_t>(id)]);
  std::stable_sort(all.begin(), all.end(), [&](td::Token a, td::Token b) {
    return interest[static_cast<std::size_t>(a)] > interest[static_cast<std::size_t>(b)];
  });
  const td::Count listed = std::min<td::Count>(options.show, std::ssize(all));
  lab.shown.assign(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(listed));
  for (const std::string& name : options.tokens) {
    auto found =
        std::find_if(all.begin(), all.end(), [&](td::Token id) { return lab.label(id) == name; });
    if (found == all.end()) {
      found = std::find_if(all.begin(), all.end(),
                           [&](td::Token id) { return std::to_string(id) == name; });
    }
    if (found == all.end()) return fault("--token ", name, " is neither a label nor an id");
    lab.shown.push_back(*found);
  }
  std::sort(lab.shown.begin(), lab.shown.end(), by_logit);
  lab.shown.erase(std::unique(lab.shown.begin(), lab.shown.end()), lab.shown.end());
  return {};
}

inline td::Result<Experiment> experiment(Row row, td::Config config, const Options& options) {
  Experiment lab{std::move(row), std::move(config)};
  for (const auto* ids : {&options.prompt, &options.output}) {
    for (const td::Token id : *ids) {
      if (id >= std::ssize(lab.row.logits))
        return fault("the history has token ", id, ", but there are ", lab.row.logits.size(),
                     " logits");
    }
  }
  // The lab has no tokenizer with which to spell the usual breakers.
  if (lab.config.dry_multiplier != 0 &&
      lab.config.dry_sequence_breakers == td::Config{}.dry_sequence_breakers) {
    lab.config.dry_sequence_breakers.clear();
    lab.config.notes.emplace_back("DRY runs without its breakers, which are text");
  }
  td::Result<td::AnySampler> sampler = start(lab.config, options);
  if (!sampler) return sampler.error();
  td::Result<td::Explanation> steps = sampler->try_explain(lab.row.logits);
  if (!steps) return steps.error();
  lab.steps = std::move(*steps);
  std::erase_if(lab.steps.stages, [](const auto& effect) { return effect.stage == "bitmask"; });

  td::Status status = find_expected(lab, options);
  if (status) status = choose_shown(lab, options);
  if (!status) return status.error();
  lab.drawn.resize(lab.row.logits.size());
  for (; lab.draws < options.draws; ++lab.draws) {
    const td::Result<td::Token> token = sampler->try_draw(lab.row.logits);
    if (!token) return token.error();
    ++lab.drawn[static_cast<std::size_t>(*token)];
    sampler->renew_noise();
  }
  return lab;
}

}  // namespace lab
