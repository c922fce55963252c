#pragma once

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/config.hpp"

namespace config_test {

namespace td = tokendraw;
using Catch::Approx;
using Catch::Matchers::ContainsSubstring;
using td::Config;
using td::Dialect;
using Texts = std::vector<std::string>;
using Tokens = std::vector<td::Token>;

/// The stages between the bitmask and the draw, as `describe` shows them.
inline std::string stages_of(const Config& config, const td::Encode& encode = {}) {
  const std::string text = td::make_sampler(config, encode).describe();
  const std::size_t start = std::string_view{"bitmask -> "}.size();
  const std::size_t end = text.find(" -> draw");
  return end < start ? "" : text.substr(start, end - start);
}

inline std::string stages_of(std::string_view json, Dialect dialect) {
  return stages_of(Config::parse(json, dialect));
}

/// The message with which parsing, or else making the sampler, fails.
inline std::string refusal(std::string_view json, Dialect dialect) {
  const td::Result<Config> config = Config::try_parse(json, dialect);
  if (!config) return config.error().what();
  const td::Result<td::AnySampler> sampler = td::try_make_sampler(*config);
  return sampler ? "accepted" : sampler.error().what();
}

inline Tokens kept_by(const td::AnySampler& sampler, const std::vector<float>& logits) {
  Tokens ids;
  for (const td::TokenProbability& token : sampler.distribution(logits)) ids.push_back(token.id);
  return ids;
}

}  // namespace config_test
