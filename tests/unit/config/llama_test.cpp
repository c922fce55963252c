#include <llama.h>

#include <cmath>
#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "support/configs.hpp"
#include "support/llama_chain.hpp"
#include "support/real_rows.hpp"
#include "support/rows.hpp"

namespace config_test {

/// llama-server's defaults.
struct LlamaSettings {
  float repeat = 1;
  float frequency = 0;
  float presence = 0;
  float dry = 0;
  int top_k = 40;
  float typical = 1;
  float top_p = 0.95F;
  float min_p = 0.05F;
  float xtc = 0;
  float temperature = 0.8F;
  float range = 0;
  std::size_t min_keep = 0;
};

support::LlamaChain default_chain(const LlamaSettings& s) {
  return support::LlamaChain{{
      support::llama_penalties(64, s.repeat, s.frequency, s.presence),
      // This test-only constructor crashes on a DRY that is off.
      s.dry != 0 ? support::llama_dry(4096, s.dry, 1.75F, 2, -1, {}) : llama_sampler_init_temp(1),
      llama_sampler_init_top_n_sigma(-1),
      llama_sampler_init_top_k(s.top_k),
      llama_sampler_init_typical(s.typical, s.min_keep),
      llama_sampler_init_top_p(s.top_p, s.min_keep),
      llama_sampler_init_min_p(s.min_p, s.min_keep),
      llama_sampler_init_xtc(s.xtc, 0.1F, s.min_keep, 1),
      llama_sampler_init_temp_ext(s.temperature, s.range, 1),
      llama_sampler_init_dist(1),
  }};
}

/// Runs both on the rows, twice over so that tokens recur, after a prompt longer than the window.
void compare_with_llama(std::string_view json, const LlamaSettings& settings,
                        const std::vector<std::span<const float>>& rows) {
  INFO(json);
  support::LlamaChain chain = default_chain(settings);
  td::AnySampler sampler =
      td::make_sampler(Config::parse(json, Dialect::llama_cpp, Config{.seed = 3}));
  Tokens prompt;
  while (prompt.size() < 70) prompt.push_back(td::argmax(rows[prompt.size() / 3 % rows.size()]));
  sampler.prompt(prompt);
  for (const td::Token token : prompt) chain.accept(token);

  for (std::size_t step = 0; step < 2 * rows.size(); ++step) {
    const std::span<const float> row = rows[step % rows.size()];
    const llama_token_data_array array = chain.apply(row);
    std::map<td::Token, double> theirs;
    for (const llama_token_data& token : std::span{array.data, array.size}) {
      if (!std::isinf(token.logit)) theirs[token.id] = token.p;
    }
    const std::vector<td::TokenProbability> ours = sampler.distribution(row);
    REQUIRE(ours.size() == theirs.size());
    for (const auto [id, probability] : ours)
      REQUIRE(probability == Approx(theirs.at(id)).margin(1e-5));
    chain.accept(sampler.sample(row));
  }
}

void compare_requests(const std::vector<std::span<const float>>& rows) {
  compare_with_llama("{}", {}, rows);
  compare_with_llama(R"({"temperature":0})", {.temperature = 0}, rows);
  compare_with_llama(R"({"repeat_penalty":1.3,"frequency_penalty":0.1,"presence_penalty":0.5})",
                     {.repeat = 1.3F, .frequency = 0.1F, .presence = 0.5F}, rows);
  compare_with_llama(R"({"dry_multiplier":0.8,"dry_sequence_breakers":[],"typical_p":0.8})",
                     {.dry = 0.8F, .typical = 0.8F}, rows);
  compare_with_llama(R"({"top_k":100,"xtc_probability":1,"dynatemp_range":0.5,"min_keep":3})",
                     {.top_k = 100, .xtc = 1, .range = 0.5F, .min_keep = 3}, rows);
}

TEST_CASE("a llama-server request gives the distribution of llama.cpp's default chain") {
  std::vector<std::vector<float>> rows;
  while (rows.size() < 8) rows.push_back(support::zipf_row(1000, 1.1, rows.size()));
  compare_requests({rows.begin(), rows.end()});
}

TEST_CASE("it does so on a real model's logits too", "[heavy]") {
  if (support::real_rows().empty()) SKIP_OUTSIDE_CI("no recorded logits: run .ci/setup");
  const support::Matrix& logits = support::real_rows().front().logits;
  std::vector<std::span<const float>> rows;
  while (rows.size() < logits.rows) rows.push_back(logits.row(rows.size()));
  compare_requests(rows);
}

}  // namespace config_test
