#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/configs.hpp"
#include "tokendraw/request.hpp"

namespace constraint_checks {

using namespace config_test;

inline constexpr td::Token end_of_text = 256;

inline const td::Vocabulary& bytes() {
  static const td::Vocabulary vocabulary = [] {
    std::vector<std::string> tokens(end_of_text + 1);
    for (std::size_t byte = 0; byte < 256; ++byte) tokens[byte] = {static_cast<char>(byte)};
    return td::Vocabulary{tokens, {end_of_text}};
  }();
  return vocabulary;
}

inline bool can_write(td::AnySampler sampler, std::string_view text) {
  for (const char byte : text) {
    if (!sampler.try_accept(static_cast<unsigned char>(byte))) return false;
  }
  return kept_by(sampler, std::vector<float>(end_of_text + 1)).back() == end_of_text;
}

/// The request, and its record, allow one text and forbid the other.
inline void check_constraint(Dialect dialect, const std::string& json, std::string_view good,
                             std::string_view bad,
                             std::string_view defaults = R"({"top_k":0,"top_p":1})") {
  INFO(json);
  const Config config = Config::parse(json, dialect, Config::parse(defaults));
  for (const Config& source : {config, Config::parse(config.to_json())}) {
    const td::AnySampler sampler = td::make_sampler(source, bytes());
    CHECK(can_write(sampler, good));
    CHECK_FALSE(can_write(sampler, bad));
  }
}

/// The message with which a request fails, given a vocabulary.
inline std::string masked_refusal(std::string_view json, Dialect dialect) {
  const td::Result<Config> config = Config::try_parse(json, dialect);
  if (!config) return config.error().what();
  const td::Result<td::AnySampler> sampler = td::try_make_sampler(*config, bytes());
  return sampler ? "accepted" : sampler.error().what();
}

}  // namespace constraint_checks
