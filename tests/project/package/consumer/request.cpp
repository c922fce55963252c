// The second source of the consumer in compiled mode.

#include <string>
#include <tokendraw/request.hpp>
#include <vector>

namespace td = tokendraw;

std::string constrained_text() {
  const td::Vocabulary vocabulary{{"", "7", "x"}, {0}};
  const td::Config config = td::Config::parse(R"({"json_schema": {"const": 7}})");
  td::AnySampler sampler = td::make_sampler(config, vocabulary);
  return std::string{vocabulary.bytes(sampler.sample(std::vector<float>{9, 0, 9}))};
}
