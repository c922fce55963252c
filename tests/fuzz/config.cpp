// The first byte picks a dialect. A config that parses has a record, which parses back to itself
// and to a sampler that behaves alike.
#include "tokendraw/config.hpp"

#include <cstdint>
#include <cstdlib>

namespace td = tokendraw;

namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

std::vector<td::Token> encode(std::string_view text) {
  std::vector<td::Token> ids;
  for (const char byte : text) ids.push_back(byte & 7);
  return ids;
}

void check_record(const td::Config& config) {
  const std::string record = config.to_json();
  const td::Config replayed = td::Config::parse(record);
  require(replayed.to_json() == record);

  auto sampler = td::try_make_sampler(config, encode);
  auto twin = td::try_make_sampler(replayed, encode);
  require(sampler.has_value() == twin.has_value());
  const std::vector<float> row{0.5F, 2, -1, 2, 0, 1.5F, -3, 1};
  for (int step = 0; sampler && step < 6; ++step) {
    const auto token = sampler->try_sample(row);
    const auto same = twin->try_sample(row);
    require(token ? same && *same == *token && *token >= 0 && *token < 8 : !same);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const std::string_view text{reinterpret_cast<const char*>(data + 1), size - 1};
  const auto config = td::Config::try_parse(text, static_cast<td::Dialect>((data[0] & 15) % 7));
  if (!config) return 0;
  check_record(*config);
  check_record(td::Config::parse("{}", static_cast<td::Dialect>((data[0] >> 4) % 7), *config));
  return 0;
}
