// Parses a config and makes its sampler.

#include <span>
#include <string_view>
#include <tokendraw/config.hpp>
namespace td = tokendraw;

td::Token first_token(std::string_view body, std::span<const float> logits) {
  return td::make_sampler(td::Config::parse(body)).sample(logits);
}
